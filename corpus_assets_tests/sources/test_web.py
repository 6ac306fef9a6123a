import gzip
import io
import os
import signal
import zlib

import brotli
import polars as pl
import pytest
import pyzstd

from corpus_assets.core.errors import CorpusError
from corpus_assets.engine.guard import FailedError, TooSlowError, guarded
from corpus_assets.readers import web_pages
from corpus_assets.readers.streams import InputFile
from corpus_assets.readers.warc import captures
from corpus_assets_tests.crawls import ARTICLE, CHINESE, page, record, response

URL = "https://pumps.example/siphon"


def captured(project, content, name="a.warc"):
    return list(captures(InputFile(project.write(name, content), name, "utf-8", ("text",))))


@pytest.mark.parametrize("extractor", ["careful", "fast"])
def test_a_crawl_gives_its_pages_with_their_columns_and_a_reason_for_each_other_capture(
    project, extractor
):
    dated = page(head='<meta property="article:published_time" content="2020-02-03T10:00:00Z">')
    records = [
        record(URL, b"GET /siphon HTTP/1.1\r\n\r\n", "request"),
        response(f"<{URL}>", dated),
        response(f"{URL}/zh", page(CHINESE).encode("gbk"), "text/html; charset=gb2312"),
        response(
            f"{URL}/tw",
            page("虹吸管不用水泵，就能讓水越過水箱的邊沿。" * 3, '<meta charset="big5">').encode(
                "big5"
            ),
        ),
        response(f"{URL}.txt", ARTICLE, "text/plain"),
        response(f"{URL}/gone", page(), status="404 Not Found"),
        response(f"{URL}.png", b"\x89PNG", "image/png"),
        response("https://pumps.example/robots.txt", "User-agent: *", "text/plain"),
        response(f"{URL}/app", "<html><body><script>go()</script></body></html>"),
    ]
    project.write("data/a.warc.gz", b"".join(map(gzip.compress, records)))
    project.recipe(sources=[{"path": "data", "extractor": extractor}]).build()
    assert project.reasons == [None] * 4 + ["not_a_page"] * 3 + ["no_main_text"]
    assert project.ledger.select("id", "detail").row(4) == (
        f"{URL}/gone",
        "capture 5: the server answered 404",
    )
    english, gbk, big5, plain = project.kept.select("text", "url", "title", "date").rows()
    assert english[1:] == (URL, "Siphons", "2020-02-03")
    assert ARTICLE in english[0] and "Shop" not in english[0]
    assert CHINESE in gbk[0] and gbk[3] == "2024-05-06"
    assert "讓水越過" in big5[0]
    assert plain[0] == ARTICLE
    assert project.check("documents", "readable").passed


def test_the_extractor_whole_leaves_nothing_out(project):
    project.write("data/a.html", page())
    project.recipe(sources=[{"path": "data", "extractor": "whole"}]).build()
    assert project.kept.select("text", "title").rows() == [(f"Home Shop\n\n{ARTICLE}", "Siphons")]


def test_a_wet_file_and_an_arc_file_are_read(project):
    project.write("data/a.warc.wet", record(URL, CHINESE.encode(), "conversion", "text/plain"))
    block = f"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n{page()}"
    about = "1 0 Pumps\nURL IP-address Archive-date Content-type Archive-length\n"
    arc = (
        f"filedesc://b.arc 0.0.0.0 20010203040506 text/plain {len(about) + 1}\n{about}\n\n"
        f"{URL} 192.0.2.1 20010203040506 text/html {len(block)}\n{block}\n"
    )
    project.write("data/b.arc", arc)
    wet, old = (
        project.recipe()
        .build()
        .kept.sort("date", descending=True)
        .select("text", "url", "date")
        .rows()
    )
    assert wet == (CHINESE, URL, "2024-05-06")
    assert ARTICLE in old[0] and old[1:] == (URL, "2001-02-03")


def chunked(body):
    return b"5\r\n%s\r\n%x\r\n%s\r\n0\r\n\r\n" % (body[:5], len(body) - 5, body[5:])


