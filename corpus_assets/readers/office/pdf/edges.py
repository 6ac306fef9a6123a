"""Sets aside the lines at the head and the foot of each page, so that they join no paragraph and no
column. They stay in the text, where `clean_markdown` decides which are headers and page numbers."""

import re
from collections import Counter
from itertools import pairwise
from typing import NamedTuple

from corpus_assets.readers.office.pdf.spans import Span, rows_of
from corpus_assets.readers.office.pdf.words import unspread
from corpus_assets.text.standard_numbers import LONGEST_LINE, header_number, page_number

_NUMBER = r"(?i:page) \d+(?: ?(?:of|/) ?\d+)?|第 ?\d+ ?页.{0,9}"
# A page number that shares its line with a header.
_WITH_NUMBER = re.compile(
    rf"(.+?)[\s|·•–—,-]+({_NUMBER})|(.+?) [|·•–—] (\d+)|({_NUMBER}|\d+) [|·•–—] (.+)"
)
_CHAPTER = re.compile(r"^(?:chapter|第.{0,5}?章)")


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
    heads = [_peeled(page, seen) for page in rows]
    places = Counter(_place(head[0]) for head in heads if head)
    found = []
    # The largest type in which each line has been seen so far.
    largest: dict[str, float] = {}
    for page, peeled in zip(rows, heads, strict=True):
        for row in filter(_is_short, page):
            pattern = _key(row)[0]
            largest[pattern] = max(largest.get(pattern, 0), row[0].size)
        # The header of a short chapter may occur only once. But it stands where the others do, or
        # it repeats the chapter's heading in smaller type.
        once = _is_set_off(page) and (places[_place(page[0])] > 1 or _repeats(page, largest))
        head = peeled or (page[:1] if once else [])
        foot = _peeled(page[len(head) :][::-1], seen)[::-1]
        body = [span for row in page[len(head) : len(page) - len(foot)] for span in row]
        found.append(Framed(_lines(head), body, _lines(foot)))
    return found


def _key(row: list[Span]) -> tuple[str, int]:
    return pattern_of("".join(span.text for span in row)), round(row[0].baseline / 20)


def _place(row: list[Span]) -> tuple[int, int]:
    return round(row[0].baseline), round(row[0].size)


def _repeats(rows: list[list[Span]], largest: dict[str, float]) -> bool:
    size, pattern = rows[0][0].size, _key(rows[0])[0]
    titles = filter(None, (pattern, _CHAPTER.sub("", pattern)))
    repeats = any(largest.get(title, 0) > 1.15 * size for title in titles)
    return repeats and size < 1.05 * rows[1][0].size


def _is_set_off(rows: list[list[Span]]) -> bool:
    if len(rows) < 3 or not _is_short(rows[0]):
        return False
    first, second, third = (row[0] for row in rows[:3])
    step = max(1.2 * first.size, third.baseline - second.baseline)
    return second.baseline - first.baseline > 1.4 * step


def _evenly_spaced(rows: list[list[Span]]) -> bool:
    """As three lines of the body are, however wide its spacing."""
    steps = [below[0].baseline - row[0].baseline for row, below in pairwise(rows)]
    alike = len({row[0].size for row in rows}) == 1
    return len(steps) == 2 and alike and abs(steps[0] - steps[1]) < 1


def _is_short(row: list[Span]) -> bool:
    return len(row) <= 3 and not any(s.is_table or len(s.text) > LONGEST_LINE for s in row)


def _peeled(rows: list[list[Span]], seen: Counter[tuple[str, int]]) -> list[list[Span]]:
    """The first rows, as long as they look like a header and a gap sets them off."""
    count = 0
    for at, row in enumerate(rows[:2]):
        if not _is_short(row):
            break
        text = " ".join(span.text for span in row)
        gap = abs(rows[at + 1][0].baseline - row[0].baseline) if rows[at + 1 :] else 1e9
        alone = _is_number(text)
        numbered = len(row) > 1 and any(page_number(span.text) for span in (row[0], row[-1]))
        recurs = seen[_key(row)] > 1 and not _evenly_spaced(rows[at : at + 3])
        if not (alone or recurs or (numbered and gap > 2.2 * row[0].size)):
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
