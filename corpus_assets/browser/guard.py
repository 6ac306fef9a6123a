"""The browser has no login, so it answers only this machine's user, and only its own pages."""

from collections.abc import Awaitable, Callable

from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response

# Any port, since a tunnel may lead here from another.
HOSTS = ("127.0.0.1", "localhost", "[::1]")
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self' 'unsafe-inline'; script-src 'self'; img-src data:; "
        "connect-src 'self'; form-action 'self'; frame-ancestors 'none'; base-uri 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


async def guard(request: Request, answer: Callable[[Request], Awaitable[Response]]) -> Response:
    if not _is_own(request):
        return PlainTextResponse("This server answers only its own pages, on loopback.", 403)
    response = await answer(request)
    response.headers.update(HEADERS)
    return response


def _is_own(request: Request) -> bool:
    headers = request.headers
    host = headers.get("host", "").lower()
    name, _, port = host.rpartition(":")
    # Any other name means that a website has pointed it at this machine (DNS rebinding).
    if (name if port.isdecimal() else host) not in HOSTS:
        return False
    if headers.get("origin", f"http://{host}") != f"http://{host}":
        return False
    # A link may lead here from anywhere. The page that has it cannot read the answer.
    is_link = request.method == "GET" and headers.get("sec-fetch-dest") == "document"
    return is_link or headers.get("sec-fetch-site", "none") in ("same-origin", "none")
