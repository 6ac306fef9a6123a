import hashlib
import json
import os
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

import pytest

TOKEN = "made-up-token"
COMMITS = {"v1": "1" * 40, "v2": "2" * 40}
SHARDS = [f"english/high/rank_{n:05}.jsonl" for n in range(6)]


def content(version, path):
    return "".join(f'{{"text": "{version} {path} {n}"}}\n' for n in range(20)).encode()


class Hubs(BaseHTTPRequestHandler):
    """The endpoints that huggingface_hub and modelscope_hub use for a data set."""

    def do_GET(self):
        address, server = urlsplit(self.path), self.server
        path, query = unquote(address.path), {k: v[0] for k, v in parse_qs(address.query).items()}
        server.seen.append(self.headers["Authorization"] or self.headers["Cookie"] or "")
        versions = {commit: name for name, commit in COMMITS.items()} | {
            name: name for name in COMMITS
        }
        versions |= {"main": server.latest, "master": server.latest}
        if "IndustryCorpus2_game" not in path:
            self.send({"error": "Not found"}, status=404)
        elif found := re.fullmatch(r"/datasets/.+/resolve/(\w+)/(.+)", path):
            self.send_file(versions[found[1]], found[2])
        elif found := re.fullmatch(r"/api/datasets/.+/tree/(\w+)", path):
            sizes = {name: len(content(versions[found[1]], name)) for name in SHARDS}
            self.send(
                [
                    {"type": "file", "path": n, "size": s, "oid": f"{found[1]}{n}"}
                    for n, s in sizes.items()
                ]
            )
        elif found := re.fullmatch(r"/api/datasets/(\w+/\w+)(?:/revision/(\w+))?", path):
            self.send({"id": found[1], "sha": COMMITS[versions[found[2] or "main"]]})
        elif path.endswith("/repo/tree"):
            files = {name: content(versions[query["Revision"]], name) for name in SHARDS}
            listed = [
                {"Path": n, "Size": len(c), "Type": "blob", "Sha256": hashlib.sha256(c).hexdigest()}
                for n, c in files.items()
            ]
            self.send({"Code": 200, "Success": True, "Data": {"Files": listed}})
        else:
            self.send_file(versions[query["Revision"]], query["FilePath"])

    do_HEAD = do_GET

    def send_file(self, version, name):
        self.server.fetched.add(name)
        body = content(version, name)
        self.send(body, {"X-Repo-Commit": COMMITS[version], "ETag": hashlib.sha1(body).hexdigest()})

    def send(self, body, headers=None, status=200):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body if self.command == "GET" else b"")

    def log_message(self, *_):
        pass


@pytest.mark.parametrize("hub", ["huggingface", "modelscope"])
def test_a_sample_fetches_few_shards_of_one_revision(project, tmp_path_factory, hub):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hubs) as server:
        server.seen, server.fetched, server.latest = [], set(), "v2"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        url, caches = (
            f"http://127.0.0.1:{server.server_port}",
            str(tmp_path_factory.mktemp("caches")),
        )
        environment = os.environ | {"HOME": caches, "HF_HOME": caches, "HF_HUB_OFFLINE": "0"}
        environment |= {"HF_ENDPOINT": url, "MODELSCOPE_ENDPOINT": url}
        environment |= {"MODELSCOPE_DOWNLOAD_INTRA_CLOUD": "false"}
        environment |= {"HF_TOKEN": TOKEN, "MODELSCOPE_API_TOKEN": TOKEN}

        def build(category="gaming", **keys):
            source = {hub: "BAAI/IndustryCorpus2_{category}", "sample": 15} | keys
            project.recipe(sources=[source], categories=[category, "general"], exports=["raw_text"])
            return project.start("build", env=environment).wait(240)

        assert build(revision="v1") == 0 and len(server.fetched) == 2
        rows = project.rows("raw_text")
        assert len(rows) == 15 and {row["text"][:2] for row in rows} == {"v1"}
        assert {(row["source"], row["slug"], row["quality_bucket"]) for row in rows} == {
            (f"{hub}:BAAI/IndustryCorpus2_game", "gaming", "high")
        }
        assert any(TOKEN in each for each in server.seen)
        assert not any(
            TOKEN.encode() in path.read_bytes()
            for path in project.folder.rglob("*")
            if path.is_file()
        )
        assert build() == 0 and {row["text"][:2] for row in project.rows("raw_text")} == {"v2"}
        server.latest, server.seen = "v1", []
        assert build() == 0 and server.seen == [] and build("sports") == 1
        server.shutdown()
