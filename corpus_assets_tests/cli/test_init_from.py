"""`corpus init --from`, and a build of the recipe as it was written."""

import json

import polars as pl
import pytest
import yaml

from corpus_assets.cli import TEMPLATES, main
from corpus_assets_tests.project import Project, chinese, english

SAMPLES = TEMPLATES / "domain" / "data"
MANUAL = (SAMPLES / "manuals" / "pump.md").read_text()
RULES = (SAMPLES / "manuals" / "配电柜.md").read_text()
CODE = (SAMPLES / "code" / "flow.sql").read_text()
QUESTION, ANSWER = "Why does it hum?", "The rotor is stuck after a long rest, so turn it by hand."


def fitted(project, *names, options=()):
    new = Project(project.folder / "new")
    paths = [str(project.folder / name) for name in names or ["files"]]
    assert main(["init", str(new.folder), "--from", *paths, *options]) == 0
    new.settings = yaml.safe_load(new.path.read_text())
    new.export = new.folder / new.settings["output"] / "export"
    return new


def as_read(new):
    from corpus_assets import open_corpus

    new.build(until="documents")
    return open_corpus(new.path).survivors("documents").collect()


def datasets(new):
    rows = as_read(new)
    return {file.split("files/")[1]: name for file, name in rows["source_file", "dataset"].rows()}


def test_long_documents_and_code_survive_whole(project):
    book = "\n".join(MANUAL.replace("P-200", f"P-{n} " + english(n, 30)) for n in range(40))
    texts = {"books/pumps.md": book, "rules/巡检.txt": RULES, "code/src/due.sql": CODE}
    for name, text in texts.items():
        project.write(f"files/{name}", text)
    new = fitted(project).build()
    assert sorted(new.texts) == sorted(texts.values())
    assert sorted(row["source"] for row in new.rows("raw_text")) == ["books", "code/src", "rules"]
    assert new.settings["categories"] == ["general"]


def test_only_the_languages_and_categories_of_the_files_are_listed(project, capsys):
    for name in ("sports", "gaming"):
        project.write(f"files/{name}/a.jsonl", [english(name)])
    new = fitted(project)
    assert new.settings["categories"] == ["sports", "gaming"]
    assert new.settings["languages"] == ["english"] and len(new.settings["sources"]) == 1
    project.write("files/sports/b.jsonl", [chinese(1)])
    assert sorted(as_read(new)["dataset"]) == ["gaming", "sports"]
    assert "add `chinese`" in new.check("documents", "languages_listed").message


def test_a_category_column_lists_only_its_values(project):
    rows = [{"text": english(n), "category": name} for n, name in enumerate(["Sports", "gaming"])]
    project.write("files/a.jsonl", rows)
    assert fitted(project).settings["categories"] == ["sports", "gaming"]


def test_next_weeks_files_are_read(project):
    faq = f'question,answer\n{QUESTION},"{ANSWER}"\n'
    first = {"notes/a.md": MANUAL, "faq/faq-01.csv": faq, "mail/2026-01/a.txt": MANUAL}
    first |= {"code/a.py": CODE, "loose.md": MANUAL}
    later = {"notes/old/b.txt": RULES, "faq/new.csv": faq, "mail/2026-02/a.txt": RULES}
    later |= {"code/lib/b.py": CODE, "more.md": RULES, "faq/note.md": RULES}
    for name, text in first.items():
        project.write(f"files/{name}", RULES if name == "loose.md" else text)
    new = fitted(project)
    for name, text in later.items():
        project.write(f"files/{name}", text)
    expected = {name: name.partition("/")[0] if "/" in name else "files" for name in first | later}
    assert datasets(new) == expected
    assert new.pipeline().workspace.found.notes == []


@pytest.mark.parametrize(
    "expected",
    [
        {"zh/laws/a.md": "laws", "zh/notes/a.md": "notes", "en/laws/a.md": "laws"},
        {"sports/a.md": "sports", "laws/a.md": "laws"},
        {"all/a/a.md": "all", "all/b/b.md": "all"},
        {"eng/a.md": "eng", "hr/a.md": "hr"},
        {"odd [1]/{a}.md": "odd [1]", "odd {b,c}/a.md": "odd {b,c}"},
        {"app/Makefile": "app", "app/a.c": "app", "app/README.md": "app", "app/lib/b.c": "app"},
    ],
)
def test_each_folder_is_a_data_set(project, expected):
    for name in expected:
        project.write(f"files/{name}", MANUAL if name.startswith("en/") else RULES)
    new = fitted(project)
    assert datasets(new) == expected and new.pipeline().workspace.found.notes == []


def test_a_pattern_or_a_file_is_not_widened(project):
    for name in ("train_1.jsonl", "test_1.jsonl", "one.jsonl"):
        project.write(f"files/{name}", [MANUAL])
    new = fitted(project, "files/train_*.jsonl", "files/one.jsonl")
    for name in ("train_2.jsonl", "test_2.jsonl"):
        project.write(f"files/{name}", [MANUAL])
    assert datasets(new) == {"train_1.jsonl": "files", "train_2.jsonl": "files", "one.jsonl": "one"}


