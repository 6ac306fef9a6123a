import re

import polars as pl

from corpus_assets_tests.browser import needs_chromium, open_page
from corpus_assets_tests.fake_vllm import verdict
from corpus_assets_tests.project import english
from corpus_assets_tests.tiny_tokenizer import save_word_tokenizer


@needs_chromium
def test_the_page_works_offline_and_text_stays_text(corpus):
    assert corpus.corpus("report") == 0
    with open_page() as page:
        asked = []
        page.on("request", lambda request: asked.append(request.url))
        page.goto((corpus.output / "report.html").as_uri())
        sample = page.locator("details.reason", has_text="alnum_ratio_low").locator(".document")
        assert not sample.is_visible()
        page.get_by_text("alnum_ratio_low").click()
        assert (
            "<script>document.title" in sample.inner_text() and "<b>odd</b>" in sample.inner_text()
        )
        assert page.title().startswith("test") and [
            url for url in asked if not url.startswith("data:")
        ] == [page.url]
        assert page.get_by_role("img", name="chars, chinese").locator("rect").count() > 10
        text = page.locator("body").text_content()
    for words in (
        "15 of 20 (75.0%)",
        "50 meets min 50",
        "49 misses min 50",
        "en9 survives 1 copy",
        "became",
    ):
        assert words in text
    assert f"{55 * 450:,}" in text


def test_a_build_keeps_a_report_current_only_once_it_exists(corpus, capsys):
    report = corpus.output / "report.html"
    assert (
        corpus.with_bounds(least=60).build()
        and not report.exists()
        and corpus.corpus("report") == 0
    )
    assert corpus.with_bounds(least=55).corpus("report") == 0
    assert "shows what was built" in capsys.readouterr().out
    assert "min 60" in report.read_text() and "55" not in re.findall(r"≥ (\d+)", report.read_text())
    corpus.build()
    assert "chars ≥ 55" in report.read_text()


def test_its_size_does_not_follow_the_corpus(project):
    project.write(
        "own.py",
        "def odd(text):\n    return f'reason {len(text) % 500}' if 'a' in text[:3] else None\n",
    )
    project.write(
        "data/a.jsonl", [{"id": "i" * 999, "text": english(n, 50 + n % 700)} for n in range(3000)]
    )
    assert (
        project.recipe("rules", {"filter": {"function": "own.py:odd"}}).build().corpus("report")
        == 0
    )
    assert (project.output / "report.html").stat().st_size < 400_000


def test_two_bounds_on_one_chart_say_whose_they_are_and_no_number_has_an_exponent(project):
    for name in ("faq", "news"):
        project.write(f"{name}/a.jsonl", [english(name)])
    rules = {
        "max": {"chars": 12_000},
        "overrides": [{"where": {"dataset": "faq"}, "max": {"chars": 900}}],
    }
    sources = [{"path": name, "dataset": name} for name in ("faq", "news")]
    assert project.recipe({"rules": rules}, sources=sources).build().corpus("report") == 0
    page = (project.output / "report.html").read_text()
    assert "max 12,000 for news" in page and "max 900 for faq" in page


def test_tokens_that_were_counted_before_and_after_are_not_estimated(project):
    save_word_tokenizer(project.folder / "tokenizer")
    project.write("data/a.jsonl", [english(1), "a " * 200])
    keys = {"tokenizer": "./tokenizer", "tokens": "before_and_after"}
    assert project.recipe({"truncate": {"max_chars": 100}}, **keys).build().corpus("report") == 0
    tallies, page = project.manifest("tokens").counts.tallies, project.output / "report.html"
    assert f"editing took {tallies['tokens_before'] - tallies['tokens']:,}." in page.read_text()
    assert "≈ " not in page.read_text().partition('id="funnel"')[2].partition("</table>")[0]


def test_an_edit_far_into_a_long_text_is_shown_as_it_was_made(project, capsys):
    lines = [english(n) for n in range(400)]
    project.write(
        "data/a.jsonl",
        [{"id": "book", "text": "\n".join([*lines[:390], "All rights reserved.", *lines[390:]])}],
    )
    assert (
        project.recipe("strip_footers").build().corpus("report")
        == project.corpus("why", "book")
        == 0
    )
    changes = [
        line.strip() for line in capsys.readouterr().out.splitlines() if line[4:5] in ("-", "+")
    ]
    assert changes == ["- All rights reserved."]
    page = (project.output / "report.html").read_text()
    assert re.findall(r"<(del|ins)\b[^>]*>([^<]*)", page) == [("del", "All rights reserved.\n")]


def test_nothing_that_redact_masks_is_shown_anywhere(project, vllm, capsys):
    details = "Mail wren.keeper@example.org or phone 13800138000 today"
    padding = english(1, 49)[:289]  # the address straddles the end of a sample
    body = [english(n, 30) + "." for n in range(9)]
    footer = "\n\n".join(
        [*body, details, "See www.example.com or write to wren.keeper@example.org", details]
    )
    project.write("data/a.jsonl", [f"{padding} {details}", f"SALE {details}", footer, details[:52]])
    vllm.answer = lambda text: verdict(
        "SALE" not in text, reason="It gives 13800138000 and wren.keeper@example.org."
    )
    project.recipe(
        {"rules": {"min": {"chars": 55}}},
        "strip_footers",
        vllm.stage(),
        "redact",
        exports=["raw_text"],
    )
    assert project.build().corpus("report") == project.corpus("why", "--text", "phone") == 0
    tables = [str(pl.read_parquet(project.export / name).rows()) for name in ("ledger", "audit")]
    pages = [
        *project.output.glob("store/manifests/**/*.json"),
        *project.export.rglob("*.json*"),
        project.output / "report.html",
    ]
    shown = "".join([capsys.readouterr().out, *tables, *(path.read_text() for path in pages)])
    assert "[EMAIL]" in shown and "wren" not in shown and "0013800" not in shown
