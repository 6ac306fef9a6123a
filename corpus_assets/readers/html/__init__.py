"""Takes the main text out of a web page, as Markdown."""

from typing import Literal, NamedTuple


class Page(NamedTuple):
    # Empty if the page has no main text.
    text: str
    title: str | None
    # The day of publication as YYYY-MM-DD, if the page states it.
    date: str | None
    # The address that the page gives as its own.
    url: str | None


def extract(html: str, url: str | None, extractor: Literal["careful", "fast"]) -> Page:
    """`url` is where the page was found. A fragment of HTML or a plain text is kept whole."""
    # This loads numba and lxml, which a recipe without web pages does not need.
    from corpus_assets.readers.html.extractors import page_of

    return page_of(html, url, careful=extractor == "careful")
