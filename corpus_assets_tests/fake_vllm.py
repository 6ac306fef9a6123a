"""A loopback server with the parts of vLLM's API that the judge uses, errors included.

Run as a script, it takes the arguments of `vllm serve` and notes them in `started.jsonl`.
"""

import argparse
import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

MODEL = "Qwen/Qwen3-4B-Instruct-2507"


def verdict(keep=True, quality="high", tags=(), reason="Clear prose."):
    content = {"keep": keep, "quality": quality, "content_type": "news", "reason": reason}
    return completion(json.dumps(content | {"issue_tags": list(tags)}))


def completion(content, finish_reason="stop"):
    message = {"role": "assistant", "content": content}
    choice = {"index": 0, "message": message, "finish_reason": finish_reason}
    return 200, {"choices": [choice], "usage": {"prompt_tokens": 450, "completion_tokens": 40}}


def error(status, message, param=None):
    return status, {"error": {"message": message, "type": "Error", "param": param, "code": status}}


def by_keyword(document):
    if "SALE" in document:
        return verdict(False, "low", ["ad"], "It sells something.")
    return verdict(quality="medium" if "plain" in document else "high")


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.awake.wait(30)
        self.send(200 if self.path == "/health" else 404, None)

    def do_POST(self):
        server = self.server
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server.awake.wait(30)
        if server.key and self.headers["Authorization"] != f"Bearer {server.key}":
            return self.send(401, {"error": "Unauthorized"})
        if urlsplit(self.path).path != "/v1/chat/completions":
            return self.send(404, {"detail": "Not Found"})
        if request["model"] != server.model:
            return self.send(
                *error(404, f"The model `{request['model']}` does not exist.", "model")
            )
        server.requests.append(request)
        if refusal := server.refuse(request):
            return self.send(*refusal)
        if server.needs_schema and request.get("response_format", {}).get("type") != "json_schema":
            return self.send(*completion("This looks like a fine text to me."))
        self.send(*server.answer(request["messages"][-1]["content"]))

    def send(self, status, body, retry_after=None):
        content = b"" if body is None else json.dumps(body).encode()
        self.send_response(status)
        if retry_after:
            self.send_header("Retry-After", retry_after)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


class FakeVllm(ThreadingHTTPServer):
    request_queue_size = 1024

    def __init__(self, port=0, model=MODEL):
        super().__init__(("127.0.0.1", port), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.model, self.answer, self.key, self.requests = model, by_keyword, None, []
        self.refuse, self.needs_schema = lambda _: None, True
        self.awake = threading.Event()
        self.awake.set()

    def stage(self, **settings):
        return {"judge": {"backend": "vllm", "url": self.url} | settings}

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.awake.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        pass  # clients hang up


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    for name in ("serve", "model"):
        parser.add_argument(name)
    parser.add_argument("--port", type=int)
    parser.add_argument("--never-answer", action="store_true")
    given, _ = parser.parse_known_args()
    # vLLM's engine is a process of its own.
    engine = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(120)"])
    with open("started.jsonl", "a") as started:  # noqa: PTH123
        print(
            json.dumps({"arguments": sys.argv[1:], "pids": [os.getpid(), engine.pid]}), file=started
        )
    fake = FakeVllm(given.port, given.model)
    if given.never_answer:
        fake.answer = lambda _: threading.Event().wait(120)
    fake.serve_forever()
