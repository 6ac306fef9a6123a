"""Serves one or more browsers on loopback."""

import socket
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import uvicorn
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware
from starlette.routing import Mount

from corpus_assets.browser.guard import guard
from corpus_assets.browser.result import ResultSite
from corpus_assets.browser.site import Site
from corpus_assets.core.errors import CorpusError

HOST = "127.0.0.1"


@contextmanager
def serving(sites: Mapping[str, Site | ResultSite], port: int = 0) -> Iterator[str]:
    """Yields the server's address. Each site is under its path, such as `/cars` or none."""
    try:
        listening = socket.create_server((HOST, port))
    except (OSError, OverflowError):
        raise CorpusError(f"Port {port} is not free. Choose another with --port.") from None
    app = Starlette(
        routes=[Mount(path, routes=site.routes(path)) for path, site in sites.items()],
        middleware=[Middleware(BaseHTTPMiddleware, dispatch=guard)],
    )
    # Without a log of requests, whose addresses hold what was searched for.
    settings = uvicorn.Config(app, log_level="error", lifespan="off", proxy_headers=False)
    server = uvicorn.Server(settings)
    thread = threading.Thread(target=server.run, args=[[listening]], daemon=True)
    thread.start()
    try:
        yield f"http://{HOST}:{listening.getsockname()[1]}"
    finally:
        server.should_exit = True
        thread.join(2)
        listening.close()
