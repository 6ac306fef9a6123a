"""Pairs code fences, and finds those that enclose nothing."""

import re
from bisect import bisect_left
from collections.abc import Iterator

from corpus_assets.stages.clean_markdown.layout import Furniture
from corpus_assets.text.standard_numbers import BOUNDARY

_FENCE = re.compile(r"^[ \t]*+((?:`{3,}+|~{3,}+)[ \t]*+([A-Za-z][\w+-]*+)?)[ \t\r]*+$", re.M)


def blocks(text: str) -> Iterator[tuple[re.Match[str], re.Match[str] | None]]:
    """Each opening fence with its closing fence, or with None if it is not closed on its page."""
    if "```" not in text and "~~~" not in text:
        return
    opening = None
    for fence in _fences(text):
        if opening is None:
            opening = fence
        elif fence[2] or BOUNDARY.search(text, opening.end(), fence.start()):
            yield opening, None
            opening = fence
        else:
            yield opening, fence
            opening = None
    if opening:
        yield opening, None


def _fences(text: str) -> list[re.Match[str]]:
    # Found by `str.find`, which is far faster than a pattern tried at every character.
    found = []
    for mark in ("```", "~~~"):
        at = text.find(mark)
        while at >= 0:
            if fence := _FENCE.match(text, text.rfind("\n", 0, at) + 1):
                found.append(fence)
            end = text.find("\n", at)
            at = text.find(mark, end) if end >= 0 else -1
    return sorted(found, key=re.Match.start)


def empty_fences(text: str, furniture: list[Furniture]) -> Iterator[Furniture]:
    """Fences around nothing but furniture, and backtick fences with no partner."""
    for opening, closing in blocks(text):
        if closing is None:
            if opening[1].startswith("`"):
                yield Furniture(*opening.span(1), "empty_fences")
            continue
        start, end = opening.end(), closing.start()
        inside = furniture[bisect_left(furniture, (start,)) : bisect_left(furniture, (end,))]
        starts = [start, *(each.end for each in inside)]
        ends = [*(each.start for each in inside), end]
        if not any(text[first:last].strip() for first, last in zip(starts, ends, strict=True)):
            yield Furniture(*opening.span(1), "empty_fences")
            yield Furniture(*closing.span(1), "empty_fences")
