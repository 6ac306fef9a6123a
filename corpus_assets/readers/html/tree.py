"""Parses HTML, and works around the places where libxml2 loses text that a browser shows."""

import codecs
import re
from typing import Any

from lxml import etree

from corpus_assets.readers.html.phrases import finder

# An element of lxml, which has no type annotations.
Node = Any

_CONTROLS = bytes(set(range(32)) - set(b"\t\n\r\f"))
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
# libxml2 puts what follows these outside the document.
_ENDS = ("</html", "</body", "</HTML", "</BODY", "</Html", "</Body")
_END = re.compile(rf"(?:{'|'.join(_ENDS)})\s*>".encode())
_trouble_in = finder(*_ENDS, "<![CDATA[")
# A script is matched so that it is passed over, since it may hold the source of a formula.
_CDATA = re.compile(
    rb"<(?i:script)\b[^<>]*(?<!/)>.*?(?:</(?i:script)|\Z)"
    rb"|<!\[CDATA\[((?:[^\]<]|<(?!!\[CDATA\[)|\](?!\]>))*+)\]\]>",
    re.DOTALL,
)
_BLOCKS = re.compile(rb"\s*<(?:p|div|h[1-6]|ul|table)[\s>]")
_OPENS_CODE = re.compile(rb"<(?:pre|code)\b[^<>]*>\s*$")
# A page that is nested too deeply has usually left its inline tags open. If it is still too deep
# without them, it is read with paragraph breaks in place of all the tags that can nest.
_FLATTENINGS = (
    (re.compile(rb"(?i)</?(?:font|span|b|i|u|em|strong|a|small|big)(?=[\s>])[^<>]*>"), b""),
    (re.compile(rb"(?i)</?(?:div|center|section|article)(?=[\s>])[^<>]*>"), b"<hr>"),
    (re.compile(rb"(?i)</?(?!(?:script|style|title|br)\b)[a-z][^<>]*>"), b"<hr>"),
)


def _escaped(data: re.Match[bytes]) -> bytes:
    if data[1] is None:
        return data[0]
    # A page that was filled from a feed has its paragraphs in one. A code sample stays as text.
    before = data.string[max(0, data.start() - 100) : data.start()]
    if _BLOCKS.match(data[1]) and not _OPENS_CODE.search(before):
        return data[1]
    return data[1].replace(b"&", b"&amp;").replace(b"<", b"&lt;")


def _parse(data: bytes) -> tuple[Node, bool]:
    """The tree, and whether the parser gave up before the end."""
    parser = etree.HTMLParser(
        encoding="utf-8", huge_tree=True, remove_comments=True, remove_pis=True, collect_ids=False
    )
    root = etree.fromstring(data, parser)
    # The log holds only the first hundred errors, so the depth of the last element is checked too.
    last, depth = root, 0
    while last is not None and (last := next(last.iterchildren(reversed=True), None)) is not None:
        depth += 1
    return root, depth > 2000 or bool(parser.error_log.filter_from_fatals())


def parsed(html: bytes) -> Node:
    """The <html> element of a document or a fragment."""
    data = html.removeprefix(codecs.BOM_UTF8).translate(None, _CONTROLS)
    if _trouble_in(data):
        data = _END.sub(b"", data)
        if b"<![CDATA[" in data:
            data = _CDATA.sub(_escaped, data)
    root, gave_up = _parse(data or b" ")
    for tags, replacement in _FLATTENINGS:
        if gave_up:
            data = tags.sub(replacement, data)
            root, gave_up = _parse(data)
    return etree.Element("html") if root is None else root


def text_of(node: Node) -> str:
    if not len(node):
        return node.text or ""
    return etree.tostring(node, method="text", encoding=str, with_tail=False)


def classes_of(node: Node) -> list[str]:
    return node.get("class", "").split()


def empty(node: Node) -> None:
    """Removes an element's content, and leaves the text that follows it."""
    node.clear(keep_tail=True)


def replace_by_text(node: Node, text: str, tag: str = "span") -> None:
    empty(node)
    node.tag, node.text = tag, _NOT_XML.sub(" ", text)