def test_every_file_left_out_is_named_with_its_cause(project):
    causes = {
        "a/photo.png": (b"\x89PNG", "not a format that is read"),
        "a/index.md": (RULES.encode("gb18030"), "`--encoding`"),
        "a/config.json": (json.dumps({"about": ANSWER, "db_password": "x"}), "settings"),
        "a/package.json": (json.dumps({"about": MANUAL, "scripts": {"a": "b"}}), "settings"),
        "a/pairs.json": (json.dumps({QUESTION: MANUAL}), "its keys are text"),
        "a/tree.json": (json.dumps([{"mapping": {"1f": {"message": ANSWER}}}]), "trees"),
        "a/replies.csv": (f'id,answer\n1,"{ANSWER}"\n', "no questions"),
        "a/turns.csv": (f'role,content\nuser,{QUESTION}\nbot,"{ANSWER}"\n', "one turn"),
        "a/sizes.csv": ("width,height\n1,2\n", "no text in its columns"),
        "a/bare.csv": (f'"{ANSWER}",1\n"{ANSWER}",2\n', "no header"),
        "a/.env": ("KEY=1", "hidden"),
        "b/README.md": ("About these rows.", "describes the data"),
    }
    for name, (content, _) in causes.items():
        project.write(f"files/{name}", content)
    project.write("files/a/x\nname: y.bin", b"")
    project.write("files/a/sub/index.md", MANUAL)
    project.write("files/a/good.md", MANUAL)
    project.write("files/b/rows.jsonl", [MANUAL])
    new = fitted(project)
    comments = new.path.read_text().split("# Left out")[1:]
    for name, (_, cause) in causes.items():
        assert [cause in each for each in comments if f"#   ../files/{name}\n" in each] == [True]
    assert new.settings["name"] == "domain"
    assert sorted(datasets(new)) == ["a/good.md", "a/sub/index.md", "b/rows.jsonl"]


TURNS = [{"role": "user", "content": QUESTION}, {"role": "assistant", "content": ANSWER}]
PAIR = f"{QUESTION}\n{ANSWER}"


@pytest.mark.parametrize(
    ("row", "text"),
    [
        ({"answer": ANSWER, "question": QUESTION, "answer_id": 4}, PAIR),
        ({"instruction": QUESTION, "input": "", "output": ANSWER}, PAIR),
        ({"Frage": QUESTION, "Antwort": ANSWER}, PAIR),
        ({"title": QUESTION, "text": ANSWER}, PAIR),
        ({"questionText": "Humming", "best_answer": ANSWER}, f"Humming\n{ANSWER}"),
        ({"subject": "Humming", "reply": ANSWER}, f"Humming\n{ANSWER}"),
        ({"prompt": QUESTION, "chosen": ANSWER, "rejected": english(1)}, PAIR),
        ({"用户问题": "退货", "标准答案": "七天内可退", "回答人": "客服"}, "退货\n七天内可退"),
        ({"qa": {"q": QUESTION, "a": ANSWER}}, PAIR),
        ({"question": QUESTION, "answer": ANSWER, "text": f"## {PAIR}"}, f"## {PAIR}"),
        ({"title": "Pumps", "content": ANSWER}, f"Pumps\n{ANSWER}"),
        ({"title": "The rotor", "content": ANSWER}, ANSWER),
        ({"title": "Pumps", "text": ANSWER}, ANSWER),
        ({"title": "怎么退货", "text": "七天内可退"}, "怎么退货\n七天内可退"),
        ({"Symptom": "It hums", "sku": "P-200", "Remedy": ANSWER}, f"It hums\n{ANSWER}"),
        ({"Topic": "Humming", "Response": ANSWER}, f"Humming\n{ANSWER}"),
        ({"问题1": "甲", "回答1": "乙", "问题2": "丙", "回答2": "丁"}, "甲\n乙\n丙\n丁"),
        ({"question": "2+2?", "A": 3, "B": 4, "C": 5, "answer": "B"}, "2+2?\nA. 3\nB. 4\nC. 5\nB"),
        ({"messages": TURNS}, f"User: {QUESTION}\nAssistant: {ANSWER}"),
        ({"conversations": TURNS[:1], "chosen": ANSWER}, f"User: {PAIR}"),
    ],
)
def test_an_answer_comes_with_its_question(project, row, text):
    project.write("files/a.jsonl", [row])
    assert as_read(fitted(project))["text"].to_list() == [text]


CHAT = f"User: {QUESTION}\nAssistant: {ANSWER}"


