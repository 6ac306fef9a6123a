"""What a converter leaves in the text: links to pictures, anchors, dot leaders and empty fences."""

import re
from bisect import bisect_left
from collections.abc import Iterator

from corpus_assets.stages.clean_markdown.layout import Furniture
from corpus_assets.text.protected import fences

_PICTURE = re.compile(
    r"""!\[(?<!\[!\[)([^\[\]\n]{0,500}+)\]\((?=[^\n)]{0,500}[./(])"""
    r"""(?:(?:[^()\s|]|\([^()\s|]*+\))++|<[^<>\n|]*+>)(?: "[^"\n|]*+")?\)"""
)
_TAG = re.compile(r"""<(?:img [^<>\n|]{0,2000}+>|span id="page-[\d-]++"></span>)""")
_ALT = re.compile(r""" alt=["']([^"']*+)""")
_NO_CAPTION = re.compile(
    r"\W*(?:image|img|alt(?: text)?|图片|\S+\.(?:png|jpe?g|gif))?[\W\d]*", re.I
)
# Four dots may be an ellipsis, unless a page's number follows and ends the entry.
_LEADER = re.compile(r"[.·…⋯．](?:[ .·…⋯．]*[.·…⋯．])")
_DOTS = re.compile(r"\.(?: ?\.){3}|·(?: ?·)|[…⋯．]{2}")
_PAGE = re.compile(
    r" *+[(（]?(?:\d{1,4}(?:-\d{1,3})?|[IVXivxⅠ-Ⅻ]{1,5})[)）]?[ \r]*+(?:[\n|]|<br|\Z)"
)
LONG_LEADER = 16


def pictures_and_anchors(text: str) -> Iterator[Furniture]:
    """A picture's caption stays."""
    for link in _PICTURE.finditer(text):
        yield from _around(link, link.span(1))
    for tag in _TAG.finditer(text):
        if tag[0].startswith("<span"):
            yield Furniture(*tag.span(), "anchors")
        else:
            alt = _ALT.search(text, *tag.span())
            yield from _around(tag, alt.span(1) if alt else (0, 0))


def _around(link: re.Match[str], caption: tuple[int, int]) -> Iterator[Furniture]:
    if _NO_CAPTION.fullmatch(link.string, *caption):
        yield Furniture(*link.span(), "picture_links")
    else:
        yield Furniture(link.start(), caption[0], "picture_links")
        yield Furniture(caption[1], link.end(), "picture_links")


def dot_leaders(text: str) -> Iterator[Furniture]:
    at = 0
    while dots := _DOTS.search(text, at):
        start, at = _LEADER.match(text, dots.start()).span()  # type: ignore[union-attr]
        count = len(text[start:at].replace(" ", ""))
        is_entry = count > 1 and _PAGE.match(text, at)
        if text[start - 1 : start] not in ("", "\n") and (is_entry or count >= LONG_LEADER):
            yield Furniture(start, at, "dot_leaders")


def empty_fences(text: str, furniture: list[Furniture], paged: bool) -> Iterator[Furniture]:
    """Fences around nothing but furniture, and on OCR's pages those with no partner."""
    for opening, closing in fences(text):
        if closing is None:
            if paged and text[opening[0]] == "`":
                yield Furniture(*opening, "empty_fences")
            continue
        start, end = opening[1], closing[0]
        inside = furniture[bisect_left(furniture, (start,)) : bisect_left(furniture, (end,))]
        starts = [start, *(each.end for each in inside)]
        ends = [*(each.start for each in inside), end]
        if not any(text[first:last].strip() for first, last in zip(starts, ends, strict=True)):
            yield Furniture(*opening, "empty_fences")
            yield Furniture(*closing, "empty_fences")
