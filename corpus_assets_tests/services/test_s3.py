import gzip
import io
import os
import re
import socket
import socketserver
import subprocess
import sys
import threading
import time
from contextlib import suppress

import polars as pl
import pytest
import requests

from corpus_assets.browser.library import Latest
from corpus_assets.browser.server import serving
from corpus_assets.browser.site import Site
from corpus_assets.store import locks
from corpus_assets.store import publishing as staging
from corpus_assets.store.s3 import S3Error, S3Path
from corpus_assets_tests.crawls import page, response
from corpus_assets_tests.office.office_files import lines, pdf, prose, wrapped
from corpus_assets_tests.project import english
from corpus_assets_tests.services.seaweedfs import KEY, S3_PORT, SECRET


def upload_sources(s3):
    for category in ("sports", "gaming"):
        rows = "".join(f'{{"text": "{english(f"{category}{n % 9}")}"}}\n' for n in range(10))
        s3.write(f"raw/{category}/a.jsonl.gz", gzip.compress(rows.encode()))
        pl.DataFrame({"text": [english(category), ""]}).write_parquet(buffer := io.BytesIO())
        s3.write(f"raw/{category}/more/b.parquet", buffer.getvalue())
    s3.write("raw/cooking/a.jsonl", b"not read")


def on_s3(project, s3, *stages, **keys):
    settings = {"sources": [f"{s3.url}/raw/{{category}}"], "categories": ["sports", "gaming"]}
    settings |= {"output": f"{s3.url}/corpus", "exports": ["parquet", "raw_text"]}
    return project.recipe("rules", *stages, "dedup", **settings | keys)


def test_s3_in_and_out_gives_the_local_bytes_and_holds_no_key(project, s3, vllm):
    upload_sources(s3)
    local = on_s3(project, s3, vllm.stage(), output="out").build().exported_bytes()
    assert len(project.texts) == 20 and on_s3(project, s3, vllm.stage()).corpus("build") == 0
    assert s3.read_all("corpus/export") == local | {"_SUCCESS": b""}
    assert project.build().ran == [] and project.corpus("report") == project.corpus("verify") == 0
    kept = [
        *s3.read_all("corpus").values(),
        *(p.read_bytes() for p in project.folder.rglob("*") if p.is_file()),
    ]
    assert not any(KEY.encode() in content or SECRET.encode() in content for content in kept)

    asked = len(vllm.requests)
    S3Path(s3.bucket, "raw/gaming/more/b.parquet").unlink()
    on_s3(project, s3, vllm.stage(), exports=["parquet"]).build()
    assert ("documents", "sports/english") not in project.ran and project.corpus("gc") == 0
    export = s3.read_all("corpus/export")
    assert (
        len(pl.read_parquet(export["parquet/part_00000.parquet"])) == 19
        and len(vllm.requests) == asked
    )
    assert not any(name.startswith("raw_text") for name in export) and project.build().ran == []


def test_a_half_published_export_has_no_marker(project, s3, monkeypatch):
    upload_sources(s3)
    on_s3(project, s3).build()
    with monkeypatch.context() as patched:
        patched.setattr(staging, "write_whole", lambda *_: sys.exit("killed"))
        with pytest.raises(SystemExit):
            on_s3(project, s3, seed=1).build()
    assert "_SUCCESS" not in s3.read_all("corpus/export")
    assert project.build().ran == [("export", None)] and "_SUCCESS" in s3.read_all("corpus/export")


def test_a_prefix_of_someone_elses_and_a_wrong_key_are_refused(project, s3, capsys, monkeypatch):
    upload_sources(s3)
    assert (
        on_s3(project, s3, output=f"{s3.url}/raw/sports", categories=["gaming"]).corpus("build")
        == 1
    )
    assert "new or empty folder" in capsys.readouterr().err
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "another")
    assert (
        on_s3(project, s3).corpus("build") == 1
        and "S3 answered Signature" in capsys.readouterr().err
    )


