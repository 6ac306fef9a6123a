"""Finds what an edit changed. A long text is halved at passages that both versions share, so any
stretch of it can be compared without the rest."""

import re
from collections.abc import Iterator
from itertools import groupby, islice
from typing import NamedTuple

from rapidfuzz.distance import Indel

# Stretches up to the first length are compared word by word. So are those up to the second that
# cannot be halved for sure.
SHORT, LONGEST_BY_WORDS = 3000, 24_000
ANCHOR, TRIES = 24, 12
LINE = 200  # how far a stretch is widened to reach the ends of its lines
# In other scripts each character is a word.
WORD = re.compile(r"[0-9A-Za-zÀ-ÖØ-öø-ɏͰ-ӿ]+|\S")
LETTER = re.compile(r"\S")


class Span(NamedTuple):
    """`before[start:end]` became `after[new_start:new_end]`."""

    start: int
    end: int
    new_start: int
    new_end: int
    same: bool = False


class Alignment:
    def __init__(self, before: str, after: str) -> None:
        self.before, self.after = before, after
        self._divided: dict[Span, list[tuple[Span, bool]]] = {}

    def spans(self, start: int = 0, end: int | None = None) -> Iterator[Span]:
        """Those that touch this stretch of `before`, in order. Together, all of them cover both."""
        end = len(self.before) if end is None else end
        waiting = [(Span(0, len(self.before), 0, len(self.after)), False)]
        while waiting:
            span, is_settled = waiting.pop()
            if span.start > end or span.end < start:
                continue
            if not is_settled:
                if span not in self._divided:
                    self._divided[span] = self._divide(span)
                waiting += reversed(self._divided[span])
            elif span.start < span.end or span.new_start < span.new_end:
                yield span

    def changes(self, start: int = 0, end: int | None = None) -> Iterator[Span]:
        return (span for span in self.spans(start, end) if not span.same)

    def position(self, at: int) -> int:
        """Where a place in `before` is in `after`. Text that is put in there comes after it."""
        for span in self.spans(at, at):
            if span.start == at:
                return span.new_start
            if at < span.end:
                return span.new_start + at - span.start if span.same else span.new_end
        return len(self.after)

    def _divide(self, whole: Span) -> list[tuple[Span, bool]]:
        """Its parts, each with whether it needs no more dividing."""
        before, after = self.before, self.after
        i, i_end, j, j_end, _ = whole
        head = _shared(before, i, after, j, min(i_end - i, j_end - j), 1)
        tail = _shared(before, i_end, after, j_end, min(i_end - i, j_end - j) - head, -1)
        old, new = i_end - i - head - tail, j_end - j - head - tail
        is_short = max(old, new) <= (SHORT if min(old, new) >= ANCHOR else LONGEST_BY_WORDS)
        is_one_change = not (old and new) or (not is_short and min(old, new) < ANCHOR)
        if not is_one_change:  # its first and last lines are compared whole
            head = max(before.rfind("\n", i, i + head) + 1 - i, head - LINE, 0)
            line_end = before.find("\n", i_end - tail, i_end)
            tail = max(0 if line_end < 0 else i_end - line_end - 1, tail - LINE, 0)
        middle = Span(i + head, i_end - tail, j + head, j_end - tail)
        if is_one_change:
            middle = _slid(before, middle, i, i_end)
            inner = [(middle, True)]
        elif is_short or not (place := _halving(before, after, middle)):
            inner = [(each, True) for each in _by_words(before, after, middle)]
        else:
            first = middle._replace(end=place[0], new_end=place[1])
            inner = [(first, False), (middle._replace(start=place[0], new_start=place[1]), False)]
        return [
            (Span(i, middle.start, j, middle.new_start, True), True),
            *inner,
            (Span(middle.end, i_end, middle.new_end, j_end, True), True),
        ]