@pytest.mark.parametrize(
    ("headers", "pack"),
    [
        ("Content-Encoding: gzip", gzip.compress),
        ("Content-Encoding: deflate", zlib.compress),
        ("Content-Encoding: deflate", lambda body: zlib.compress(body, wbits=-15)),
        ("Content-Encoding: br", brotli.compress),
        ("Content-Encoding: zstd", pyzstd.compress),
        (
            "Content-Encoding: gzip\r\nTransfer-Encoding: chunked",
            lambda b: chunked(gzip.compress(b)),
        ),
        ("Content-Encoding: gzip\r\nTransfer-Encoding: chunked", bytes),
    ],
)
def test_a_page_is_unpacked_as_the_server_packed_it(project, headers, pack):
    (found,) = captured(project, response(URL, pack(page().encode()), headers=f"{headers}\r\n"))
    assert found.body == page().encode()


def test_an_interim_answer_is_passed_over(project):
    interim = "HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Early Hints\r\nLink: </a.css>\r\n\r\n"
    block = f"{interim}HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n{page()}"
    (found,) = captured(project, record(URL, block.encode()))
    assert (found.status, found.content_type, found.body) == ("200", "text/html", page().encode())


def test_the_bytes_of_a_page_say_what_it_is_when_its_headers_do_not(project):
    pdf, packed = (
        b"%PDF-1.7\n%\xe2\xe3\xcf\xd3\n" + bytes(range(256)),
        gzip.compress(page().encode()),
    )
    records = [
        response(f"{URL}/1", packed),
        response(f"{URL}/2", gzip.compress(CHINESE.encode()), "text/plain"),
        response(f"{URL}/3", packed, "application/xhtml+xml"),
        response(f"{URL}/4", pdf),
        response(f"{URL}/5", b"\x89PNG\r\n", "text/plain"),
        response(f"{URL}/6", packed[:10] + b"\xff" * 50),
    ]
    project.write("data/a.warc", b"".join(records))
    assert project.recipe().build().texts == [ARTICLE, CHINESE, ARTICLE]
    assert project.ledger.select("reason", "detail").rows()[3:] == [
        ("not_a_page", "capture 4: it is a PDF"),
        ("not_a_page", "capture 5: it is a picture"),
        ("unreadable", "capture 6: the page is packed with gzip, and is damaged"),
    ]


def test_a_record_longer_than_it_says_is_marked_as_truncated_and_prints_nothing(project, capfd):
    longer = response(URL, page()).removesuffix(b"\r\n\r\n") + b"<p>More,\nand more.\r\n\r\n"
    found = captured(project, longer + response(f"{URL}/2", page()))
    assert [each.fields["truncated"] for each in found] == ["unspecified", None]
    assert capfd.readouterr() == ("", "")


def test_a_page_that_unpacks_beyond_the_limit_is_refused(project):
    bomb = response(URL, gzip.compress(b"<p>a" * 2**25, 1), headers="Content-Encoding: gzip\r\n")
    project.write("data/a.warc", bomb + response(URL, page()))
    assert project.recipe().build().reasons == ["too_large", None]


@pytest.mark.parametrize("name", ["a.warc", "a.warc.gz"])
def test_wherever_the_last_record_is_cut_it_is_reported_and_the_others_are_kept(project, name):
    pack = gzip.compress if name.endswith(".gz") else bytes
    first, last = pack(response(URL, page())), pack(response(f"{URL}/2", page()))
    for length in range(2, len(last) - 20):
        whole, cut = captured(project, first + last[:length], name)
        assert whole.body == page().encode()
        assert cut.reason == "unreadable_file"


def test_a_cut_crawl_builds_with_a_warning_unless_the_recipe_sets_a_limit(project):
    project.write("data/a.warc", (response(URL, page()) + response(f"{URL}/2", page()))[:-50])
    assert project.recipe().build().reasons == [None, "unreadable_file"]
    check = project.check("documents", "readable")
    assert not check.passed and not check.blocking
    assert f"a.warc: it is cut short, in the record of {URL}/2" in check.message
    project.recipe(sources=[{"path": "data", "max_unreadable": 0}]).build()
    assert project.check("documents", "readable").blocks


