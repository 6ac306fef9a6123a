import json

import pytest

from corpus_assets.browser import finding
from corpus_assets.browser.versions import version_library
from corpus_assets.readers.labels import read_labels
from corpus_assets.recipe.load import load_recipe
from corpus_assets_tests.project import chinese, english
from corpus_assets_tests.tiny_tokenizer import save_word_tokenizer


def test_every_filter_agrees_with_the_ledger(corpus, visit):
    site, ledger = visit(corpus), corpus.ledger
    assert site.count() == len(ledger) == 62
    for name in ("stage", "reason", "language"):
        for value in ledger[name].drop_nulls().unique():
            assert site.count(**{name: value}) == (ledger[name] == value).sum()
    assert site.count(fate="kept") == ledger["kept"].sum()
    assert site.ids(fate="dropped", dataset="faq") == [f"zh{n}" for n in range(5)]
    assert site.ids(edited="strip_footers") == ["en30"]
    assert site.ids(column="documents.chars", min=63, max=64, dataset="faq") == ["zh18", "zh19"]
    assert site.ids(column="rules.alnum_ratio", max=0.5) == ["<b>odd</b>"]
    assert site.ids(column="source.date", min="2003", max="2004") == ["en3", "en4"]


def test_pages_and_seeded_samples_cover_each_document_once(corpus, visit):
    site = visit(corpus)
    for order in ({}, {"seed": 7}):
        ids = [id for page in (1, 2, 3) for id in site.ids(page=page, **order)]
        assert sorted(ids) == sorted(corpus.ledger["id"])
    assert site.ids(seed=7) == visit(corpus).ids(seed=7) != site.ids(seed=8)


def test_a_search_finds_a_phrase_an_id_a_key_and_an_address(corpus, visit):
    site = visit(corpus)
    assert site.count(q="封圈") == 20 and site.count(q="封圈", fate="dropped") == 5
    assert site.ids(q="second PART. third") == site.ids(q="rights reserved") == ["en30"]
    assert site.get(q="rights reserved").xpath("//mark/text()") == ["rights reserved"]
    assert site.ids(q="en12") == site.ids(q="NEWS.example/12") == ["en12"]
    assert site.ids(q=corpus.ledger.filter(id="zh3")["key"][0]) == ["zh3"]
    assert site.ids(q="Report .*") == site.ids(q="(")[1:] == []


def test_a_plain_word_finds_files_and_addresses_after_texts(project, visit):
    project.write("data/pumps.jsonl", [{"id": "file", "text": english(1), "url": "a.example"}])
    rows = [{"id": "address", "text": english(2), "url": "https://a.example/Pumps/%E6%B3%B5"}]
    project.write("data/z.jsonl", [*rows, {"id": "text", "text": "On pumps."}, english(3)])
    site = visit(project.recipe(sources=[{"path": "data", "columns": ["url"]}]).build())
    assert site.ids(q="pumps") == ["text", "file", "address"] and site.ids(q="泵") == ["address"]


def test_a_chinese_phrase_is_found_across_a_line_end(project, visit):
    text = f"{chinese(1, 9000)}更换前应检查密封\n圈，O\n型圈除外。"
    project.write("data/a.jsonl", [{"id": "a", "text": text}])
    site = visit(project.recipe(languages=["chinese"]).build())
    assert site.ids(q="密封圈") == site.ids(q="O型圈") == site.ids(q="检查 密封") == ["a"]
    assert site.get(q="密封圈").xpath("//mark/text()") == ["密封 圈"]
    assert site.open("a", q="密封圈").xpath("//mark/text()") == ["密封\n圈"]
    assert site.ids(q="密" * 1000) == []


def test_a_range_is_exact_on_long_whole_numbers(project, visit):
    project.write("data/a.jsonl", [{"id": f"d{n}", "text": "A.", "n": 2**62 + n} for n in range(4)])
    site = visit(project.recipe(sources=[{"path": "data", "columns": ["n"]}]).build())
    assert site.ids(column="source.n", min=2**62 + 1, max=f"{2**62 + 2}.5") == ["d1", "d2"]
    assert f"{2**62 + 3:,}" in site.get(column="source.n", max="1e999").text_content()


