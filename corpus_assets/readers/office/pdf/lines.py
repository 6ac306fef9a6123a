"""Joins a column's spans into lines. A table without ruled lines becomes one line too."""

import re
from dataclasses import replace
from itertools import pairwise

from corpus_assets.readers.office.pdf.direction import is_right_to_left
from corpus_assets.readers.office.pdf.spans import Span
from corpus_assets.readers.office.pdf.tables import aligned_table, markdown_table
from corpus_assets.readers.office.pdf.words import is_wide, unspread

BULLETS = "•●○◦▪■□◆◇►▶➢✓\ufffd"
_MARKER = (
    rf"[{BULLETS}*–-](?=\s|$)|[•●■◆①-⑳]|[\[［] ?\d+ ?[\]］](?![,.，。])"
    r"|[(（]?(?:\d{1,2}|[a-z]|[ivx]+|[一二三四五六七八九十]+)[)）]|(?:\d{1,3}|[a-z])[.、．](?!\d)"
    r"|[一二三四五六七八九十]+、|第[\d一二三四五六七八九十百]+[章节条](?=\s|$)"
)
_ITEM = re.compile(_MARKER)
_LABEL = re.compile(rf"{_MARKER}|[A-Z]?[\d.． ]*[.．]\s?\d+|")
_CLAUSE = re.compile(r"(?:[A-Z]|\d+)(?:[.．] ?\d+)+\s*[A-Z\u4e00-\u9fff]|——|[注例]\d? ?[:：]")


def starts_item(text: str) -> bool:
    return bool(_ITEM.match(text) or _CLAUSE.match(text))


def lines_of(rows: list[list[Span]]) -> list[Span]:
    lines, at = [], 0
    while at < len(rows):
        row = rows[at]
        cells = [] if all(span.fixed for span in row) else _table(rows, at)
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


def _table(rows: list[list[Span]], at: int) -> list[list[str]]:
    head = _spread_head(rows[at], rows[at + 1]) if at + 1 < len(rows) else []
    if head and (body := aligned_table(rows, at + 1)) and len(body[0]) == len(head):
        return [head, *body]
    return aligned_table(rows, at)


def _spread_head(row: list[Span], below: list[Span]) -> list[str]:
    """The cells of a table's Chinese head whose characters are set far apart, as in `说  明`."""
    cells = [row[0].text]
    for before, span in pairwise(row):
        single = all(len(each.text) == 1 and is_wide(each.text) for each in (before, span))
        if single and span.left - before.right < 3.5 * span.size:
            cells[-1] += span.text
        else:
            cells.append(span.text)
    near = below[0].baseline - row[0].baseline < 3.5 * row[0].size
    return cells if near and len(cells) < len(row) and not any(s.is_table for s in row) else []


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
