"""Divides a page into columns, and puts them in the order in which they are read."""

from collections import Counter
from itertools import groupby, pairwise

from corpus_assets.readers.office.pdf.direction import is_right_to_left
from corpus_assets.readers.office.pdf.lines import starts_item
from corpus_assets.readers.office.pdf.spans import Span, rows_of
from corpus_assets.readers.office.pdf.words import HANGING

# A line of a column is at least this many ems long.
NARROWEST = 9
_DEEPEST = 12


def columns_of(spans: list[Span], depth: int = 0) -> list[list[Span]]:
    """What lies above, between or below columns counts as a column of its own."""
    if not spans:
        return []
    rows = rows_of(spans)
    starts = Counter(round(span.left / 3) * 3 for span in spans if span.ems > NARROWEST)
    ends = Counter(round(span.right / 3) * 3 + 9 for span in spans if span.ems > NARROWEST)
    best: tuple[int, int, int, float] = (0, 0, 0, 0)
    # The gutter lies just before the place where many lines start, or just after where they end.
    for edge, _ in (starts.most_common(5) + ends.most_common(3)) * (depth < _DEEPEST):
        gutter, first = edge - 4, 0
        for crossed, group in groupby(rows, lambda row: _crosses(row, gutter)):  # noqa: B023
            zone = list(group)
            if not crossed and _side_by_side(zone, gutter):
                weight = sum(len(span.text) for row in zone for span in row)
                best = max(best, (weight, first, first + len(zone), -gutter))
            first += len(zone)
    weight, first, last, middle = best
    if not weight:
        return [spans]
    first += _ends_what_is_above(rows, first, -middle)
    above, zone_spans, below = (
        [span for row in part for span in row]
        for part in (rows[:first], rows[first:last], rows[last:])
    )
    sides = list(_sides(zone_spans, -middle))
    if is_right_to_left("".join(span.text for span in zone_spans)):
        sides.reverse()
    return [column for part in (above, *sides, below) for column in columns_of(part, depth + 1)]


def _crosses(row: list[Span], gutter: float) -> bool:
    """A bullet or a number belongs to the text after it, so no gutter lies between them."""
    return any(span.left < gutter < _edge(span) for span in row) or any(
        mark.left < gutter <= text.left < mark.right + 3 * text.size
        and len(mark.text) < 6
        and starts_item(mark.text)
        and not starts_item(text.text)
        for mark, text in pairwise(row)
    )


def _edge(span: Span) -> float:
    return span.right - span.size * span.text.endswith(HANGING)


def _ends_what_is_above(rows: list[list[Span]], at: int, gutter: float) -> bool:
    """The short last line of a paragraph that runs across the columns lies in one of them."""
    if not 0 < at < len(rows) - 1 or all(_sides(rows[at], gutter)):
        return False
    above, line, below = (rows[each][0] for each in (at - 1, at, at + 1))
    step = line.baseline - above.baseline
    alike = abs(line.size - above.size) < 0.08 * line.size
    return alike and step < 2 * line.size and below.baseline - line.baseline > 1.5 * step


def _sides(spans: list[Span], gutter: float) -> tuple[list[Span], list[Span]]:
    return [s for s in spans if s.left < gutter], [s for s in spans if s.left >= gutter]


def _side_by_side(zone: list[list[Span]], gutter: float) -> bool:
    """Whether the two sides are columns of text, and not the columns of a table."""
    spans = [span for row in zone for span in row]
    left, right = _sides(spans, gutter)
    if not left or not right:
        return False
    fewer, more = sorted((_full_lines(left), _full_lines(right)))
    # A table is drawn row by row, so its drawing changes sides all the time.
    drawn = sorted(spans, key=lambda span: span.order)
    changes = sum((one.left < gutter) != (other.left < gutter) for one, other in pairwise(drawn))
    if changes <= 1 + min(len(left), len(right)) // 4:
        return more >= 3 or fewer >= 2
    return fewer >= 5


def _full_lines(side: list[Span]) -> int:
    """How many lines are as long as those of prose. None are, if most of the text is in scraps."""
    long = [span for span in side if span.ems > NARROWEST or span.is_table]
    if sum(len(span.text) for span in long) < 0.5 * sum(len(span.text) for span in side):
        return 0
    return len(long)