def test_a_long_search_answers_with_what_it_has_and_goes_on(corpus, visit, monkeypatch):
    monkeypatch.setattr(finding, "SECONDS", 0)
    monkeypatch.setattr(finding, "THREADS", 1)
    site = visit(corpus)
    first = site.get(q="Report 7.")
    assert first.xpath("//meta[@http-equiv='refresh']") and "50% has been" in first.text_content()
    assert site.ids(q="Report 7.") == ["en7"]


def test_a_document_shows_its_bounds_its_edits_and_its_survivor(corpus, visit):
    site = visit(corpus)
    assert site.open("zh1").xpath("//dd/a[@class='tag bad']/text()") == ["min 50"]
    edited = site.open("en30")
    assert [(each.get("data-kind"), each.text.strip()) for each in edited.iter("del")] == [
        ("rights", "All rights reserved.")
    ]
    assert "https://news.example/30" in edited.xpath("//dd/a/@href")
    final = site.open("en30", show="final").find_class("whole")[0].text_content()
    assert final == corpus.kept.filter(id="en30")["text"][0]
    copy, survivor = site.open("copy").find_class("beside")[0]
    assert copy.findtext(".//del") == " again" and survivor.findtext(".//a") == "en39"


def test_a_long_document_comes_in_parts_and_opens_at_the_hit(project, visit):
    text = "\n".join(english(n) for n in range(300)) + "\nThe needle is here."
    project.write("data/a.jsonl", [{"id": "book", "text": text}])
    site = visit(project.recipe().build())
    parts = [site.open("book", part=n).find_class("whole")[0].text_content() for n in (1, 2, 3, 4)]
    assert "".join(parts) == text
    assert site.open("book", q="needle").xpath("//mark/text()") == ["needle"]


def test_a_cut_and_a_tag_are_named(project, visit):
    project.write("data/a.jsonl", [{"id": "a", "text": f"10<sup>3</sup> m<br>{english(1)}"}])
    page = visit(project.recipe("clean_markdown", {"truncate": {"max_chars": 99}}).build()).open(
        "a"
    )
    assert {each.get("title") for each in page.iter("del")} == {
        "clean_markdown: tags",
        "truncate: end cut off",
    }


@pytest.mark.parametrize("has_ids", [True, False])
def test_a_label_stays_with_its_document_when_the_source_changes(project, visit, has_ids):
    def build(numbers):
        rows = [{"text": english(n)} | ({"id": f"d{n}"} if has_ids else {}) for n in numbers]
        project.write("data/a.jsonl", rows)
        return project.recipe().build().ledger["key"]

    def label(key, mark):
        site.session.post(f"{site.address}/document/{key}/label", {"mark": mark}).raise_for_status()

    def shown():
        return [each.text for each in site.get().xpath("//span[@class='tag label']")]

    keys, site = build([1, 2]), visit(project)
    label(keys[0], "bad")
    assert build([0, 1, 2])[0] == keys[0]
    assert shown() == [None, "labelled bad", None]
    label(keys[0], "good")
    label(keys[1], "good")
    assert shown() == ["labelled good"] * 2 + [None] and site.count(label="good") == 2
    labels = read_labels(project.folder / "recipe.labels.jsonl")
    assert labels.select("text", "keep").rows() == [(english(0), True), (english(1), True)]


def test_labels_go_to_one_file_that_the_judge_reads_and_nothing_else_is_written(corpus, visit):
    def files():
        return {p: p.stat().st_mtime_ns for p in corpus.folder.rglob("*") if p.is_file()}

    before, site = files(), visit(corpus)
    corpus.write("recipe.labels.jsonl", [{"text": "A line of my own.", "keep": True}])
    for id, mark in [
        ("en20", "bad"),
        ("zh9", "bad"),
        ("en20", "good"),
        ("en5", "bad"),
        ("en5", "none"),
    ]:
        site.session.post(f"{site.address}{site.link(id)}/label", {"mark": mark}).raise_for_status()
    site.get("/tune"), site.get("/report")
    labels = read_labels(path := corpus.folder / "recipe.labels.jsonl")
    assert labels.select("id", "keep").rows() == [("line 1", True), ("zh9", False), ("en20", True)]
    assert labels["text"][2] == corpus.kept.filter(id="en20")["text"][0]
    assert site.ids(label="bad") == ["zh9"] and site.count(label="none") == 60
    assert {name: time for name, time in files().items() if name != path} == before


