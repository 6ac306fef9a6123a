"""Tells an id that is only the target of links from one that names a part of the layout.

Tools make such ids from the text: `cookies` for a section of that name, or `auth.login` for a
function. Their words say what the text is about, and not that it is a notice or a menu.
"""

import re

from corpus_assets.readers.html import names, scan, tags
from corpus_assets.readers.html.outline import Outline, places

_WORD = re.compile(rb"[a-z]+")
_PIECES = tuple(map(tags.code_of, ("figure", "section", "details", "span")))


def _heading_of(page: Outline, element: int) -> int | None:
    """The heading that the element begins with."""
    starts = page.columns[scan.TEXT_START]
    for inner in range(element + 1, min(page.after[element], element + 8)):
        if page.kind[inner] & tags.HEADING:
            return inner if starts[inner] <= starts[element] + 1 else None
    return None


def _is_named_after_its_heading(page: Outline, element: int) -> bool:
    if (heading := _heading_of(page, element)) is None:
        return False
    words = b"".join(_WORD.findall(page.id_of(element)))
    return bool(words) and words in b"".join(_WORD.findall(page.text_of(heading)[:300].lower()))


def _is_a_section(page: Outline, element: int) -> bool:
    """A blog's "Comments" are also named after their heading, but the parts around them are not."""
    if not _is_named_after_its_heading(page, element):
        return False
    if b"headerlink" in page.html_of(_heading_of(page, element) or 0):
        return True
    parent = page.parent[element]
    around = places((page.parent == parent) & (page.tag == page.tag[element]))[:20]
    return any(
        other != element and _is_named_after_its_heading(page, other)
        for other in [parent, *around.tolist()]
    )


def read_ids(page: Outline) -> None:
    """Gives an element the role that its id says, unless the id is an anchor."""
    by_id = page.role_by_id
    named = by_id > page.role
    doubted = named & (by_id >= names.BUTTON) & (by_id <= names.NOTICE)
    named &= ~(doubted & (page.has_tag("dt") | page.has_tag("dd")))
    in_text = page.in_text | page.is_under(page.role == names.ARTICLE)
    for element in places(doubted & named & (page.size > 0)).tolist():
        is_prose = page.prose[element] > page.size[element] * 0.4
        if _is_a_section(page, element):
            named[element] = False
        elif in_text[element] and by_id[element] != names.COMMENTS:
            is_piece = page.kind[element] & (tags.PROSE | tags.TABLE | tags.ROW | tags.CELL)
            is_piece = is_piece or page.tag[element] in _PIECES
            named[element] = not (is_prose and (is_piece or _heading_of(page, element)))
    page.role[named] = by_id[named]
