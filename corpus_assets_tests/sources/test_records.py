"""`text` as a template, a list or a chat, and the `columns` that go with it."""

import json

import polars as pl
import pytest

from corpus_assets import open_corpus
from corpus_assets.core.errors import CorpusError
from corpus_assets.readers.chats import dialogue
from corpus_assets_tests.project import english

FORMATS = ["jsonl", "json", "csv", "parquet"]


def saved(project, format, rows, name="a"):
    if format in ("jsonl", "json"):
        return project.write(
            f"data/{name}.{format}", rows if format == "jsonl" else json.dumps(rows)
        )
    path = project.write(f"data/{name}.{format}", b"")
    if format == "csv":
        rows = [{k: repr(v) if isinstance(v, list) else v for k, v in row.items()} for row in rows]
    getattr(pl.DataFrame(rows), f"write_{format}")(path)
    return path


def built(project, *stages, exports=("parquet", "raw_text"), **source):
    return project.recipe(*stages, sources=[{"path": "data"} | source], exports=[*exports]).build()


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Q: {q}\nHint: {hint}\nA: {{{a}}}", ["Q: {a}?\nA: {4}", "Q: b?\nHint: odd\nA: {5}"]),
        (["q", "hint", "a"], ["{a}?\n4", "b?\nodd\n5"]),
    ],
)
def test_text_from_several_columns(project, format, text, expected):
    saved(
        project, format, [{"Q": "{a}?", "hint": None, "a": 4}, {"Q": "b?", "hint": "odd", "a": 5}]
    )
    assert built(project, text=text).texts == expected


def test_a_record_without_any_of_the_columns_is_unreadable(project):
    project.write("data/a.jsonl", [{"q": "x", "a": "y"}, {"other": 1}])
    built(project, text=["q", "a"], max_unreadable=0.5)
    assert project.reasons == [None, "unreadable"] and "`q`, `a`" in project.ledger["detail"][1]


@pytest.mark.parametrize("source", [{"text": "{text} {titel}"}, {"columns": ["titel"]}])
def test_a_misspelt_column_is_refused(project, source):
    project.write("data/a.jsonl", [{"text": "x", "title": "y"}])
    with pytest.raises(CorpusError, match=r"no column `titel`\. Did you mean `title`"):
        built(project, **source)


def test_a_template_can_join_a_file_and_its_catalogue_row(project):
    project.write("data/a.txt", "Body.")
    project.write("list.csv", "file,title,year\na.txt,Heat,1900\n")
    built(project, text="# {title}\n\n{text}", metadata="list.csv", columns=["year"])
    assert project.kept.select("text", "year").rows() == [("# Heat\n\nBody.", "1900")]


@pytest.mark.parametrize("format", FORMATS)
def test_a_chat_becomes_a_dialogue(project, format):
    turns = [{"from": "human", "value": "Is it hot?"}, {"from": "gpt", "value": "No.\nIt's warm."}]
    saved(project, format, [{"conversations": turns, "n": 1}])
    texts = built(project, text="conversations").texts
    assert texts == ["User: Is it hot?\nAssistant: No.\nIt's warm."]


@pytest.mark.parametrize(
    ("turns", "expected"),
    [
        (
            [{"role": "user", "content": "你好"}, {"role": "bot", "content": "Hi"}],
            "用户：你好\n助手：Hi",
        ),
        ([{"human": "a", "assistant": "b"}], "User: a\nAssistant: b"),
        ([{"speaker": "Guard", "text": "Halt"}, "A pause."], "Guard: Halt\nA pause."),
        ([{"role": "user", "content": [{"type": "image"}, {"text": "What?"}]}], "User: What?"),
        ([{"role": "user", "content": "<|im_start|>user\nHi<|im_end|>\n"}], "User: Hi"),
        ([{"role": "user", "content": "<s>[INST]Hi[/INST]</s>"}], "User: Hi"),
        (
            [{"role": "user", "content": "Use <s>old</s> or a |> b."}],
            "User: Use <s>old</s> or a |> b.",
        ),
        ([{"role": "ai", "content": None, "tool_calls": [{"a": 1}]}], 'Assistant: [{"a":1}]'),
        ([{"x": 1}], None),
    ],
)
def test_the_shapes_of_turns(turns, expected):
    assert dialogue(turns) == expected


