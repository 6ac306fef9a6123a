import hashlib
import json
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

import pytest

from corpus_assets.core.errors import CorpusError
from corpus_assets.sources import archive_client

BOOKS = {f"book{n}": f"The text of book {n}.".encode() for n in range(7)}


class Archive(BaseHTTPRequestHandler):
    """The scrape, metadata and download endpoints, as the archive's own client uses them."""

    def do_GET(self):
        address = urlsplit(self.path)
        path, query = unquote(address.path), parse_qs(address.query)
        self.server.seen.append((path, query))
        if failures := self.server.failures.get(path):
            return self.send(*failures.pop())
        _, endpoint, identifier, *_ = path.split("/")
        if endpoint == "services":
            names, start = [*BOOKS, "lent", "../dark"], int(query.get("cursor", [0])[0])
            if "count" in query or self.server.failures.get("stuck"):
                start = 0
            items = [{"identifier": name} for name in names[start : start + 4]]
            more = {"cursor": str(start + 4)} if start + 4 < len(names) else {}
            self.send(
                200, {"items": items, "count": len(items), "total": len(names) - start} | more
            )
        elif endpoint == "metadata":
            text = BOOKS.get(identifier, b"")
            file = {
                "name": "a b_djvu.txt",
                "format": "DjVuTXT",
                "md5": hashlib.md5(text).hexdigest(),
            }
            about = {
                "date": "[c1951]" if identifier == "book0" else "1911",
                "subject": ["Heat", "Light"],
            }
            item = {"metadata": about, "files": [{"name": "a.pdf", "format": "Text PDF"}, file]}
            self.send(200, item if identifier in [*BOOKS, "lent"] else {})
        else:
            self.send(*((200, BOOKS[identifier]) if identifier in BOOKS else (403, b"")))

    def send(self, status, body, retry_after=None):
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        if retry_after:
            self.send_header("Retry-After", retry_after)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


@pytest.fixture
def archive(project, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Archive) as server:
        server.seen, server.failures, server.sleeps = [], {}, []
        monkeypatch.setattr(archive_client, "sleep", server.sleeps.append)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()

        def search(**settings):
            url = f"http://127.0.0.1:{server.server_port}"
            search = {"subjects": ["heat", 'a "b" OR c'], "from_year": 1800, "url": url} | settings
            return project.recipe(
                sources=[
                    {
                        "internet_archive": search,
                        "where": {"year": {"max": 1930, "on_null": "keep"}},
                    }
                ]
            )

        server.search = search
        yield server
        server.shutdown()


def downloads(archive):
    return Counter(path.split("/")[2] for path, _ in archive.seen if path.startswith("/download"))


def test_a_search_is_paged_and_every_item_is_accounted_for(archive):
    project = archive.search()
    assert project.corpus("build") == 0
    assert project.texts == [text.decode() for text in list(BOOKS.values())[1:]]
    fates = {
        id: (reason, detail)
        for id, reason, detail in project.ledger.select("id", "reason", "detail").rows()
    }
    assert fates["book0"] == ("not_selected", "year is 1951")
    assert fates["lent"] == ("not_available", "the archive answered 403")
    assert fates["../dark"] == ("not_available", "the item has no OCR text")
    assert archive.seen[0][1]["q"] == [
        'mediatype:texts AND subject:("heat" OR "a \\"b\\" OR c") '
        "AND date:[1800-01-01 TO 1930-12-31]"
    ]
    archive.seen.clear()
    assert project.build().ran == [] and archive.seen == []


def test_requests_keep_to_the_rate_and_to_retry_after(archive):
    archive.failures["/metadata/book1"] = [(429, b"", "120"), (503, b"")]
    archive.failures["/download/book2/a b_djvu.txt"] = [(200, b"The text of bo")]
    assert len(archive.search(requests_per_second=0.1, limit=3).build().texts) == 2
    assert 120 in archive.sleeps and downloads(archive) == {"book0": 1, "book1": 1, "book2": 2}
    assert sum(9 < seconds <= 10 for seconds in archive.sleeps) == len(archive.seen) - 1


def test_an_interrupted_harvest_goes_on_where_it_stopped(archive):
    for name in list(BOOKS)[2:]:
        archive.failures[f"/metadata/{name}"] = [(500, b"")]
    project = archive.search(retries=0)
    with pytest.raises(CorpusError, match="downloads are kept"):
        project.build()
    assert len(project.build().texts) == 6 and set(downloads(archive).values()) == {1}


def test_an_unanswered_item_blocks_and_is_asked_again(archive):
    archive.failures["/metadata/book3"] = [(500, b"")]
    project = archive.search(retries=0).build()
    assert project.check("harvest", "fetched").blocks and not project.export.exists()
    assert len(project.build().texts) == 6


def test_a_lost_download_is_fetched_again(archive):
    project = archive.search().build()
    next(project.output.rglob("book4.txt.zst")).write_bytes(b"")
    assert len(project.build().texts) == 6 and downloads(archive)["book4"] == 2


def test_a_search_that_repeats_a_page_fails_and_is_not_kept(archive):
    archive.failures["stuck"] = True
    with pytest.raises(CorpusError, match="nothing new after 4 of 9"):
        archive.search().build()
    archive.failures.clear()
    assert len(archive.search().build().ledger) == 9
