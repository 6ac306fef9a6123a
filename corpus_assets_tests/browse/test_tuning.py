import polars as pl
import pytest
import yaml

from corpus_assets_tests.project import english

RULES = {"min": {"chars": 50, "alnum_ratio": 0.5}}
OVERRIDE = {"where": {"language": "chinese"}, "min": {"chars": 55}}


def forecast(page):
    return tuple(int(page.get_element_by_id(n).findtext("b")[1:]) for n in ("gained", "lost"))


def pasted(corpus, page):
    """What is gained and lost by pasting the page's line and building."""

    def passing():
        return set(corpus.ledger.filter(pl.col("stage").ne_missing("rules"))["id"])

    before = passing()
    corpus.with_stages(rules=yaml.safe_load(page.findtext(".//pre"))[0]["rules"]).build()
    return len(passing() - before), len(before - passing())


def failures(page):
    return [[int(cell.text) for cell in row[1:]] for row in page.xpath("//aside//tr[td]")]


@pytest.mark.parametrize(
    ("column", "side", "value", "scope"),
    [
        ("chars", "min", 100, {}),
        ("chars", "min", 1, {}),
        ("chars", "min", 47, {"dataset": "faq"}),
        ("alnum_ratio", "min", 0.1, {}),
        ("num_words", "max", 40, {"language": "english"}),
    ],
)
def test_the_line_to_paste_gains_and_loses_what_was_forecast(
    corpus, visit, column, side, value, scope
):
    corpus.with_stages(rules=RULES | {"overrides": [OVERRIDE]}).build()
    page = visit(corpus).get("/tune", column=f"rules.{column}", side=side, value=value, **scope)
    assert forecast(page) == pasted(corpus, page) != (0, 0)


def test_it_opens_with_no_change_where_the_bound_differs(corpus, visit):
    one_sided = {"where": {"language": "english"}, "max": {"num_words": 46}}
    site = visit(corpus.with_stages(rules=RULES | {"overrides": [OVERRIDE, one_sided]}).build())
    for column in ("chars", "num_words"):
        page = site.get("/tune", column=f"rules.{column}")
        assert forecast(page) == (0, 0) and "This bound differs" in page.text_content()
        assert page.find_class("entry") and not page.xpath("//pre")
    page = site.get("/tune", language="chinese")
    assert forecast(page) == (0, 0) and page.xpath("//input[@name='value']/@value") == ["55"]


def test_the_forecast_has_an_edit_that_is_not_built(corpus, visit):
    corpus.with_stages(rules={"min": {"chars": 47}, "max": {"chars": 250}})
    site = visit(corpus)
    assert forecast(site.get("/tune")) != (0, 0)
    page = site.get("/tune", column="rules.chars", value=48)
    assert "an edit to rules that is not built yet" in page.text_content()
    assert forecast(page) == pasted(corpus, page)
    assert not site.get("/tune").find_class("notice")
    corpus.with_stages(rules={"min": {"chars": 47, "year": 2010}})
    assert "has to measure again" in site.get("/tune").text_content()


def test_a_bare_rules_keeps_its_loose_bounds_in_the_line_to_paste(project, visit):
    project.write("data/a.jsonl", [english(1), "!?" * 40])
    page = visit(project.recipe("rules").build()).get("/tune", column="rules.chars", value=9)
    assert page.findtext(".//pre") == (
        "- rules: {min: {chars: 9, alnum_ratio: 0.25}, max: {word_rep_ratio: 0.8}}"
    )


def test_every_bound_that_a_document_fails_is_counted(project, visit):
    project.write("data/a.jsonl", ["!?", "short", "!?" * 40, english(1)])
    assert failures(visit(project.recipe({"rules": RULES}).build()).get("/tune")) == [[2, 1]] * 2


@pytest.mark.parametrize(("on_null", "counts"), [("drop", [4, 3]), ("keep", [2, 2])])
def test_a_missing_value_counts_where_it_fails(project, visit, on_null, counts):
    rows = [{"text": english(n), "stars": each} for n, each in enumerate(["5", "1", None, "many"])]
    project.write("data/a.jsonl", [*rows, "short"])
    project.recipe({"rules": {"min": {"chars": 50, "stars": 3}, "on_null": on_null}}).build()
    assert failures(visit(project).get("/tune"))[1] == counts


def test_a_source_s_column_leads_to_its_bound_or_says_how_to_get_one(project, visit):
    project.write("data/a.jsonl", [{"text": english(n), "stars": n, "year": 1} for n in range(4)])
    sources = [{"path": "data", "columns": ["stars", "year"]}]
    site = visit(project.recipe({"rules": {"min": {"stars": 1}}}, sources=sources).build())
    page = site.get("/tune", column="source.stars", value=2)
    assert "1 document and 359 characters lost" in page.get_element_by_id("lost").text_content()
    assert "give rules a min" in site.session.get(f"{site.address}/tune?column=source.year").text
