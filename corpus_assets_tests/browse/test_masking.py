"""What `redact` masks is neither shown nor confirmed, in the browser, the report and `why`."""

import polars as pl
import pytest

from corpus_assets.text.masking import masked_texts
from corpus_assets_tests.project import english

SHOWS = ("changes", "read", "final", "by.clean_book", "by.redact")


def everything_shown(project, site, capsys):
    links = site.get().xpath("//a[@class='open']/@href")
    paths = ["/", "/tune", "/report", *(f"{link}&show={show}" for link in links for show in SHOWS)]
    for key in project.ledger["key"]:
        assert project.corpus("why", key) == 0
        site.session.post(f"{site.address}/document/{key}/label", {"mark": "good"})
    answers = [site.session.get(site.address + path) for path in paths]
    assert all(each.ok for each in answers)
    labels = (project.folder / "recipe.labels.jsonl").read_text()
    return "".join([*(each.text for each in answers), capsys.readouterr().out, labels])


def test_why_confirms_no_detail_and_shows_where_redact_took_one(project, visit, capsys):
    text = f"Mail wren.keeper@example.org today. {english(1)}"
    long = f"{english(2, 30_000)} phone 13800138000 today {english(3, 30_000)}"
    project.write("data/a.jsonl", [{"id": "lark@example.org", "text": text}, long])
    project.recipe("redact").build()
    for stages in (["redact"], []):  # the build stays masked until it is replaced
        project.recipe(*stages)
        for secret in (["lark@example.org"], ["--text", "wren.k"], ["--text", "phone 138"]):
            assert project.corpus("why", *secret) == 1
        assert "`redact` masks is not found" in capsys.readouterr().err
        assert project.corpus("why", "--text", "today") == 0
        told = capsys.readouterr().out
        assert "- Mail […] today" in told and "+ Mail [EMAIL] today" in told
        assert told.count("redact: edited") == 2 and "wren" not in told
    page = visit(project).get(f"/document/{project.ledger['key'][0]}")
    assert page.xpath("//del/text() | //ins/text()") == ["[…]", "[EMAIL]"]


def test_a_column_with_a_bound_is_masked(project, visit, capsys):
    values = ["13800138000", "110101199003077758", "7", "300"]
    rows = [{"id": f"d{n}", "text": english(n), "contact": each} for n, each in enumerate(values)]
    project.write("data/a.jsonl", rows)
    site = visit(project.recipe({"rules": {"max": {"contact": 100}}}, "redact").build())
    shown = everything_shown(project, site, capsys) + str(project.ledger["detail"].to_list())
    shown += site.get("/tune", column="rules.contact", value=10**12).text_content()
    assert "contact 300 &gt; 100" in shown and "contact [PHONE]  (max 100, not met)" in shown
    assert not any(part in shown.replace(",", "") for part in ("13800", "1.38", "10101199"))
    assert site.ids(column="rules.contact", min=101) == ["d3"]
    page = site.get("/tune", column="rules.contact", value=400)
    assert page.get_element_by_id("gained").findtext("b") == "+1"
    assert "leave out 2 documents whose value is masked" in page.text_content()
    assert [cell.text.strip() for cell in page.xpath("//aside//td")[1:]] == ["3", "3"]


def test_a_data_set_that_is_named_after_its_path_is_masked(project, visit, capsys):
    project.write("wren@example.org/a.jsonl", [english(1), "Short.", english(2, 900)])
    project.write("other/a.jsonl", [english(3)])
    where = {"dataset": "wren@example.org/*.jsonl"}
    rules = {"max": {"chars": 2000}, "overrides": [{"where": where, "max": {"chars": 1000}}]}
    sources = ["wren@example.org/*.jsonl", "other"]
    site = visit(project.recipe({"rules": rules}, "redact", sources=sources).build())
    assert "wren" not in everything_shown(project, site, capsys)
    assert site.count(dataset="[EMAIL]/*.jsonl") == 3 and site.count(**where) == 0
    assert site.count(q="wren") == 0
    page = site.get("/tune", dataset="[EMAIL]/*.jsonl", value=5000)
    assert "Give its source a dataset" in page.text_content()


@pytest.mark.parametrize("broken", ["wren.kee-\nper@example.org", "wren.keeper@exam-\nple.org"])
def test_an_address_that_a_cleaner_joins_is_masked_as_it_was_read(project, visit, capsys, broken):
    lines = [english(n, 11) for n in range(40)]
    lines[2] = f"the keeper is an example and {english(99, 3)} write to {broken} {english(98, 9)}"
    project.write("data/a.txt", "\n".join(lines) + ".")
    site = visit(project.recipe("clean_book", "redact").build())
    assert "write to [EMAIL]" in project.texts[0]
    shown = everything_shown(project, site, capsys)
    assert not any(part in shown for part in ("wren", "ple.org"))
    assert site.count(q="wren") == site.count(q="ple.org") == 0 < site.count(q="write to")


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("to wren.kee-\n\n12 THE HEAD\n\nper@example.org now", "to […] now"),
        ("to wren.kee-\r\nper@exam-\r\nple.org now", "to […] now"),
        ("to wren@\nexample.org now", "to […] now"),
        ("call (212) 555-\n0187 now", "call […] now"),
        ("电话 138 0013\n8000。", "电话 […]。"),
        ("write to\nwren@example.org\nsoon.Then", "write to\n[EMAIL]\nsoon.Then"),
        ("phone 13800138000\n2 Scope", "phone [PHONE]\n2 Scope"),
        ("1024\n2048\n4096\nco-\noperate", "1024\n2048\n4096\nco-\noperate"),
        (None, None),
    ],
)
def test_a_detail_over_two_lines_is_hidden_and_its_neighbours_are_not(text, shown):
    assert masked_texts(pl.Series([text], dtype=pl.String)).to_list() == [shown]
