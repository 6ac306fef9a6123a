"""Finds the elements and the text of a page in one pass over its bytes.

Building a tree of the whole page and walking it in Python takes ten times as long. The scanner
only has to say where the main text lies. A real parser then reads that part.
"""

import numpy as np

from corpus_assets.readers.html import tags
from corpus_assets.readers.html.markup import (
    end_of_cdata,
    end_of_comment,
    end_of_raw_text,
    is_letter,
    read_attributes,
    read_name,
    read_text,
    step,
)

# The columns of the table of elements. Its rows are in the order of the page, so the elements
# inside row `i` are the rows from `i + 1` up to its AFTER. Row 0 is the whole page.
(
    TAG,
    KIND,
    PARENT,
    AFTER,
    START,  # Where the opening tag starts in the page.
    INNER_START,
    INNER_END,
    TEXT_START,  # Where its text starts in the text of the page.
    TEXT_END,
    NAMES_START,
    ID_START,  # Where the words of its id start, after its other names.
    WITHIN,  # The kinds of the element and of all that are around it.
    BLOCK,  # The nearest block, which may be the element itself.
    OWN,  # The bytes of text that are in no element further in.
    CLAUSES,  # Whether a clause or a sentence ends in that text.
) = range(15)
_LESS, _GREATER, _SLASH, _BANG, _QUESTION = b"<>/!?"
# A closing tag is matched against this many open elements, so that a page costs linear time.
_REACH = 200
_TABLE_PARTS = tags.CELL | tags.ROW | tags.TABLE


@step
def _rank(kind: int) -> int:
    """A tag cannot end an element outside an open one of a higher rank."""
    if kind & _TABLE_PARTS:
        return 4 if kind & tags.TABLE else 3 if kind & tags.ROW else 2
    return 1 if kind & (tags.BLOCK | tags.LINK | tags.SILENT) and not kind & tags.P else 0


@step
def _ended_by(rows: np.ndarray, top: int, code: int, kind: int, closing: bool) -> int:
    """The outermost open element that this tag ends, or 0."""
    rank, ended = _rank(kind), 0
    for _ in range(_REACH):
        other = rows[top, KIND]
        if top == 0 or (_rank(other) > rank and not other & tags.LINK):
            break
        if closing:
            if rows[top, TAG] == code or kind & other & (tags.HEADING | tags.CELL):
                return top
        elif kind & other & (tags.ITEM | tags.CELL | tags.ROW | tags.LINK | tags.P):
            return top
        elif other & tags.P and kind & tags.BLOCK:
            ended = top
        elif other & tags.BLOCK and not kind & (tags.CELL | tags.ROW):
            break
        top = rows[top, PARENT]
    return ended


@step
def _end(rows: np.ndarray, top: int, ended: int, count: int, at: int, text_size: int) -> int:
    """Ends the open elements from `top` out to `ended`, and gives the one that is then open."""
    while top >= ended:
        rows[top, AFTER], rows[top, INNER_END], rows[top, TEXT_END] = count, at, text_size
        top = rows[top, PARENT]
    return top


@step
def _fill(
    data: np.ndarray, rows: np.ndarray, text: np.ndarray, names: np.ndarray
) -> tuple[int, int, int]:
    """Gives how much of `rows`, `text` and `names` it has filled."""
    # Numba would compile each helper once more for a literal zero.
    at = top = text_size = names_size = cdata_end = whole_page = int(np.intp(0))
    count = whole_page + 1
    while at < len(data):
        is_tag = data[at] == _LESS and cdata_end <= at < len(data) - 1
        follower = data[at + 1] if is_tag else 0
        closing = follower == _SLASH
        if follower in (_BANG, _QUESTION):
            cdata_end = end_of_cdata(data, at)
            at = at + len("<![CDATA[") if cdata_end else end_of_comment(data, at)
            continue
        if not closing and not is_letter(follower):
            at, size, clause = read_text(data, at, text, text_size)
            if not rows[top, WITHIN] & tags.SILENT:
                # A space between two tags is not text.
                if size > text_size + 1 or (size > text_size and text[text_size] != 32):
                    rows[top, OWN] += size - text_size
                rows[top, CLAUSES] |= clause
                text_size = size
            continue
        start = at
        code, at = read_name(data, at + 1 + closing)
        if at < len(data) and data[at] == _GREATER:
            at, id_start, size, links = at + 1, names_size, names_size, False
        else:
            at, id_start, size, links = read_attributes(data, at, names, names_size)
        place = code % tags.SLOTS
        kind = tags.KINDS[place] if tags.CODES[place] == code else 0
        self_closed = data[at - 2] == _SLASH and not closing and not kind & (tags.META | tags.LINK)
        if self_closed or kind & (tags.VOID | tags.IGNORED):
            continue
        if closing or kind & (tags.BLOCK | tags.LINK):
            ended = _ended_by(rows, top, code, kind, closing)
            if ended > 0:
                top = _end(rows, top, ended, count, start, text_size)
        if closing:
            continue
        row = rows[count]
        row[OWN] = row[CLAUSES] = 0
        row[TAG], row[KIND], row[PARENT], row[START], row[INNER_START] = code, kind, top, start, at
        row[TEXT_START], row[NAMES_START] = text_size, names_size
        row[WITHIN] = rows[top, WITHIN] | (kind if links else kind & ~tags.LINK)
        row[BLOCK] = count if kind & tags.BLOCK else rows[top, BLOCK]
        # A highlighter's classes, such as "comment", and a heading's id say nothing of the page.
        if not row[WITHIN] & (tags.CODE | tags.SILENT) and not kind & tags.HEADING:
            names_size = size
        row[ID_START] = min(id_start, names_size)
        top, count = count, count + 1
        if kind & tags.RAW:
            at = end_of_raw_text(data, at, code)
        elif kind & tags.META:
            top = _end(rows, top, top, count, at, text_size)
    _end(rows, top, whole_page, count, len(data), text_size)
    return count, text_size, names_size


def scan(source: bytes) -> tuple[np.ndarray, bytes, bytes]:
    """The columns of the elements, the text, and the words of the elements' names."""
    data = np.frombuffer(source, np.uint8)
    rows = np.empty((np.count_nonzero(data == _LESS) + 1, CLAUSES + 1), np.int64, order="F")
    rows[0] = 0
    rows[0, PARENT], rows[0, KIND] = -1, tags.BLOCK
    text, names = np.empty(len(data), np.uint8), np.empty(2 * len(data) + 16, np.uint8)
    count, text_size, names_size = _fill(data, rows, text, names)
    return rows[:count].T, text[:text_size].tobytes(), names[:names_size].tobytes() + b"|"
