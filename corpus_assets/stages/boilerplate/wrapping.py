"""Finds the lines that belong together because a sentence was wrapped over them."""

import re
import unicodedata

ENDS_SENTENCE = re.compile(r"[.!?…。！？।؟۔][\"'”’»)）」』]*$")
_GOES_ON = re.compile(r"(?:[,;，、；،]|\w-|\b(?:an?|the|of|and|or|to|in|by|for|with|that))$")
# Text is wrapped at a width between these, in columns. Its full lines differ by less than RAGGED.
NARROWEST, WIDEST, RAGGED = 36, 132, 15


def passage_of(number: int, lines: dict[int, str]) -> range:
    """The line, with those that it runs on from and into. `lines` has no blank ones."""
    first = last = number
    while _runs_on(first - 1, lines):
        first -= 1
    while _runs_on(last, lines):
        last += 1
    return range(first, last + 1)


def _runs_on(number: int, lines: dict[int, str]) -> bool:
    line, following = lines.get(number), lines.get(number + 1)
    if not line or not following or len(line) > WIDEST or ENDS_SENTENCE.search(line):
        return False
    if _GOES_ON.search(line) or (following[0].islower() and line.count(" ") > 2):
        return True
    full = width(line)
    neighbours = (lines.get(number - 1, "")[: 2 * WIDEST], following[: 2 * WIDEST])
    return full >= NARROWEST and any(abs(width(each) - full) < RAGGED for each in neighbours)


def width(line: str) -> int:
    """A Chinese character takes two columns."""
    return len(line) + sum(unicodedata.east_asian_width(each) in "WF" for each in line)
