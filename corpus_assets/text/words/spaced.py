"""Tokens of languages that put spaces between words, much as spaCy cuts them.

Punctuation comes off both ends of each piece between spaces, and what is left is cut at hyphens,
slashes and the like. spaCy's lists of exceptions are covered only in their commonest cases.
"""

from functools import cache
from typing import Any

import numpy as np
from numba import njit

from corpus_assets.text.utf8 import item
from corpus_assets.text.words.characters import (
    CURRENCY,
    DIGIT,
    HYPHEN,
    ICON,
    LEADS,
    LETTER,
    LOWER,
    MARK,
    QUOTE,
    SPACE,
    TRAILS,
    UPPER,
    kinds,
)

# A language's habits: whether it cuts `well-known`, and the article off `l'eau`.
HYPHENS, ELISIONS = 1, 2
HABITS = {
    **dict.fromkeys(["german", "spanish", "portuguese", "dutch"], 0),
    **dict.fromkeys(["french", "catalan"], ELISIONS),
    "italian": HYPHENS | ELISIONS,
}

# Short strings that are treated specially. None may be longer than `LONGEST`.
ABBREVIATION, CONTRACTION, UNIT = range(3)
SPECIAL = {
    ABBREVIATION: (
        "Mr. Mrs. Ms. Dr. Prof. St. Mt. Jr. Gen. Gov. Rep. Sen. Rev. Inc. Corp. Co. co. Ltd. Bros. "
        "Jan. Feb. Mar. Apr. Jun. Jul. Aug. Sep. Sept. Oct. Nov. Dec. e.g. i.e. vs. a.m. p.m. "
        "Ph.D. Calif. Fla. Mass. Mich. Va. Pa."
    ),
    CONTRACTION: "'s 'S 'm 'd 're 've 'll n't",
    UNIT: "km m cm mm nm ha in ft kg g mg t lb oz mph kb KB mb MB gb GB TB T G M K am pm",
}
LONGEST = 6
DOT, COMMA, MINUS, PLUS, PERCENT, SLASH, AT, COLON = map(ord, ".,-+%/@:")
APOSTROPHES, OPERATORS, JOINERS = (tuple(map(ord, each)) for each in ("'’", "+-*^", ":<>=/"))

# For a kernel that allocates nothing. Without this, each call would count references to its arrays.
_step = njit(cache=True, nogil=True, _nrt=False)  # type: ignore[call-overload]


def cuts(offsets: np.ndarray, points: np.ndarray, language: str) -> np.ndarray:
    """True for each character that starts a token without a space before it."""
    return _cuts(offsets, points, kinds(), _special(), HABITS.get(language, HYPHENS))


@cache
def _special() -> np.ndarray:
    """Each special string as one number: its role, and then its bytes."""
    packed = [
        int.from_bytes(bytes([role + 1]) + word.encode())
        for role, words in SPECIAL.items()
        for word in words.split()
    ]
    return np.sort(packed)


@njit(cache=True, nogil=True)
def _cuts(
    offsets: np.ndarray, points: np.ndarray, table: np.ndarray, special: np.ndarray, habits: int
) -> np.ndarray:
    out = np.zeros(len(points) + 1, np.bool_)
    for row in range(len(offsets) - 1):
        at, stop = offsets[row], offsets[row + 1]
        while at < stop:
            start, shared = at, LETTER
            while at < stop:
                kind = item(table, item(points, at))
                if kind & SPACE:
                    break
                shared &= kind
                at += 1
            if not shared:  # most pieces are letters alone, and need no cut
                start, end = _strip(points, start, at, table, special, out)
                if end - start > 2 and not _is_address(points, start, end, table):
                    _cut_inside(points, start, end, table, habits, out)
            at += 1
    return out


