"""Turns the few styles that change what a text says into tags: raised, struck out, or in lines."""

import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress

from lxml import etree

from corpus_assets.readers.html.phrases import finder
from corpus_assets.readers.html.tree import Node, classes_of

# These two tags are our own. The first keeps line ends, and the second keeps spaces too.
LINES, LINES_AND_SPACES = "x-lines", "x-lines-and-spaces"
_TAGS = {
    "vertical-align": {"super": "sup", "sub": "sub"},
    "font-variant-position": {"super": "sup", "sub": "sub"},
    "text-decoration": {"line-through": "del"},
    "text-decoration-line": {"line-through": "del"},
    "white-space": {
        **dict.fromkeys(("pre", "pre-wrap", "break-spaces"), LINES_AND_SPACES),
        "pre-line": LINES,
    },
}
_DECLARATION = re.compile(rf"(?<![\w-])({'|'.join(_TAGS)})\s*:\s*([\w.%-]+)")
_LENGTH = re.compile(r"(-?)[\d.]*[1-9][\d.]*(?:%|[a-z]+)")
_SMALLER = re.compile(r"font-size\s*:\s*(?:0?\.\d+r?em|\d\d(?:\.\d+)?%|(?:x+-)?small)")
_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)", re.S)
_SELECTOR = re.compile(r"\s*(\w*)\.([\w-]+)\s*")
_styles_in = finder(
    *("-space:pre", "-space: pre", "-space:break", "-space: break"),
    *("-through", "-align:su", "-align: su"),
)
# Documents that were converted to HTML say it again around or inside the tag.
_SAID_BY = {
    "sup": ("sup",),
    "sub": ("sub",),
    "del": ("del", "s", "strike"),
    LINES: ("pre", "code"),
    LINES_AND_SPACES: ("pre", "code"),
}
_INLINE = {"span", "a", "small", "i", "em", "b", "strong", "font"}

# The declarations for each tag and class. An empty tag stands for any.
Sheet = dict[tuple[str, str], str]


def sheet_of(texts: Iterable[str]) -> Sheet:
    """Reads the rules of style sheets whose selector is one class, as `.a` or `span.a` is."""
    sheet: Sheet = defaultdict(str)
    for text in texts:
        for rule in _COMMENT.sub("", text).split("}"):
            selectors, _, style = rule.rpartition("{")
            if _DECLARATION.search(style := style.lower()):
                for selector in selectors.rpartition(";")[2].split(","):
                    if found := _SELECTOR.fullmatch(selector):
                        sheet[found[1].lower(), found[2]] += f"{style};"
    return sheet


def _tags_for(style: str) -> list[str]:
    tags = {}
    for name, value in _DECLARATION.findall(style):
        tags[name] = _TAGS[name].get(value)
        # Large initials are moved by a length too, so the text has to be small as well.
        if name == "vertical-align" and (moved := _LENGTH.fullmatch(value)):
            tags[name] = ("sub" if moved[1] else "sup") if _SMALLER.search(style) else None
    return [tag for tag in tags.values() if tag]


def _wrap_content(node: Node, tag: str) -> None:
    if tag in ("sup", "sub") and node.tag not in _INLINE:
        return
    same = _SAID_BY[tag]
    if node.tag in same or next(node.iterancestors(*same), None) is not None:
        return
    if len(node) == 1 and node[0].tag in same:
        return
    wrapper = etree.Element(tag)
    wrapper.extend(node)
    node.append(wrapper)
    # lxml refuses to write a few characters that it can read, so such a text stays plain.
    with suppress(ValueError):
        wrapper.text, node.text = node.text, None


def apply_styles(root: Node, html: bytes, sheet: Sheet | None) -> None:
    """`html` is the tree's source. Searching it is much faster than searching the tree."""
    if not sheet and not _styles_in(html):
        return
    for node in root.xpath("//*[@style or @class]" if sheet else "//*[@style]"):
        rules = ""
        if sheet:
            keys = [(tag, name) for tag in ("", node.tag) for name in classes_of(node)]
            rules = "".join(sheet.get(key, "") for key in keys)
        for tag in _tags_for(rules + node.get("style", "").lower()):
            _wrap_content(node, tag)
