"""Groups a column's lines into paragraphs, tables and listings."""

import re
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal, NamedTuple

from corpus_assets.readers.office.pdf.spans import (
    Span,
    is_right_to_left,
    is_wide,
    rows_of,
    unspread,
)
from corpus_assets.readers.office.pdf.tables import aligned_table, markdown_table

BULLETS = "•●○◦▪■□◆◇►▶➢✓\ufffd"
_MARKER = (
    rf"[{BULLETS}*–-](?=\s|$)|[•●■◆①-⑳]|[\[［] ?\d+ ?[\]］](?![,.，。])"
    r"|[(（]?(?:\d{1,2}|[a-z]|[ivx]+|[一二三四五六七八九十]+)[)）]|(?:\d{1,3}|[a-z])[.、．](?!\d)"
    r"|[一二三四五六七八九十]+、|第[\d一二三四五六七八九十百]+[章节条](?=\s|$)"
)
_ITEM = re.compile(_MARKER)
_LABEL = re.compile(rf"{_MARKER}|[A-Z]?[\d.． ]*[.．]\s?\d+|")
_CLAUSE = re.compile(r"(?:[A-Z]|\d+)(?:[.．] ?\d+)+\s*[A-Z\u4e00-\u9fff]|——|[注例]\d? ?[:：]")
ENDS_SENTENCE = re.compile(r"[.!?:。！？：；؟।][\"'”’)）]*$")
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
    lines = _lines(rows_of(column))
    margin = min(line.left for line in lines)
    rights = sorted(line.right for line in lines)
    right = max(rights[-1 - len(rights) // 8], margin + shortest)
    blocks: list[Block] = []
    for at, line in enumerate(lines):
        last = blocks[-1] if blocks else None
        is_code = line.fixed and not body.fixed
        kind: Literal["text", "table", "code"] = "code" if is_code else "text"
        if last and last.is_open and not line.is_table and _goes_on(last, line, body, from_ocr):
            last.lines.append(line)
        elif last and is_code and last.kind == "code" and not line.is_table:
            last.lines.append(line)
        elif last and not is_code and last.kind == "text" and _wraps(last, line, body, from_ocr):
            last.lines.append(line)
        else:
            blocks.append(Block("table" if line.is_table else kind, [line], margin))
        blocks[-1].is_open = blocks[-1].kind == "text" and _is_full(lines, at, margin, right)
    return blocks


def _lines(rows: list[list[Span]]) -> list[Span]:
    lines, at = [], 0
    while at < len(rows):
        row = rows[at]
        cells = [] if all(span.fixed for span in row) else aligned_table(rows, at)
        # The numbers of a list stand in a column too.
        if cells and not (len(cells[0]) == 2 and all(_LABEL.fullmatch(c[0]) for c in cells)):
            lines.append(replace(row[0], text=markdown_table(cells), is_table=True))
            at += len(cells)
            continue
        lines += [span for span in row if span.is_table]
        if spans := [span for span in row if not span.is_table]:
            lines.append(_line(spans))
        at += 1
    return lines


def _line(spans: list[Span]) -> Span:
    texts = [span.text for span in spans]
    text = unspread(" ".join(texts[::-1] if is_right_to_left("".join(texts)) else texts))
    if all(span.fixed for span in spans):
        gaps = [spaces(span, span.left - before.right) for before, span in pairwise(spans)]
        text = "".join(gap + each for gap, each in zip(["", *gaps], texts, strict=True))
    main = max(spans, key=lambda span: len(span.text))
    return replace(main, text=text, left=spans[0].left, right=max(span.right for span in spans))


def spaces(span: Span, width: float) -> str:
    """As many as fill the width, in the span's type."""
    letter = max((span.right - span.left) / len(span.text), 0.4 * span.size)
    return " " * min(round(width / letter), 80)


def _is_full(lines: list[Span], at: int, margin: float, right: float) -> bool:
    """Whether the line ends because the next word would not have fitted."""
    line, following = lines[at], lines[min(at + 1, len(lines) - 1)]
    if _CONTENTS.search(line.text[-30:]):
        return False
    if is_right_to_left(line.text):
        return line.left - margin < 4 * line.size
    word = following.text.split(" ")[0]
    letter = (following.right - following.left) / (len(following.text) or 1)
    needs = 2 * line.size if any(map(is_wide, word[:4])) else (min(len(word), 16) + 2) * letter
    if line.right + needs > right:
        return line.left < (margin + right) / 2
    # An abstract or a quotation is narrower than its column, but its lines end together.
    others = lines[max(at - 2, 0) : at] + lines[at + 1 : at + 3]
    even = line.ems > 20 and sum(abs(other.right - line.right) < 0.5 for other in others) > 1
    return even and not ENDS_SENTENCE.search(line.text)


def _alike(last: Span, line: Span, body: Body, from_ocr: bool) -> bool:
    """Whether the line is set like the last one, and as close below it as in a paragraph."""
    size = max(last.size, line.size, body.size if from_ocr else 0)
    if line.baseline - last.baseline > max(body.leading, 1.2) * size * (1.3 if from_ocr else 1.2):
        return False
    return abs(last.size - line.size) < (0.35 if from_ocr else 0.08) * size


def _goes_on(block: Block, line: Span, body: Body, from_ocr: bool) -> bool:
    last = block.lines[-1]
    ended = bool(ENDS_SENTENCE.search(last.text))
    if not _alike(last, line, body, from_ocr) or (line.fixed and ended and not body.fixed):
        return False
    if last.text.endswith(("-", "–")):
        return True
    if starts_item(line.text) and (ended or starts_item(block.lines[0].text)):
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
    if line.is_table or not _alike(last, line, body, from_ocr) or last.bold != line.bold:
        return False
    if starts_item(line.text) or ENDS_SENTENCE.search(last.text):
        return False
    is_title = not from_ocr and line.size > 1.3 * body.size and not line.text[0].isdigit()
    in_sentence = line.text[0].islower() and last.ems > 12 and last.text.count(" ") > 3
    return is_title or in_sentence


def starts_item(text: str) -> bool:
    return bool(_ITEM.match(text) or _CLAUSE.match(text))


def leadings(column: list[Span], size: float) -> list[float]:
    """The distances in ems from each long line that stops within a sentence to the next."""
    return [
        (below[0].baseline - row[0].baseline) / size
        for row, below in pairwise(rows_of(column))
        if row[-1].ems > 9
        and abs(row[-1].size - size) < 0.15 * size
        and not ENDS_SENTENCE.search(row[-1].text)
    ]
