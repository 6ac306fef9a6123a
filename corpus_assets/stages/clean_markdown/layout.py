"""Finds a text's pages, the short lines at their edges, and the comments between them."""

import re
from collections.abc import Callable
from typing import NamedTuple

from corpus_assets.text.standard_numbers import END_MARKER, LONGEST_LINE, PAGE_COMMENT, page_label

# Headers and page numbers are looked for in this many lines from a page's edge.
DEPTH = 3
_FOUND = re.compile(
    rf"[<{{](?:{END_MARKER}|{PAGE_COMMENT}"
    r"|(?P<picture>(?<=<)!--[ \t]{0,4}(?i:(?:start|end) of picture text)[ \t]{0,4}-->))"
)
_LINE = re.compile(rf"\s*+(\S[^\n]{{0,{LONGEST_LINE}}}+)")
_TABLE_OR_PICTURE = re.compile(r"<(?:/?t[rdha]|!--|img)", re.I)
_PASSED_OVER = re.compile(
    r"(?:```|~~~)[`~]*[A-Za-z]*|<!--[^<>]*-->|<span id=[^<>]*></span>|!\[\]\(\S*\)"
)


class Furniture(NamedTuple):
    start: int
    end: int
    kind: str


# Where a line starts, and its text without the white space around it.
Line = tuple[int, str]


class Page(NamedTuple):
    # The page's position in the document, counting blank pages and any that page comments skip.
    place: int
    comment: int | None
    start: int
    # The short lines at each edge, the outermost first.
    top: list[Line]
    bottom: list[Line]


def layout(text: str, in_code: Callable[[int, int], object]) -> tuple[list[Page], list[Furniture]]:
    """The pages that hold text, and the page and picture comments."""
    pages: list[Page] = []
    comments = []
    start = markers = turns = 0
    comment = None

    def close(end: int) -> None:
        nonlocal markers, turns, comment
        if not _LINE.match(text, start, end):
            return
        place = 1
        if pages:
            last = pages[-1]
            told = comment - last.comment if comment and last.comment else 0
            place = last.place + max(1, told, markers, turns)
        top, bottom = _top(text, start, end), _bottom(text, start, end)
        pages.append(Page(place, comment, start, top, bottom))
        markers, turns, comment = 0, 0, None

    # A listing may run over a page. But if all the comments are in code, they are its examples.
    found = [each for each in _FOUND.finditer(text) if text[each.start() - 1 : each.start()] != "`"]
    for match in [] if all(in_code(*each.span()) for each in found) else found:
        if match.lastgroup == "picture":
            comments.append(Furniture(*match.span(), "picture_comments"))
            continue
        close(match.start())
        start = match.end()
        if match["page"]:
            comments.append(Furniture(*match.span(), "page_comments"))
            comment = int(label) if (label := page_label(match)).isdecimal() else None
            turns += 1
        else:
            markers += 1
    close(len(text))
    return pages, comments


def _top(text: str, start: int, end: int) -> list[Line]:
    found: list[Line] = []
    while len(found) < DEPTH and (match := _LINE.match(text, start, end)):
        if len(raw := match[1]) > LONGEST_LINE or not _takes(found, match.start(1), raw.rstrip()):
            break
        start = match.end()
    return found


def _bottom(text: str, start: int, end: int) -> list[Line]:
    found: list[Line] = []
    while len(found) < DEPTH and end > start:
        at = text.rfind("\n", start, end) + 1 or start
        line = (raw := text[at:end]).strip()
        if line and (len(line) > LONGEST_LINE or not _takes(found, at + raw.index(line[0]), line)):
            break
        end = at - 1
    return found


def _takes(found: list[Line], start: int, line: str) -> bool:
    """Adds the line to `found`, unless it is a fence or a comment. Returns False, without adding
    it, for a sentence or part of a table or picture, since no furniture lies beyond those."""
    if line[-1] in "。；，：" or "|" in line:
        return False
    if line[0] in "`~<!" and _PASSED_OVER.fullmatch(line):
        return True
    if "<" in line and _TABLE_OR_PICTURE.search(line):
        return False
    found.append((start, line))
    return True
