"""Serves a comparison's page, where a corpus would have its browser."""

from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route

from corpus_assets.report.comparison import PAGE
from corpus_assets.store.paths import AnyPath, read_whole


class ResultSite:
    def __init__(self, output: AnyPath) -> None:
        self._page = output / "export" / PAGE

    def routes(self, base: str) -> list[Route]:
        return [Route(path, self._answer) for path in ("/", "/report")]

    def _answer(self, _: Request) -> Response:
        try:
            return HTMLResponse(read_whole(self._page))
        except FileNotFoundError:
            return PlainTextResponse("This comparison has no result yet.", 404)