def _shared(one: str, i: int, other: str, j: int, most: int, way: int) -> int:
    """How many characters agree, going forwards or backwards from `i` and `j`."""
    length, step = 0, 64
    while step and length < most:
        size = min(step, most - length)
        offset = length if way > 0 else -length - size
        if one[i + offset : i + offset + size] == other[j + offset : j + offset + size]:
            length, step = length + size, min(2 * step, 2**20)
        else:
            step = size // 2
    return length


def _halving(before: str, after: str, span: Span) -> tuple[int, int] | None:
    """A place near the span's middle at which the two versions have the same passage. None if there
    is no sure one, and the span can do without."""
    i, i_end, j, j_end, _ = span
    room = j_end - j - ANCHOR
    # The middle comes first, and then places ever further from it on both sides.
    places = [j + room // 2 + (-1) ** n * (room * n // (2 * TRIES)) for n in range(TRIES)]
    # Lines come and go whole, so the start of one is the safest place.
    places = [after.rfind("\n", max(j, at - LINE), at) + 1 or at for at in places]
    for way in (_only_passage, _same_letters, _counted_passage, _between_tags, _nearest_passage):
        if way is _counted_passage and max(i_end - i, j_end - j) <= LONGEST_BY_WORDS:
            return None
        for place in places:
            if (at := way(before, after, span, place)) is not None and (at, place) != (i, j):
                return at, place
    return (i + i_end) // 2, (j + j_end) // 2


def _only_passage(before: str, after: str, span: Span, place: int) -> int | None:
    anchor = after[place : place + ANCHOR]
    at = before.find(anchor, span.start, span.end)
    if at < 0 or before.find(anchor, at + 1, span.end) >= 0:
        return None
    return at if after.count(anchor, span.new_start, span.new_end) == 1 else None


def _counted_passage(before: str, after: str, span: Span, place: int) -> int | None:
    """A passage that recurs is matched by its number, if no occurrence has come or gone."""
    anchor = after[place : place + ANCHOR]
    count = before.count(anchor, span.start, span.end)
    if not count or count != after.count(anchor, span.new_start, span.new_end):
        return None
    at = before.find(anchor, span.start, span.end)
    for _ in range(min(after.count(anchor, span.new_start, place), count - 1)):
        at = before.find(anchor, at + ANCHOR, span.end)
    return at


def _same_letters(before: str, after: str, span: Span, place: int, gap: str = r"\s*") -> int | None:
    """Where lines were joined, only the white space differs."""
    anchor = after[place : place + ANCHOR]
    if anchor[0].isspace() or after.count(anchor, span.new_start, span.new_end) > 1:
        return None
    loose = re.compile(gap.join(map(re.escape, "".join(anchor.split()))))
    matches = list(islice(loose.finditer(before, span.start, span.end), 2))
    return matches[0].start() if len(matches) == 1 else None


def _between_tags(before: str, after: str, span: Span, place: int) -> int | None:
    """In a table with a tag in every cell, no passage outlasts their removal."""
    return _same_letters(before, after, span, place, r"(?:\s|</?[a-z]{1,8}/?>)*")


def _nearest_passage(before: str, after: str, span: Span, place: int) -> int | None:
    i, i_end, j, j_end, _ = span
    anchor, expected = after[place : place + ANCHOR], i + (place - j) * (i_end - i) // (j_end - j)
    later = before.find(anchor, expected, i_end)
    earlier = before.rfind(anchor, i, min(expected + ANCHOR, i_end))
    return min({later, earlier} - {-1}, key=lambda at: (abs(at - expected), at), default=None)


def _by_words(before: str, after: str, span: Span) -> Iterator[Span]:
    found: list[Span] = []
    for gap in _gaps(before, after, span, WORD):
        # A word that was only joined, or lost a tag, is not a new word.
        old = iter(before[gap.start : gap.end])
        only_lost = all(each in old for each in "".join(after[gap.new_start : gap.new_end].split()))
        found += _gaps(before, after, gap, LETTER) if only_lost else [gap]
    i, i_end, j, j_end, _ = span
    for change, limit in zip(found, [*(each.start for each in found[1:]), i_end], strict=False):
        change = _slid(before, _narrowed(before, after, change), i, limit)
        yield Span(i, change.start, j, change.new_start, True)
        yield change
        i, j = change.end, change.new_end
    yield Span(i, i_end, j, j_end, True)


def _gaps(before: str, after: str, span: Span, unit: re.Pattern) -> Iterator[Span]:
    """What differs between the words, or the letters, that stay."""
    i, i_end, j, j_end, _ = span
    if after[j:j_end].isspace() or j == j_end:
        yield from [span] if before[i:i_end] != after[j:j_end] else []
        return
    old, new = list(unit.finditer(before, i, i_end)), list(unit.finditer(after, j, j_end))
    pairs = _pairs([word[0] for word in old], [word[0] for word in new])
    ends = [(*old[a].span(), *new[b].span()) for a, b in pairs]
    for start, end, new_start, new_end in [*ends, (i_end, i_end, j_end, j_end)]:
        if before[i:start] != after[j:new_start]:
            yield Span(i, start, j, new_start)
        i, j = end, new_end


def _pairs(old: list[str], new: list[str]) -> list[tuple[int, int]]:
    """The words that stay, by their numbers in both versions."""
    numbers = {word: number for number, word in enumerate({*old, *new})}
    blocks = Indel.opcodes(
        [numbers[w] for w in old], [numbers[w] for w in new]
    ).as_matching_blocks()
    pairs = [[block.a + n, block.b + n] for block in blocks for n in range(block.size)]
    # A word may have been matched with the same word inside a removed line. Moving it next to its
    # neighbour leaves that line in one piece.
    for way in (1, -1):
        order = [[-1, -1], *pairs] if way > 0 else [[len(old), len(new)], *reversed(pairs)]
        for done, pair in zip(order, order[1:], strict=False):  # noqa: RUF007 - `done` has moved
            if pair[1] == done[1] + way and old[done[0] + way] == new[pair[1]]:
                pair[0] = done[0] + way
    return [(a, b) for a, b in pairs]


def _narrowed(before: str, after: str, span: Span) -> Span:
    """Without what both have at their ends. A replaced word stays whole."""
    i, i_end, j, j_end, _ = span
    most = min(i_end - i, j_end - j)
    head = _shared(before, i, after, j, most, 1)
    tail = _shared(before, i_end, after, j_end, most - head, -1)
    if head + tail < most:
        head = _spaces(before[i : i + head])
        tail = _spaces(before[i_end - tail : i_end][::-1])
    return Span(i + head, i_end - tail, j + head, j_end - tail)


def _spaces(text: str) -> int:
    return next((len(list(run)) if blank else 0 for blank, run in groupby(text, str.isspace)), 0)


def _slid(before: str, span: Span, low: int, high: int) -> Span:
    """A removal whose ends repeat can lie in several places. This picks the one that takes whole
    lines, tags or words."""
    start, end, new_start, new_end, _ = span
    if new_start < new_end or start == end:
        return span
    back = _shared(before, start, before, end, min(start - low, LINE), -1)
    forth = _shared(before, start, before, end, min(high - end, LINE), 1)

    def fit(shift: int) -> tuple:
        edges = [before[max(0, at - 1) : at + 1] for at in (start + shift, end + shift)]
        lines = sum("\n" in edge or len(edge) < 2 for edge in edges)
        at_start = start + shift == 0 or edges[0][0] == "\n"
        words = sum(any(map(str.isspace, edge)) for edge in edges)
        is_tag = before[start + shift] == "<"
        return (
            lines,
            at_start and before[start + shift] != "\n",
            at_start,
            is_tag,
            words,
            -abs(shift),
        )

    shift = max(range(-back, forth + 1), key=fit)
    return Span(start + shift, end + shift, new_start + shift, new_end + shift)
