"""Compares a book's words and numbers before and after cleaning.

It shares no code with the cleaner, and knows only what the audit says was removed.
"""

import re
from typing import NamedTuple

import numpy as np
from numba import njit

from corpus_assets.core.tables import AuditEntry
from corpus_assets.text.utf8 import ALNUM, LETTER, SPACE, classes, decode

# Joining a word over a line end removes one of these. A byte-order mark goes too.
UNCOUNTED = tuple(map(ord, "-‐¬\u00ad\ufeff"))
FACTOR = np.uint64(0x9E3779B97F4A7C15)


class Content(NamedTuple):
    words: int
    numbers: int
    checksum: int  # of every character in order, and of where each number begins


def compared(text: str, cleaned: str, audit: list[AuditEntry], joined: int) -> dict[str, int]:
    """`joined` is the number of words that were put together from two halves."""
    before, after = _content(_body(text, audit)), _content(cleaned)
    before = before._replace(words=before.words - joined)
    return {
        "words_in": before.words,
        "words": after.words,
        "numbers_in": before.numbers,
        "numbers": after.numbers,
        "damaged": int(before != after),
    }


def _body(text: str, audit: list[AuditEntry]) -> str:
    if not audit:
        return text
    lines = text.split("\n" if "\n" in text else "\r")
    # The parts cut out of a line come after the whole line, if that went later on.
    for _, number, removed, _ in (entry for entry in audit if entry[0] != "flagged"):
        line = lines[number - 1]
        if removed == line.rstrip():
            lines[number - 1] = ""
        elif line:
            # The audit has part of a line with single spaces.
            lines[number - 1] = re.sub(
                r"\s*".join(map(re.escape, removed.split())), " ", line, count=1
            )
    return "\n".join(lines)


def _content(text: str) -> Content:
    return Content(*_counted(np.frombuffer(text.encode(), np.uint8), classes()))


@njit(cache=True, nogil=True)
def _counted(data: np.ndarray, table: np.ndarray) -> tuple[int, int, int]:
    at = words = numbers = last = 0
    checksum = np.uint64(0)
    while at < len(data):
        point, at = decode(data, at)
        kind = table[point] & (LETTER | ALNUM)
        starts_number = kind == ALNUM and last != ALNUM
        words += kind & ~last & LETTER
        numbers += starts_number
        if kind or not (table[point] & SPACE or point in UNCOUNTED):
            checksum = checksum * FACTOR + np.uint64(2 * point + starts_number)
        last = kind
    return words, numbers, int(checksum >> np.uint64(1))
