"""Serves the recipes' reports on loopback, since a page on http may not link to a file."""

import threading
from collections.abc import Mapping
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from corpus_assets.store.paths import AnyPath


def serve_reports(host: str, reports: Mapping[str, AnyPath]) -> ThreadingHTTPServer:
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            path = reports.get(self.path.removeprefix("/"))
            # Any other Host means that a website has pointed its name here (DNS rebinding).
            if self.headers["Host"] != f"{host}:{server.server_port}" or path is None:
                self.send_error(404)
            elif not path.exists():
                self.send_error(404, "No report yet. Materialize it, or run `corpus report`")
            else:
                self.send_response(200)
                self.send_header("Content-Type", "text/html; charset=utf-8")
                self.end_headers()
                self.wfile.write(path.read_bytes())

        def log_message(self, format: str, *args: object) -> None:
            pass

    server = ThreadingHTTPServer((host, 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server