class Relay(socketserver.BaseRequestHandler):
    """Passes requests on to S3, and hangs up on those for which `server.away` holds."""

    def handle(self):
        with socket.create_connection(("127.0.0.1", S3_PORT)) as store:
            threading.Thread(target=self.answer, args=[store], daemon=True).start()
            while (request := self.request.recv(2**16)) and not self.server.away(request):
                store.sendall(request)
            store.shutdown(socket.SHUT_RDWR)

    def answer(self, store):
        with suppress(OSError):  # `handle` may have hung up
            while reply := store.recv(2**16):
                self.request.sendall(reply)


@pytest.fixture
def relay(s3, monkeypatch):
    upload_sources(s3)
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as server:
        server.daemon_threads, server.away = True, lambda _: False
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{server.server_address[1]}")
        yield server
        server.shutdown()


def test_a_short_outage_is_ridden_out(project, s3, relay):
    expected, began = on_s3(project, s3, output="out").build().exported_bytes(), []

    def away(request):
        began.extend(
            [time.monotonic()]
            if b"/manifests/rules" in request[:200] and request.startswith(b"PUT")
            else []
        )
        return bool(began) and time.monotonic() - began[0] < 4

    relay.away = away
    on_s3(project, s3).build()
    assert began and s3.read_all("corpus/export") == expected | {"_SUCCESS": b""}


@pytest.mark.parametrize("file", [b"gaming/a.jsonl.gz", b"gaming/more/b.parquet"])
def test_a_long_outage_is_an_error_and_not_an_unreadable_file(
    project, s3, relay, monkeypatch, file
):
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
    pipeline = on_s3(project, s3, output="out").pipeline()
    relay.away = lambda request: file in request[:200]
    with monkeypatch.context() as patched, pytest.raises(S3Error, match="Cannot reach s3://"):
        patched.setattr(project, "pipeline", lambda: pipeline)
        project.build()
    relay.away = lambda _: False
    assert len(project.build().texts) == 20


def test_a_lease_excludes_and_a_dead_holders_is_taken_over(s3, monkeypatch):
    monkeypatch.setattr(locks, "RENEW_SECONDS", 0.2)
    monkeypatch.setattr(locks, "POLL_SECONDS", 0.02)
    monkeypatch.setattr(locks, "LEASE_SECONDS", 1.5)
    root, events = S3Path(s3.bucket, "store"), []
    s3.write("store/.locks/build", b"of a killed build")

    def hold():
        with locks.locked(root, "build"):
            events.append("in")
            time.sleep(2.5)
            events.append("out")

    holders = [threading.Thread(target=hold) for _ in range(2)]
    [each.start() for each in holders], [each.join() for each in holders]
    assert events == ["in", "out", "in", "out"] and s3.read_all("store") == {}


def test_a_full_disk_is_a_clear_error_and_the_last_export_stays(project, capsys):
    project.output.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=1m", "tmpfs", project.output], check=True)
    try:
        project.write("data/a.jsonl", [english(1)])
        before = project.recipe(exports=["raw_text"]).build().exported_bytes()
        project.write("data/b.jsonl", [os.urandom(500).hex() for _ in range(900)])
        assert project.corpus("build") == 1 and project.exported_bytes() == before
        assert (
            "No space left on device" in (said := capsys.readouterr().err)
            and "out/store" in said
            and "Stack" not in said
        )
        subprocess.run(["mount", "-o", "remount,size=20m", project.output], check=True)
        assert project.corpus("build") == 0 and len(project.rows("raw_text")) == 901
    finally:
        subprocess.run(["umount", "--lazy", project.output], check=True)


def test_a_crawl_and_a_pdf_on_s3_are_built_there_and_browsed(project, s3):
    s3.write("raw/sports/a.warc.gz", gzip.compress(response("https://pumps.example/", page())))
    s3.write("raw/gaming/b.pdf", pdf([lines(wrapped(prose(1)))]))
    on_s3(project, s3).build()
    stored = s3.read_all("corpus")
    with serving({"": Site(Latest(project.path), project.folder / "labels.jsonl")}) as address:
        found = requests.get(address, {"q": "a siphon lifts"}).text
        link = re.search(r'class="open" href="([^"]*)', found)[1]
        assert "1 document" in found and "without a pump" in requests.get(address + link).text
        assert "2 documents" in requests.get(address, {"fate": "kept"}).text
    assert s3.read_all("corpus") == stored
