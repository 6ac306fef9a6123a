"""The Internet Archive's search, metadata and download APIs, at a polite rate and with retries.

The archive's own client is not used: it is AGPL, patches `socket.connect` for the whole process,
and cannot be pointed at a test server.
"""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from time import monotonic, sleep
from typing import Any
from urllib.parse import quote

import requests
import tenacity

from corpus_assets.core.errors import CorpusError
from corpus_assets.readers import streams
from corpus_assets.sources.settings import InternetArchive

FIRST_BACKOFF = 2.0
LONGEST_WAIT = 300
TIMEOUT = 120
# Lending-only and withdrawn items answer with these.
NOT_AVAILABLE = (401, 403, 404, 410)

Reader = Callable[[requests.Response], Any]


class _PassingError(Exception):
    def __init__(self, cause: str, wait: float = 0) -> None:
        super().__init__(cause)
        self.wait = wait


class NotAvailableError(Exception):
    pass


def query_of(search: InternetArchive) -> str:
    def any_of(field: str, values: list[str]) -> str:
        quoted = ('"' + value.replace("\\", "\\\\").replace('"', '\\"') + '"' for value in values)
        return f"{field}:({' OR '.join(quoted)})"

    dates = f"date:[{search.from_year:04}-01-01 TO {search.to_year:04}-12-31]"
    parts = ["mediatype:texts", any_of("subject", search.subjects), dates]
    parts += [any_of("language", search.languages)] if search.languages else []
    parts += [any_of("collection", search.collections)] if search.collections else []
    return " AND ".join(parts)


class Client:
    def __init__(self, search: InternetArchive) -> None:
        self.search = search
        self._http = requests.Session()
        self._http.headers["User-Agent"] = "corpus-assets"
        self._next_turn = 0.0

    def close(self) -> None:
        self._http.close()

    def pages(self) -> Iterator[list[str]]:
        """The identifiers that the search finds."""
        # Without `count`: together with a cursor, it has the archive repeat a page.
        parameters = {"q": query_of(self.search), "fields": "identifier"}
        total, seen = None, set[str]()
        while True:
            page = self._json("/services/search/v1/scrape", parameters)
            total = page.get("total", 0) if total is None else total
            listed = dict.fromkeys(item["identifier"] for item in page["items"])
            yield (new := [identifier for identifier in listed if identifier not in seen])
            seen.update(new)
            if not (new and page.get("cursor")):
                break
            parameters["cursor"] = page["cursor"]
        if len(seen) < total or (page.get("cursor") and listed):
            raise CorpusError(
                f"The archive's search gave nothing new after {len(seen):,} of {total:,} items. "
                "Build again."
            )

    def item(self, identifier: str) -> dict[str, Any]:
        return self._json(f"/metadata/{quote(identifier, safe='')}")

    def download(self, identifier: str, name: str, md5: str | None) -> bytes:
        path = f"/download/{quote(identifier, safe='')}/{quote(name)}"
        return self._get(path, None, lambda reply: _content(reply, md5))

    def _json(self, path: str, parameters: dict[str, Any] | None = None) -> dict[str, Any]:
        return self._get(path, parameters, _answer)

    def _get(self, path: str, parameters: dict[str, Any] | None, read: Reader) -> Any:
        backoff = tenacity.wait_exponential(FIRST_BACKOFF, max=LONGEST_WAIT)
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(_PassingError),
            stop=tenacity.stop_after_attempt(self.search.retries + 1),
            wait=lambda state: max(backoff(state), state.outcome.exception().wait),  # type: ignore[union-attr]
            sleep=sleep,
            reraise=True,
        )
        try:
            return retrying(self._try, path, parameters, read)
        except _PassingError as error:
            raise UnansweredError(f"{self.search.url}{path}: {error}") from None

    def _try(self, path: str, parameters: dict[str, Any] | None, read: Reader) -> Any:
        sleep(max(0, self._next_turn - monotonic()))
        self._next_turn = monotonic() + 1 / self.search.requests_per_second
        try:
            address = self.search.url + path
            with self._http.get(address, params=parameters, timeout=TIMEOUT, stream=True) as reply:
                _require_success(reply)
                return read(reply)
        except requests.RequestException as error:
            raise _PassingError(type(error).__name__) from None


class UnansweredError(CorpusError):
    pass


def _require_success(reply: requests.Response) -> None:
    if reply.status_code in NOT_AVAILABLE:
        raise NotAvailableError(f"the archive answered {reply.status_code}")
    if reply.status_code != 200:
        wait = 0.0
        with suppress(ValueError):
            wait = min(float(reply.headers.get("Retry-After", 0)), LONGEST_WAIT)
        raise _PassingError(f"status {reply.status_code}", wait)


def _answer(reply: requests.Response) -> dict[str, Any]:
    answer = reply.json() or {}
    if answer.get("error"):
        raise _PassingError(str(answer["error"])[:200])
    return answer


def _content(reply: requests.Response, md5: str | None) -> bytes:
    content = bytearray()
    for chunk in reply.iter_content(2**20):
        content += chunk
        if len(content) > streams.LARGEST_DOCUMENT:
            raise NotAvailableError(streams.too_large().cause)
    if md5 not in (None, hashlib.md5(content).hexdigest()):
        raise _PassingError("the text does not match its MD5")
    return bytes(content)