@pytest.mark.parametrize(
    ("name", "content", "texts"),
    [
        ("a.json", json.dumps([{"messages": TURNS}] * 2), [CHAT] * 2),
        ("a.json", json.dumps({"id": 1, "messages": TURNS}), [CHAT]),
        ("a.json", json.dumps(TURNS, indent=1), [CHAT]),
        ("a.json", json.dumps({"code": 0, "data": {"list": [{"messages": TURNS}]}}), [CHAT]),
        ("a.jsonl", f"{json.dumps(TURNS)}\n" * 2, [CHAT] * 2),
        ("a.json", json.dumps([{"question": QUESTION, "answers": [{"text": ANSWER}]}]), [PAIR]),
        (
            "a.json",
            json.dumps({"title": "FAQ", "all": [{"title": QUESTION, "body": ANSWER}]}),
            [PAIR],
        ),
        ("a.json", json.dumps({"text": MANUAL, "comments": [{"text": ANSWER}]}), [MANUAL]),
        ("a.json", json.dumps({"全文": RULES}), [RULES]),
    ],
    ids=range(9),
)
def test_a_list_inside_a_record_is_not_taken_for_the_records(project, name, content, texts):
    project.write(f"files/{name}", content)
    assert as_read(fitted(project))["text"].to_list() == texts


def test_chats_that_share_a_long_system_prompt_are_no_copies(project):
    system = {"role": "system", "content": MANUAL * 2}
    chats = [[system, {"role": "user", "content": f"And pump {n}?"}, TURNS[1]] for n in (1, 2, 2)]
    project.write("files/chats/a.jsonl", [{"messages": turns} for turns in chats])
    project.write("files/notes/a.jsonl", [RULES, f"{RULES}完。"])
    new = fitted(project).build()
    assert sorted(row["source"] for row in new.rows("raw_text")) == ["chats", "chats", "notes"]


def test_merged_cells_are_named(project, capsys):
    project.write("files/faq.csv", f'question,answer\n{QUESTION},"{ANSWER}"\n,Then start it.\n')
    assert len(as_read(fitted(project))) == 2
    assert "faq.csv, 1 of the first rows have an answer and no question" in capsys.readouterr().out


def test_an_encoding_is_given_only_to_the_files_that_need_it(project):
    project.write("files/old.txt", RULES.encode("gb18030"))
    project.write("files/faq.csv", "问题,答案\n退货？,七天内可退。\n".encode("gb18030"))
    project.write("files/new.txt", f"新{RULES}")
    new = fitted(project, options=["--encoding", "gb18030"])
    assert set(as_read(new)["text"]) == {RULES, f"新{RULES}", "退货？\n七天内可退。"}


def test_scripts_are_read_and_installed_packages_are_not(project):
    for name in ("app/a.js", "app/node_modules/b/b.js", "app/node_modules/b/README.md"):
        project.write(f"files/{name}", CODE)
    project.write("files/app/run", "#!/bin/sh\nnode a.js\n")
    new = fitted(project)
    project.write("files/app/node_modules/c/c.js", CODE)
    assert sorted(datasets(new)) == ["app/a.js", "app/run"]
    assert "#   ../files/app/node_modules\n" in new.path.read_text()


def test_columns_that_are_private_by_name_reach_no_export(project):
    private = {
        "客户姓名": "甲乙丙",
        "收货地址": "某某路某某号院",
        "apiKey": english(1),
        "pwd": "zq",
    }
    plain = {"product_name": "P-200", "token_count": 7, "网页地址": "a/b"}
    project.write("files/a.jsonl", [{"Frage": QUESTION, "Antwort": ANSWER} | private | plain])
    new = fitted(project).build()
    assert new.kept.drop("id", "category", "language").to_dicts() == [{"text": PAIR} | plain]


def test_columns_are_listed_unless_they_are_personal_or_long(project):
    row = {"id": 1, "text": MANUAL, "url": "https://example.com/a", "meta": {"year": 2020}}
    project.write("files/a.jsonl", [row | {"author": "pat@example.org", "html": MANUAL}])
    new = fitted(project).build()
    assert new.kept.drop("id", "text", "category", "language").to_dicts() == [
        {"url": "https://example.com/a", "meta.year": 2020}
    ]
    assert "`author` is not in `columns`: it seems to hold personal" in new.path.read_text()
    assert b"pat@" not in b"".join(new.exported_bytes().values())


def test_a_title_above_a_header_and_a_blank_language_lose_nothing(project):
    project.write(
        "files/a.csv",
        f"Export, May\n\nQuestion;Answer;Lang\n{QUESTION};{ANSWER};en\n退货？;七天内可退。;\n",
    )
    assert sorted(as_read(fitted(project))["language"]) == ["chinese", "english"]


def test_an_industry_corpus_download_gets_the_published_bounds(project):
    folder = project.folder / "files/IndustryCorpus2_game/english/high"
    folder.mkdir(parents=True)
    pl.DataFrame({"text": [MANUAL], "quality_score": [4.0]}).write_parquet(folder / "r_0.parquet")
    project.write("files/IndustryCorpus2_game/dataset_infos.json", json.dumps({}))
    new = fitted(project)
    assert new.settings["name"] == "industry" and new.settings["categories"] == ["gaming"]
    assert "[id, text]" in new.path.read_text()
    assert as_read(new)["dataset"].to_list() == ["BAAI/IndustryCorpus2_game"]
