"""Joins the parts of a paragraph that runs over into the next column or onto the next page."""

import re
from itertools import pairwise

from corpus_assets.readers.office.pdf.blocks import ENDS_SENTENCE, Block, Body
from corpus_assets.readers.office.pdf.lines import starts_item
from corpus_assets.readers.office.pdf.words import is_wide

CAPTION = re.compile(r"(?im)^(?:fig(?:ure|\.)?|table|plate|map|abb\.|[图表]) ?[A-Z]?\.?\d")


def join_columns(columns: list[list[Block]], body: Body) -> None:
    """The paragraph goes where it starts. Footnotes and figures may lie between its parts."""
    for column, following in pairwise(columns):
        last = next((block for block in reversed(column) if _is_main(block, body)), None)
        first = next((block for block in following if _is_main(block, body)), None)
        if last and first and _continues(last, first, first is following[0]):
            following.remove(first)
            last.lines += first.lines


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
    margin = following.lines[1].left if following.lines[1:] else following.margin
    flush = abs(line.left - margin) < line.size
    return line.text[0].islower() or (at_top and flush and bool(is_wide(line.text)))