def test_a_wildcard_beside_the_recipe_does_not_read_the_labels(project):
    project.write("a.jsonl", ["A document."])
    project.write("recipe.labels.jsonl", [{"text": "A label.", "keep": False}])
    assert project.recipe(sources=["*.jsonl"]).build().texts == ["A document."]


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "evil.example"},
        {"Host": "127.0.0.1.evil.example:80"},
        {"Origin": "https://evil.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "iframe"},
    ],
)
def test_other_hosts_and_origins_are_refused(corpus, visit, headers):
    site = visit(corpus)
    label = f"{site.address}{site.link('en20')}/label"
    assert site.session.get(site.address, headers=headers).status_code == 403
    assert site.session.post(label, {"mark": "bad"}, headers=headers).status_code == 403
    assert not (corpus.folder / "recipe.labels.jsonl").exists()


def test_a_wrong_address_gets_a_page_that_says_why(corpus, visit):
    site = visit(corpus)
    for path, status, words in [
        ("/?page=0", 400, "page"),
        ("/?column=rules.charz", 400, "rules.chars"),
        ("/?column=rules.chars&min=many", 400, "holds numbers"),
        ("/document/0000000000000000", 404, "No document"),
        ("/tune?column=rules.chars&value=nan", 400, "value"),
    ]:
        answer = site.session.get(site.address + path)
        assert answer.status_code == status and words in answer.text


def test_what_redact_masks_is_neither_shown_nor_found(project, visit):
    details = "Mail wren.keeper@example.org or phone 13800138000 today"
    body = "\n\n".join(english(n, 30) + "." for n in range(9))
    rows = [
        {"id": "wren.keeper@example.org", "text": f"{body}\n\n{details}", "phone": "13800138000"},
        {"id": "short", "text": details},
        {
            "id": "footer",
            "text": f"{english(70)}\n\n{body[::-1]}\n\nCopyright 1999 wren.keeper@example.org",
        },
        {"id": "copy", "text": f"{body}\n\n{details.replace('wren', 'lark')} too"},
    ]
    project.write("data/a.jsonl", rows)
    project.write("own.py", "def louder(text):\n    return text.replace('wren', 'WREN')\n")
    stages = [{"rules": {"min": {"chars": 60}}}, {"edit": {"function": "own.py:louder"}}]
    sources = [{"path": "data", "columns": ["phone"]}]
    project.recipe(*stages, "strip_footers", "dedup", "redact", sources=sources).build()
    site = visit(
        project.recipe(*stages, sources=sources)
    )  # an edit that is not built unmasks nothing
    links = site.get().xpath("//a[@class='open']/@href")
    pages = [site.get(), site.get(q="phone"), site.get("/tune"), site.get("/report")]
    for link in links:
        shows = ("changes", "read", "final", "beside", "by.edit", "by.redact", "by.strip_footers")
        pages += [site.get(link, show=show) for show in shows]
        site.session.post(f"{site.address}{link.partition('?')[0]}/label", {"mark": "good"})
    shown = "".join(page.text_content() for page in pages).lower()
    shown += (project.folder / "recipe.labels.jsonl").read_text().lower()
    assert len(links) == 4 and "[email]" in shown and "[phone]" in shown
    assert not any(secret in shown for secret in ("wren", "lark", "keeper", "0013800"))
    for secret in ("wren", "wren.keeper@example.org", "13800138000", "phone 138"):
        assert site.count(q=secret) == 0
    assert site.count(column="source.phone", min="138", max="139") == 0