@_step
def _strip(
    text: np.ndarray, start: int, end: int, table: np.ndarray, special: np.ndarray, out: np.ndarray
) -> tuple[int, int]:
    """Cuts tokens off both ends of a piece, and returns what is left."""
    while end - start > 1:
        if text[start] == DOT and text[start + 1] == DOT:
            while start < end and text[start] == DOT:
                start += 1
        elif table[text[start]] & LEADS or (
            text[start] == PLUS and not table[text[start + 1]] & DIGIT
        ):
            start += 1
        else:
            break
        out[start] = True
    while end - start > 1:
        length = _suffix(text, start, end, table, special)
        if not length:
            break
        end -= length
        out[end] = True
    return start, end


@_step
def _suffix(text: np.ndarray, start: int, end: int, table: np.ndarray, special: np.ndarray) -> int:
    """The length of the token that comes off the end of a piece, or 0."""
    last, before = text[end - 1], text[end - 2]
    if table[last] & TRAILS:
        return 1
    if last == DOT:
        length = 1
        while end - length > start and text[end - length - 1] == DOT:
            length += 1
        if length > 1:
            return length
        initial = end - start == 2 and table[before] & LETTER != 0
        if initial or _is_special(text, start, end, ABBREVIATION, special):
            return 0
        capitals = end - start > 2 and table[before] & table[text[end - 3]] & UPPER != 0
        closed = table[before] & (LOWER | DIGIT | MARK | TRAILS) != 0
        return int(capitals or closed or before in (PERCENT, MINUS, PLUS))
    if table[before] & DIGIT and (last in (PERCENT, PLUS) or table[last] & CURRENCY):
        return 1
    for length in range(min(3, end - start - 1), 0, -1):
        role = UNIT if table[text[end - length - 1]] & DIGIT else CONTRACTION
        role = CONTRACTION if text[end - length] in APOSTROPHES else role
        if _is_special(text, end - length, end, role, special):
            return length
    return 0


@_step
def _is_special(text: np.ndarray, start: int, end: int, role: int, special: np.ndarray) -> bool:
    if end - start > LONGEST:
        return False
    packed: Any = role + 1
    for i in range(start, end):
        packed = packed << 8 | (APOSTROPHES[0] if text[i] in APOSTROPHES else min(text[i], 255))
    place = np.searchsorted(special, packed)
    return place < len(special) and special[place] == packed


@_step
def _is_address(text: np.ndarray, start: int, end: int, table: np.ndarray) -> bool:
    """Whether a piece starts with a scheme, or with a host that ends in `.com` or the like."""
    ending = -1  # the lower-case letters since the last dot, or -1 after anything else
    for i in range(start, end):
        point, kind = text[i], table[text[i]]
        if point == COLON and i + 2 < end and text[i + 1] == text[i + 2] == SLASH:
            return True
        if point in (SLASH, COLON):
            break
        if point == DOT and ending != 0:
            ending = 0
        elif kind & LOWER:
            ending += ending >= 0
        elif kind & (LETTER | DIGIT) or point in (MINUS, AT):
            ending = -1
        else:
            return False
    return ending >= 2


@_step
def _cut_inside(
    text: np.ndarray, start: int, end: int, table: np.ndarray, habits: int, out: np.ndarray
) -> None:
    at = start + 1
    while at < end - 1:
        point, kind, after = text[at], table[text[at]], at + 1
        if point in (DOT, MINUS):
            while after < end - 1 and text[after] == point:
                after += 1
        left, right = table[text[at - 1]], table[text[after]]
        arithmetic = point in OPERATORS and left & right & DIGIT != 0
        if kind & ICON or arithmetic or (point == DOT and after > at + 1):
            cut = True
        elif point == DOT:
            cut = left & (LOWER | QUOTE) != 0 and right & (UPPER | QUOTE) != 0
        elif point == COMMA:
            cut = left & right & LETTER != 0
        else:
            hyphen = kind & HYPHEN != 0 and (habits & HYPHENS != 0 or point != MINUS)
            between = left & (LETTER | DIGIT) != 0 and right & LETTER != 0
            cut = between and (hyphen or point in JOINERS)
            out[after] |= between and habits & ELISIONS != 0 and point in APOSTROPHES
        if cut:
            out[at] = out[after] = True
        at = after
