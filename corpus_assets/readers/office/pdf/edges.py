"""Sets aside the lines at the head and the foot of each page, so that they join no paragraph and no
column. They stay in the text, where `clean_markdown` decides which are headers and page numbers."""

import re
from collections import Counter
from typing import NamedTuple

from corpus_assets.readers.office.pdf.spans import Span, rows_of
from corpus_assets.readers.office.pdf.words import unspread
from corpus_assets.text.standard_numbers import LONGEST_LINE, header_number, page_number

_NUMBER = r"(?i:page) \d+(?: ?(?:of|/) ?\d+)?|第 ?\d+ ?页.{0,9}"
# A page number that shares its line with a header.
_WITH_NUMBER = re.compile(
    rf"(.+?)[\s|·•–—,-]+({_NUMBER})|(.+?) [|·•–—] (\d+)|({_NUMBER}|\d+) [|·•–—] (.+)"
)


class Framed(NamedTuple):
    head: list[str]
    body: list[Span]
    foot: list[str]


def pattern_of(text: str) -> str:
    """What stays the same in a line that recurs with a changing number."""
    return re.sub(r"[\W\d_]+", "", text).lower()


def framed(pages: list[list[Span]]) -> list[Framed]:
    rows = [rows_of(spans) for spans in pages]
    seen = Counter(key for page in rows for key in {_key(row) for row in page[:2] + page[-2:]})
    found = []
    for page in rows:
        head = _peeled(page, seen)
        foot = _peeled(page[len(head) :][::-1], seen)[::-1]
        body = [span for row in page[len(head) : len(page) - len(foot)] for span in row]
        found.append(Framed(_lines(head), body, _lines(foot)))
    return found


def _key(row: list[Span]) -> tuple[str, int]:
    return pattern_of("".join(span.text for span in row)), round(row[0].baseline / 20)


def _peeled(rows: list[list[Span]], seen: Counter[tuple[str, int]]) -> list[list[Span]]:
    """The first rows, as long as they look like a header and a gap sets them off."""
    count = 0
    for at, row in enumerate(rows[:2]):
        if len(row) > 3 or any(span.is_table or len(span.text) > LONGEST_LINE for span in row):
            break
        text = " ".join(span.text for span in row)
        gap = abs(rows[at + 1][0].baseline - row[0].baseline) if rows[at + 1 :] else 1e9
        alone = _is_number(text)
        numbered = len(row) > 1 and any(page_number(span.text) for span in (row[0], row[-1]))
        if not (alone or seen[_key(row)] > 1 or (numbered and gap > 2.2 * row[0].size)):
            break
        if gap > (1 if alone else 1.7) * row[0].size:
            count = at + 1
    return rows[:count]


def _lines(rows: list[list[Span]]) -> list[str]:
    """`clean_markdown` looks for lines that hold only a title, or only a number."""
    lines: list[str] = []
    for row in rows:
        whole = unspread(" ".join(span.text for span in row))
        texts = [whole] if _is_number(whole) else [span.text for span in row]
        parts = [part for text in texts for part in _parts(text)]
        # A bar would make it take the line for the row of a table.
        title = unspread(" ".join(part for part in parts if not _is_number(part))).replace("|", "·")
        lines += [title, *filter(_is_number, parts)] if title else parts
    return lines


def _is_number(text: str) -> bool:
    return bool(page_number(text) or header_number(text))


def _parts(text: str) -> list[str]:
    match = None if _is_number(text) else _WITH_NUMBER.fullmatch(text)
    return [part for part in match.groups() if part] if match else [text]