def test_it_follows_a_build_from_nothing_through_a_failure_to_the_end(project, visit):
    project.write("data/a.jsonl", [english(n, 10 + n) for n in range(120)])
    site = visit(project.recipe("rules", "dedup"))
    assert "Nothing has been built" in site.get().text_content()
    project.build(until="documents")
    assert site.count(fate="kept") == 120 and "not been through rules" in site.get().text_content()
    project.build()
    assert not site.get().find_class("notice")
    project.recipe({"rules": {"min": {"chars": 10**6}}}, "dedup")
    assert site.count(fate="kept") == 120 and "has been edited" in site.get().text_content()
    assert project.build().check("rules", "keep_rate").blocks
    assert site.count(reason="chars_low") == 120
    told = site.get().text_content()
    assert "The check keep_rate stopped rules" in told and "kept so far" not in told
    assert project.corpus("report") == 0
    assert "chars_low" in (project.output / "report.html").read_text()


def test_a_damaged_file_is_named_and_left_in_place(corpus, visit):
    site = visit(corpus)
    link, texts = (
        site.link("zh9"),
        corpus.output / corpus.manifest("documents").shards[0].texts.path,
    )
    texts.write_bytes(b"damaged")
    assert "corpus verify" in site.session.get(site.address + link).text and texts.exists()


@pytest.mark.parametrize("export", ["parquet", "raw_text", "ms_swift"])
def test_a_version_opens_after_its_build_is_gone(corpus, visit, tmp_path_factory, export):
    fates = corpus.with_stages(exports=[export]).build().ledger
    assert corpus.corpus("tag", "v1") == 0

    def opened():
        library = version_library(load_recipe(corpus.path), "v1", tmp_path_factory.mktemp("v"))
        return visit(corpus, lambda: library)

    assert opened().open("zh1").find_class("whole")  # the store still has the dropped text
    assert corpus.with_stages(rules={"min": {"chars": 60}}).build().corpus("gc") == 0
    site = opened()
    assert site.count() == 62 and site.count(fate="kept") == fates["kept"].sum()
    assert site.count(stage="rules") == (fates["stage"] == "rules").sum()
    assert site.count(q="封圈", dataset="faq") == 15
    assert "Report 12." in site.open("en12").find_class("whole")[0].text
    assert "chars 46 < 50" in site.open("zh1").text_content()
    short = site.get(column="documents.chars", max=49)
    assert not short.find_class("entry") and "kept documents only" in short.text_content()
    assert "characters in the kept ones" in site.get().text_content()
    assert "chars_low" in site.get("/report").text_content()


def test_a_mixture_shows_its_components_and_what_its_plan_left_out(
    project, visit, tmp_path_factory
):
    save_word_tokenizer(project.folder / "tokenizer")
    project.write("data/a.jsonl", [{"id": f"a{n}", "text": english(n)} for n in range(30)] + ["!"])
    project.recipe("rules", output="own").path.rename(project.folder / "own.yaml")
    project.write("more/a.jsonl", [{"id": "again", "text": english(0)}, english(99)])
    mixture = {
        "name": "mix",
        "output": "out",
        "tokenizer": "./tokenizer",
        "components": {"own": {"recipe": "own.yaml"}, "more": {"path": "more"}},
        "phases": {"report": {"tokens": 300, "shares": {"own": 0.8, "more": 0.2}}},
    }
    project.write("recipe.yaml", json.dumps(mixture))
    site, ledger = visit(project.build()), project.ledger
    assert site.count() == 33 and site.count(fate="kept") == ledger["kept"].sum() < 30
    assert site.ids(reason="in_another_component") == ["again"]
    assert site.count(corpus="test", stage="rules") == 1
    assert "in mix, as more: in_another_component" in site.open("again").text_content()
    assert project.corpus("report") == 0
    report = (project.output / "report.html").read_text()
    assert "The plan of parquet" in report and "alnum_ratio_low" in report
    assert project.corpus("tag", "v1") == 0
    project.write("more/b.jsonl", [english(98)])
    library = version_library(load_recipe(project.build().path), "v1", tmp_path_factory.mktemp("v"))
    old = visit(project, lambda: library)
    assert old.count() == 33 and old.count(fate="kept") == ledger["kept"].sum()
