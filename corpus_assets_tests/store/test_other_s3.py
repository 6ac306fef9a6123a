"""A server that speaks S3 as Aliyun OSS's documentation says it does."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest

from corpus_assets.core.errors import CorpusError
from corpus_assets.store import s3


class Oss(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_PUT(self):
        content = self.rfile.read(int(self.headers["Content-Length"]))
        if "aws-chunked" in self.headers.get("Content-Encoding", ""):
            return self.fail(400, "InvalidArgument")
        if self.headers["If-None-Match"] or self.headers["If-Match"]:
            return self.fail(501, "NotImplemented")
        self.server.objects[self.path] = content
        self.send(200, b"")

    def do_GET(self):
        address, objects = urlsplit(self.path), self.server.objects
        if prefix := parse_qs(address.query).get("prefix"):
            entry = "<Contents><Key>{}</Key><Size>{}</Size><ETag>1</ETag>"
            entry += "<LastModified>2020-01-01T00:00:00Z</LastModified></Contents>"
            named = {path.split("/", 2)[2]: len(content) for path, content in objects.items()}
            listed = [
                entry.format(*each) for each in named.items() if each[0].startswith(prefix[0])
            ]
            return self.send(
                200, f"<ListBucketResult>{''.join(listed)}</ListBucketResult>".encode()
            )
        if self.path not in objects:
            return self.fail(404, "NoSuchKey")
        self.send(200, objects[self.path])

    do_HEAD = do_GET

    def fail(self, status, code):
        self.send(status, f"<Error><Code>{code}</Code></Error>".encode())

    def send(self, status, content):
        self.send_response(status)
        self.send_header("Content-Length", str(len(content)))
        self.send_header("ETag", "1")
        self.send_header("Last-Modified", "Wed, 01 Jan 2020 00:00:00 GMT")
        self.end_headers()
        self.wfile.write(content * (self.command != "HEAD"))

    def log_message(self, *_):
        pass


@pytest.fixture
def objects(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Oss) as server:
        server.objects, server.daemon_threads = {"/raw/web/a.txt": b"A text."}, True
        for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_DEFAULT_REGION"):
            monkeypatch.setenv(name, "made-up")
        monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server.objects
        server.shutdown()


def test_it_serves_as_a_source_and_is_refused_as_an_output_before_any_work(project, objects):
    assert project.recipe(sources=["s3://raw/web/*"]).build().texts == ["A text."]
    with pytest.raises(CorpusError, match="no conditional writes"):
        project.recipe(sources=["s3://raw/web/*"], output="s3://raw/out").build()
    assert not [path for path in objects if path.endswith(".parquet")]


def test_its_buckets_are_named_in_the_host(objects, monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL", "https://s3.oss-cn-hangzhou.aliyuncs.com")
    address = s3.client().generate_presigned_url("get_object", {"Bucket": "raw", "Key": "a"})
    assert address.startswith("https://raw.s3.oss-cn-hangzhou.aliyuncs.com/a")
