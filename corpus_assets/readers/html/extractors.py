"""From a page's source to its main text as Markdown."""

import html as entities
import re

from corpus_assets.readers.html import Page, tags
from corpus_assets.readers.html.anchors import read_ids
from corpus_assets.readers.html.attributes import without_unread_attributes
from corpus_assets.readers.html.folds import unfold
from corpus_assets.readers.html.furniture import drop_furniture
from corpus_assets.readers.html.main_text import (
    heading_above,
    headline_of,
    lead_between,
    main_parts,
)
from corpus_assets.readers.html.markdown import markdown_of
from corpus_assets.readers.html.metadata import date_below, stated_in
from corpus_assets.readers.html.outline import Outline
from corpus_assets.readers.html.threads import says_it_is_a_thread

_DOCUMENT = re.compile(r"(?i)<(?:!doctype\s+html|html|head|body|title)[\s>]")
# Some pages leave all those out. Scripts or menus, and many links, tell them from fragments.
_MACHINERY = re.compile(r"(?i)<(?:script|nav|form)[\s>]")
_LINK = re.compile(r"(?i)<a\s")
_BLOCK_TAG = re.compile(r"(?i)<(?:p|div|br|hr|li|h[1-6]|table|tr|pre|dd|blockquote)[\s/>]")
# A text such as "if a<b" or "List<String>" has no closing tag, and is not HTML.
_INLINE_TAG = re.compile(r"(?i)</[a-z][\w:-]*>|<(?:img|a)\s+\w+=")
_IN_CDATA = re.compile(r"\s*<!\[CDATA\[((?:[^\]]++|\](?!\]>))*+)\]\]>\s*")
_ENTITY = re.compile(r"&#?\w{1,30};")


def _is_a_page(html: str) -> bool:
    if found := _DOCUMENT.search(html):
        # A drawing in a fragment can have a <title> too.
        return found[0] != "<title>" or "<svg" not in html[: found.start()]
    return _MACHINERY.search(html) is not None and len(_LINK.findall(html)) >= 10


def _whole(fragment: str) -> str:
    # Feeds wrap a whole fragment in this.
    if wrapped := _IN_CDATA.fullmatch(fragment):
        fragment = wrapped[1]
    if _BLOCK_TAG.search(fragment):
        return markdown_of(fragment)
    # With no tag to end a line, the line ends are the author's own.
    if _INLINE_TAG.search(fragment):
        return markdown_of(re.sub(r"(<[^<>]*>)|\n", lambda found: found[1] or "<br>", fragment))
    return _ENTITY.sub(lambda entity: entities.unescape(entity[0]), fragment).strip()


def page_of(html: str, url: str | None, careful: bool) -> Page:
    if not _is_a_page(html):
        return Page(_whole(html), None, None, None)
    page = Outline(html.encode(errors="ignore"))
    stated = stated_in(page, url)
    read_ids(page)
    unfold(page)
    drop_furniture(page)
    if careful:
        # Trafilatura is slow to import, and `fast` does not need it.
        from corpus_assets.readers.html.second_opinion import weigh_by_trafilatura

        weigh_by_trafilatura(page)
    headline = headline_of(page, stated.title or "")
    is_thread = stated.is_thread or says_it_is_a_thread(page, url or stated.url)
    parts = main_parts(page, is_thread, stated.is_article)
    if headline is None:
        headline = heading_above(page, parts[0])
    date, heading = stated.date, b""
    if headline is not None:
        date = date or date_below(page, headline)
        if page.after[headline] <= parts[0]:
            parts = [*lead_between(page, headline, parts[0]), *parts]
            heading = page.html_of(headline)
            if not page.kind[headline] & tags.HEADING:
                heading = b"<h1>%b</h1>" % page.text_of(headline)
    pieces = [heading, *map(page.html_of, parts)]
    source = b"".join(b"<div>%b</div>" % piece for piece in pieces)
    text = markdown_of(without_unread_attributes(source))
    # A page that a script fills in may still carry its article for search engines.
    if len(text) < 300 and len(stated.body) > 2 * len(text):
        text = _whole(stated.body)
    return Page(text, stated.title, date, stated.url)
