"""One recipe's browser: its addresses, and what every page has in common."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from urllib.parse import parse_qsl

from pydantic import ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from corpus_assets.browser import pages
from corpus_assets.browser.labels import Labels
from corpus_assets.browser.library import Latest, Library
from corpus_assets.browser.pages import NotFoundError, View
from corpus_assets.core.errors import CorpusError, in_words
from corpus_assets.report import rendering
from corpus_assets.store.files import DamagedFileError

STATIC = Path(__file__).parent / "static"
LONGEST_FORM = 2**14
Page = Callable[[View], Response]


class Site:
    def __init__(self, library: Callable[[], Library], labels: Path) -> None:
        self.library, self.labels = library, Labels(labels)

    def routes(self, base: str) -> list[Route]:
        def route(path: str, page: Page, method: str = "GET") -> Route:
            return Route(path, partial(self._answer, page, base), methods=[method])

        shared = rendering.pages().get_template("style.css").render()
        style = shared + (STATIC / "browser.css").read_text(encoding="utf-8")
        script = (STATIC / "browser.js").read_text(encoding="utf-8")
        return [
            route("/", pages.documents),
            route("/nth", pages.nth),
            route("/document/{key}", pages.document),
            route("/document/{key}/label", pages.label, "POST"),
            route("/tune", pages.tune),
            route("/report", pages.report),
            Route("/style.css", lambda _: Response(style, media_type="text/css")),
            Route("/browser.js", lambda _: Response(script, media_type="text/javascript")),
        ]

    async def _answer(self, page: Page, base: str, request: Request) -> Response:
        form = b""
        async for chunk in request.stream():
            if len(form := form + chunk) > LONGEST_FORM:
                return Response("The form is too long.", 413)
        given = [*request.query_params.items(), *parse_qsl(form.decode(errors="replace"))]
        values = {name: value.strip() for name, value in given if value.strip()}
        return await run_in_threadpool(self._page, page, base, values | request.path_params)

    def _page(self, page: Page, base: str, values: dict[str, str]) -> Response:
        try:
            try:
                return page(View(self.library(), self.labels, base, values))
            except DamagedFileError:
                # A new build and `corpus gc` may have taken the file away in the last moments.
                if isinstance(self.library, Latest):
                    self.library.forget()
                return page(View(self.library(), self.labels, base, values))
        except ValidationError as error:
            first = error.errors()[0]
            words, status = f"In this address, `{first['loc'][0]}`: {first['msg']}.", 400
        except (CorpusError, OSError) as error:
            words, status = in_words(error), 404 if isinstance(error, NotFoundError) else 400
        template = rendering.pages(__package__).get_template("error.html")
        return HTMLResponse(template.render(words=words, base=base), status)