@pytest.mark.parametrize("name", ["b.warc", "b.warc.gz", "b.wet"])
def test_an_empty_crawl_among_good_ones_is_named(project, name):
    project.write("data/a.warc", response(URL, page()))
    project.write(f"data/{name}", b"")
    assert project.recipe().build().reasons == [None, "unreadable_file"]
    check = project.check("documents", "readable")
    assert f"{name}: it has no bytes" in check.message and not check.blocks


def test_a_source_of_which_nothing_can_be_read_stops_the_build(project):
    project.write("data/a.warc", "These words were never crawled.\n")
    check = project.recipe().build().check("documents", "readable")
    assert check.blocks and "no WARC record" in check.message


def test_html_files_are_documents_and_a_slow_one_costs_only_itself(project, monkeypatch):
    project.write("data/a.html", page(head=f'<link rel="canonical" href="{URL}">'))
    project.write(
        "data/b.HTM", page("</p><table><tr><td><b>a</b> b</td></tr></table><p>" * 300_000)
    )
    project.write("data/c.html", page(CHINESE, '<meta charset="gbk">').encode("gbk"))
    # The limit is only low for the large page, so that no machine is too slow for the others.
    monkeypatch.setattr(
        web_pages,
        "guarded",
        lambda work, html, *rest, seconds, warm_up: guarded(
            work, html, *rest, seconds=0.01 if len(html) > 10**6 else seconds, warm_up=warm_up
        ),
    )
    assert project.recipe().build().reasons == [None, "too_slow", None]
    assert project.kept.select("id", "url").rows() == [("a.html", URL), ("c.html", None)]
    assert CHINESE in project.texts[1]


def test_the_guard_survives_an_error_a_crash_and_an_endless_call():
    with pytest.raises(FailedError, match="invalid literal"):
        guarded(int, "one", seconds=5)
    with pytest.raises(FailedError, match="crashed"):
        guarded(signal.raise_signal, signal.SIGSEGV, seconds=5)
    with pytest.raises(TooSlowError):
        guarded(sum, range(10**15), seconds=0.05)
    with pytest.raises(CorpusError, match="memory"):
        guarded(signal.raise_signal, signal.SIGKILL, seconds=5)
    assert guarded(print, "noise", seconds=5) is None
    assert guarded(os.getpid, seconds=5) != os.getpid()


@pytest.mark.parametrize("name", ["a.jsonl", "a.parquet"])
def test_a_column_of_html_becomes_markdown_and_fills_the_gaps_in_the_other_columns(project, name):
    rows = [
        {"id": "1", "Body": page(), "title": None, "url": URL},
        {"id": "2", "Body": "<p>Yes, <b>twice</b> a year.</p>", "title": "Service", "url": None},
        {"id": "3", "Body": "<div></div>", "title": None, "url": None},
    ]
    pl.DataFrame(rows).write_parquet(parquet := io.BytesIO())
    project.write(f"data/{name}", rows if name == "a.jsonl" else parquet.getvalue())
    project.recipe(sources=[{"path": "data", "html": "body"}]).build()
    assert project.reasons == [None, None, "no_main_text"]
    assert project.kept.select("title", "url").rows() == [("Siphons", URL), ("Service", None)]
    assert ARTICLE in project.texts[0] and "Shop" not in project.texts[0]
    assert project.texts[1].replace("*", "") == "Yes, twice a year."


def test_only_the_named_columns_of_a_template_are_taken_as_html(project):
    project.write("data/a.jsonl", [{"q": "Is <p> a tag?", "a": "<p>It is &amp; was.</p>"}])
    source = {"path": "data", "text": "Q: {q}\nA: {a}", "html": "a"}
    assert project.recipe(sources=[source]).build().texts == ["Q: Is <p> a tag?\nA: It is & was."]
    with pytest.raises(CorpusError, match="`b`, which is not in `text`"):
        project.recipe(sources=[source | {"html": "b"}]).build()


def test_the_result_does_not_depend_on_the_workers(project):
    pages = (response(f"{URL}/{n}", page(f"{n}. {ARTICLE}")) for n in range(30))
    project.write("data/a.warc", b"".join(pages))
    alone = project.recipe().build().kept
    project.recipe(output="other").output = project.folder / "other"
    project.export = project.output / "export"
    assert project.build(workers=3).kept.equals(alone)
