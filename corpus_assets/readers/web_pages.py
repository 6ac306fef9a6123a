"""Makes a record of one web page. A guarded process does the work, so imports here are light."""

import logging
import re
import zlib
from typing import Any, Literal

from corpus_assets.core.reader import Problem, unreadable
from corpus_assets.engine.guard import FailedError, TooSlowError, guarded

Extractor = Literal["careful", "fast", "whole"]
# In CPU time. A usual page takes a few hundredths of a second.
SECONDS = 20
LARGEST_PAGE = 16 * 2**20
TOO_LARGE = Problem("too_large", f"the page is over {LARGEST_PAGE // 2**20} MiB")
GZIP = b"\x1f\x8b\x08"
SIGNATURES = {
    "a PDF": rb"\s*%PDF-\d",
    "a picture": rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP",
    "a zip archive or an office file": rb"PK\x03\x04|\xd0\xcf\x11\xe0",
    "a compressed file": rb"\x1f\x8b\x08|\x28\xb5\x2f\xfd|\xfd7zXZ|BZh\d1AY",
}
SAMPLE = b"<html><a href=x>A link</a><p>A paragraph."


def page_record(
    page: bytes | str,
    extractor: Extractor,
    encoding: str = "utf-8",
    content_type: str | None = None,
    url: str | None = None,
) -> dict[str, Any] | Problem:
    """`text`, `title`, `date` and `url`. `encoding` is for a page that declares none."""
    if len(page) > LARGEST_PAGE:
        return TOO_LARGE
    try:
        given = page, extractor, encoding, content_type, url
        return guarded(
            _extracted, *given, seconds=SECONDS, warm_up=(SAMPLE, extractor, "utf-8", None, None)
        )
    except TooSlowError:
        other = ". `extractor: fast` may read it" if extractor == "careful" else ""
        return Problem("too_slow", f"the page took over {SECONDS} CPU-seconds{other}")
    except FailedError as error:
        return unreadable(f"the page cannot be parsed: {error}")


def _html_of(page: bytes, content_type: str | None, encoding: str) -> str | Problem:
    from corpus_assets.readers.html.charset import decoded

    # Servers and download tools lose the header that says so.
    if page.startswith(GZIP):
        try:
            page = zlib.decompressobj(31).decompress(page, LARGEST_PAGE + 1)
        except zlib.error:
            return unreadable("the page is packed with gzip, and is damaged")
        if len(page) > LARGEST_PAGE:
            return TOO_LARGE
    return other_type(page) or decoded(page, content_type, encoding)


def other_type(body: bytes) -> Problem | None:
    """Says what a file is that only claims to be a page or a text."""
    for kind, signature in SIGNATURES.items():
        if re.match(signature, body[:1024], re.DOTALL):
            return Problem("not_a_page", f"it is {kind}")
    return None


def _extracted(
    page: bytes | str,
    extractor: Extractor,
    encoding: str,
    content_type: str | None,
    url: str | None,
) -> dict[str, Any] | Problem:
    from corpus_assets.readers.html import extract
    from corpus_assets.readers.html.markdown import markdown_of

    logging.disable()  # the ledger says what became of the page
    html = page if isinstance(page, str) else _html_of(page, content_type, encoding)
    if isinstance(html, Problem):
        return html
    if not html.strip():
        return Problem("no_main_text", "the page is empty")
    found = extract(html, url, "careful" if extractor == "careful" else "fast")
    if extractor == "whole":
        found = found._replace(text=markdown_of(html))
    fields = {"title": found.title, "date": found.date, "url": url or found.url}
    if not found.text.strip():
        return Problem("no_main_text", "the page has no text but for menus and scripts", fields)
    return {"text": found.text, **fields}