ROW = {"url": "u", "year": 2020, "score": 0.5, "open": True, "zip": "007", "category": "mine"}


@pytest.mark.parametrize("format", ["jsonl", "json", "parquet"])
def test_columns_reach_the_exports_with_their_types(project, format, capsys):
    saved(project, format, [{"id": "a", "text": english(1), "unlisted": "secret"} | ROW])
    own = {name.replace("category", "source_category"): value for name, value in ROW.items()}
    row = built(project, columns=list(ROW)).kept.row(0, named=True)
    assert (
        row == {"id": "a", "text": english(1), "category": "general", "language": "english"} | own
    )
    assert project.rows("raw_text")[0]["meta"].items() >= ROW.items()
    survivor = open_corpus(project.path).survivors().select(list(own)).collect()
    assert survivor.to_dicts() == [own] and survivor.schema["year"] == pl.Int64
    assert project.corpus("why", "a") == 0 and "column year: 2020" in capsys.readouterr().out
    assert b"secret" not in b"".join(project.exported_bytes().values())


def test_datasets_loads_the_carried_columns_by_the_card(project, tmp_path):
    from datasets import load_dataset

    project.write("data/a.jsonl", [{"text": "a"} | ROW])
    built(project, exports=["raw_text"], columns=list(ROW))
    rows = load_dataset(
        str(project.export), "raw_text", split="train", cache_dir=tmp_path / "cache"
    )
    assert rows[0]["meta"].items() >= ROW.items()


def test_a_column_is_carried_only_from_the_sources_that_list_it(project):
    project.write("a.jsonl", [{"text": "a", "n": 1}])
    project.write("b.jsonl", [{"text": "b", "n": 2.5}])
    project.write("c.jsonl", [{"text": "c", "n": 3}])
    sources = [{"path": f"{name}.jsonl", "columns": ["n"]} for name in "ab"]
    project.recipe({"rules": {"min": {"n": 0}}}, sources=[*sources, "c.jsonl"]).build()
    assert project.kept["n"].to_list() == [1, 2.5, None]


def test_own_functions_are_given_the_columns(project):
    project.write("data/a.jsonl", [{"text": "a", "year": 1990}, {"text": "b", "year": 2020}])
    code = """
def recent(text, columns, since):
    return columns["year"] >= since
def dated(text, columns):
    return f"{text} {columns['year']} {columns['place']}"
"""
    project.write("own.py", code)
    stages = [{"filter": {"function": "own.py:recent", "with": {"since": 2000}}}]
    stages.append({"edit": {"function": "own.py:dated"}})
    project.write("other.jsonl", [{"text": "c", "year": 1, "place": "x"}])
    other = {"path": "other.jsonl", "columns": ["year", "place"]}
    project.recipe(*stages, sources=[{"path": "data", "columns": ["year"]}, other])
    assert project.build().texts == ["b 2020 None"]
    project.write("own.py", code.replace("'place'", "'plcae'"))
    with pytest.raises(CorpusError, match="plcae"):
        project.build()


def test_redact_masks_the_columns_too(project, capsys):
    row = {"by": "pat@example.org", "phone": "62345678", "mobile": 13812345678, "year": 2020}
    project.write("data/a.jsonl", [{"id": "a", "text": english(1)} | row])
    built(project, "redact", columns=list(row))
    assert project.kept.select(list(row)).rows() == [("[EMAIL]", "[PHONE]", None, 2020)]
    assert project.manifest("redact").counts.tallies["masked_phone"] == 2
    assert project.corpus("why", "a") == 0
    shown = capsys.readouterr().out + json.dumps(project.rows("raw_text"))
    shown += str(open_corpus(project.path).survivors().collect().rows())
    assert "pat@" not in shown and "2345678" not in shown
