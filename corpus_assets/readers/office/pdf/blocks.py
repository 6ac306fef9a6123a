"""Groups a column's lines into paragraphs, tables and listings."""

import re
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, NamedTuple

from corpus_assets.readers.office.pdf.direction import is_right_to_left
from corpus_assets.readers.office.pdf.lines import lines_of, starts_item
from corpus_assets.readers.office.pdf.spans import Span, rows_of
from corpus_assets.readers.office.pdf.words import WIDE

ENDS_SENTENCE = re.compile(r"[.!?:。！？：；؟।][\"'”’)）]*$")
_STOP_WITHIN = re.compile(r"[。！？।؟]|[^\W\d]{3}[.!?] ")
# A letter, or a vowel sign of an Indian script or of Thai.
_ENDS_IN_WORD = re.compile(r"[^\W\d]|[\u0900-\u0963\u0980-\u0eff]")
_FIRST_WORD = re.compile(rf"[^\s{WIDE}]{{1,20}}")
_CONTENTS = re.compile(r"(?:[.·…] ?){4}\s*\w{1,4}$")


class Body(NamedTuple):
    """How the document's ordinary text is set."""

    size: float
    # The usual distance between baselines, in ems.
    leading: float
    font: str
    bold: bool
    fixed: bool


@dataclass
class Block:
    kind: Literal["text", "table", "code"]
    lines: list[Span]
    # The left edge of its column.
    margin: float
    # Whether its last line is full, so that it may go on in the next column.
    is_open: bool = False
    # As a heading. Other blocks have 0.
    level: int = 0


def blocks_of(column: list[Span], body: Body, from_ocr: bool, shortest: float) -> list[Block]:
    """`shortest` is the least width in points of a line that can be full."""
    lines = lines_of(rows_of(column))
    margin = min(line.left for line in lines)
    rights = sorted(line.right for line in lines)
    right = max(rights[-1 - len(rights) // 8], _justified_to(lines) or margin + shortest)
    blocks: list[Block] = []
    for at, line in enumerate(lines):
        if blocks and _belongs(blocks[-1], line, body, from_ocr):
            blocks[-1].lines.append(line)
        elif line.is_table:
            blocks.append(Block("table", [line], margin))
        else:
            blocks.append(
                Block("code" if line.fixed and not body.fixed else "text", [line], margin)
            )
        blocks[-1].is_open = blocks[-1].kind == "text" and _is_full(lines, at, margin, right)
    return blocks


def _justified_to(lines: list[Span]) -> float | None:
    """The right edge of justified prose, however narrow, as where only one of two columns is
    filled. The lines of a Chinese poem end together too, but not in the midst of sentences."""
    cut = [line for line in lines if line.ems > 9 and _ENDS_IN_WORD.search(line.text[-1:])]
    edge = sorted(line.right for line in cut)[len(cut) // 2] if cut else 0
    even = [line for line in cut if abs(line.right - edge) < 0.15 * line.size]
    in_sentences = any(_STOP_WITHIN.search(line.text) for line in even)
    return edge if in_sentences and len(even) >= max(2, len(lines) / 3) else None


def _is_full(lines: list[Span], at: int, margin: float, right: float) -> bool:
    """Whether the line ends because the next word would not have fitted."""
    line, following = lines[at], lines[min(at + 1, len(lines) - 1)]
    if _CONTENTS.search(line.text[-30:]):
        return False
    if is_right_to_left(line.text):
        return line.left - margin < 4 * line.size
    # In ems. A line that stops within a sentence is given more room for doubt.
    word = _FIRST_WORD.match(following.text)
    needs = 0.55 * (len(word[0]) + 1) if word else 2
    needs += 0 if ENDS_SENTENCE.search(line.text) else 2
    if line.right + needs * line.size > right:
        return line.left < (margin + right) / 2
    # An abstract or a quotation is narrower than its column, but its lines end together.
    others = lines[max(at - 2, 0) : at] + lines[at + 1 : at + 3]
    even = line.ems > 20 and sum(abs(other.right - line.right) < 0.5 for other in others) > 1
    return even and not ENDS_SENTENCE.search(line.text)


def _belongs(block: Block, line: Span, body: Body, from_ocr: bool) -> bool:
    if line.is_table or block.kind == "table":
        return False
    if block.is_open and _goes_on(block, line, body, from_ocr):
        return True
    if line.fixed and not body.fixed:
        return block.kind == "code"
    return block.kind == "text" and _wraps(block, line, body, from_ocr)


def _alike(last: Span, line: Span, body: Body, from_ocr: bool) -> bool:
    """Whether the line is set like the last one, and as close below it as in a paragraph."""
    size = max(last.size, line.size, body.size if from_ocr else 0)
    # A line with characters from a taller font stands a little lower.
    room = 1.3 if from_ocr or (last.ems > 9 and not ENDS_SENTENCE.search(last.text)) else 1.2
    if line.baseline - last.baseline > max(body.leading, 1.2) * size * room:
        return False
    return abs(last.size - line.size) < (0.35 if from_ocr else 0.08) * size


def _goes_on(block: Block, line: Span, body: Body, from_ocr: bool) -> bool:
    last = block.lines[-1]
    ended = bool(ENDS_SENTENCE.search(last.text))
    if not _alike(last, line, body, from_ocr) or (line.fixed and ended and not body.fixed):
        return False
    if last.text.endswith(("-", "–")):
        return True
    first = block.lines[0]
    in_list = starts_item(first.text) and line.left - first.left < 0.5 * line.size
    if starts_item(line.text) and (ended or in_list):
        return False
    if last.bold != line.bold and (ended or last.bold) and not line.text[0].islower():
        return False
    if is_right_to_left(line.text):
        return not (ended and last.right - line.right > 0.7 * line.size)
    shift = (line.left - last.left) / line.size
    if len(block.lines) == 1:
        # The second line may hang further in. One-line paragraphs are all indented alike.
        indented = line.left - block.margin > 1.5 * line.size
        return not (ended and indented and shift > -0.7) or (shift > 0.7 and starts_item(last.text))
    return abs(shift) < 0.7 or not (ended or starts_item(line.text))


def _wraps(block: Block, line: Span, body: Body, from_ocr: bool) -> bool:
    """Whether a line that is not full still runs on, as in a title or beside a picture."""
    last = block.lines[-1]
    if not _alike(last, line, body, from_ocr) or last.bold != line.bold:
        return False
    if starts_item(line.text) or ENDS_SENTENCE.search(last.text):
        return False
    is_title = not from_ocr and line.size > 1.3 * body.size and not line.text[0].isdigit()
    in_sentence = line.text[0].islower() and last.ems > 12 and last.text.count(" ") > 3
    return is_title or in_sentence


def leadings(column: list[Span], size: float) -> list[float]:
    """The distances in ems from each long line that stops within a sentence to the next."""
    return [
        (below[0].baseline - row[0].baseline) / size
        for row, below in pairwise(rows_of(column))
        if row[-1].ems > 9
        and abs(row[-1].size - size) < 0.15 * size
        and not ENDS_SENTENCE.search(row[-1].text)
    ]
