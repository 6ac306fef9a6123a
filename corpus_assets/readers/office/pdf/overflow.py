"""Joins the parts of a paragraph that runs over into the next column or onto the next page."""

import re

from corpus_assets.readers.office.pdf.blocks import ENDS_SENTENCE, Block, Body
from corpus_assets.readers.office.pdf.direction import is_right_to_left
from corpus_assets.readers.office.pdf.lines import starts_item
from corpus_assets.readers.office.pdf.words import is_wide

CAPTION = re.compile(r"(?im)^(?:fig(?:ure|\.)?|table|plate|map|abb\.|[图表]) ?[A-Z]?\.?\d")


def join_columns(columns: list[list[Block]], body: Body) -> None:
    """The paragraph goes where it starts. Footnotes and figures may lie between its parts."""
    last, passed = None, 0
    for column in columns:
        main = [block for block in column if _is_main(block, body)]
        if not main:
            # A figure or a table across the page is a column of its own.
            last, passed = last if column and not passed else None, passed + 1
            continue
        if last and _continues(last, main[0], main[0] is column[0] and not passed):
            column.remove(main[0])
            last.lines += main[0].lines
            last.is_open, main[0] = main[0].is_open, last
        last, passed = main[-1], 0


def _is_main(block: Block, body: Body) -> bool:
    line = block.lines[0]
    is_prose = line.ems > 9 or len(block.lines) > 2 or bool(ENDS_SENTENCE.search(line.text))
    in_body = abs(line.size - body.size) < 0.11 * body.size and not CAPTION.match(line.text)
    return bool(block.level) or (block.kind == "text" and is_prose and in_body)


def _continues(block: Block, following: Block, at_top: bool) -> bool:
    last, line = block.lines[-1], following.lines[0]
    if not block.is_open or block.level or following.level:
        return False
    # A single line that is no sentence may be a header.
    is_prose = len(following.lines) > 1 or ENDS_SENTENCE.search(line.text)
    if ENDS_SENTENCE.search(last.text) or starts_item(line.text) or not is_prose:
        return False
    if is_right_to_left(line.text):
        indent = max(each.right for each in following.lines[:2]) - line.right
    else:
        indent = line.left - (following.lines[1].left if following.lines[1:] else following.margin)
    # In a script without capitals, only its place shows that a line starts no paragraph.
    start = line.text[0]
    caseless = bool(is_wide(start)) or (start.isalpha() and not start.isupper())
    return start.islower() or (at_top and caseless and abs(indent) < line.size)
