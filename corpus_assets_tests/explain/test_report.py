import urllib.error
import urllib.request

import polars as pl
import pytest

from corpus_assets.cli.report_server import serve_reports
from corpus_assets_tests.browser import needs_chromium, open_page
from corpus_assets_tests.fake_vllm import verdict
from corpus_assets_tests.project import english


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
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        assert page.get_by_alt_text("chars, chinese").count() == 1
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
        corpus.with_bounds(least=60).corpus("report") == 1
        and "corpus build" in capsys.readouterr().err
    )
    assert corpus.build() and not report.exists() and corpus.corpus("report") == 0
    corpus.with_bounds(least=55).build()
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


def test_the_ui_serves_reports_and_nothing_else(project):
    with serve_reports("127.0.0.1", {"test": project.write("report.html", "page")}) as server:
        address = f"http://127.0.0.1:{server.server_port}"
        assert urllib.request.urlopen(f"{address}/test").read() == b"page"
        for path, headers in (("/report.html", {}), ("/test", {"Host": "example.com"})):
            with pytest.raises(urllib.error.HTTPError):
                urllib.request.urlopen(urllib.request.Request(address + path, headers=headers))
        server.shutdown()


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
