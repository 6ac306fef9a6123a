"""Parses HTML as a browser does. The parser has no limit on depth or size, unlike libxml2's."""

import re
from typing import Any

from resiliparse.parse.html import HTMLTree

from corpus_assets.readers.html.spacing import MARKS

# The parser's own types tell elements from text, and would need a cast at every step of a walk.
Node = Any

_XML = re.compile(r"<\?xml|xmlns(?::\w+)?=")
# XHTML may close any element in its opening tag. Read as HTML, <title/> would swallow the page.
_SELF_CLOSED = re.compile(
    r"<(title|script|style|textarea|iframe|a|span|div|p|pre|code|su[bp]|h[1-6]|table|t[dh]|li)"
    r"(\s[^<>]*)?/>"
)
_CDATA = re.compile(r"<!\[CDATA\[((?:[^\]<]|<(?!!\[CDATA\[)|\](?!\]>))*+)\]\]>")


def parsed(html: str) -> Node:
    """The <html> element of a document or a fragment."""
    for mark in MARKS:
        html = html.replace(mark, "")
    html = html.removeprefix("\ufeff")
    if _XML.search(html, 0, 1000):
        html = _SELF_CLOSED.sub(r"<\1\2></\1>", html)
    if html.startswith("<?xml"):
        html = _CDATA.sub(lambda data: data[1].replace("&", "&amp;").replace("<", "&lt;"), html)
    try:
        tree: Node = HTMLTree.parse(html)
    except UnicodeEncodeError:
        # JSON can hold half of a surrogate pair.
        tree = HTMLTree.parse(html.encode(errors="ignore").decode())
    return tree.document.document_element


def remove(root: Node, selector: str) -> None:
    for node in root.query_selector_all(selector):
        node.remove()


def replace_by_text(node: Node, text: str, tag: str = "span") -> None:
    element = node.owner_document.create_element(tag)
    element.text = text
    node.replace_with(element)
