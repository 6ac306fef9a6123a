"""The kernel that finds the last end of a sentence, or of a word, in the start of a text."""

import numpy as np
from numba import njit

from corpus_assets.text.stops import CLOSERS, COMMAS, OTHER_CLOSERS, OTHER_STOPS, WIDE_STOPS
from corpus_assets.text.utf8 import ALNUM, LETTER, SPACE, UNSPACED, decode

WIDE, WIDE_CLOSERS, NARROW, NARROW_CLOSERS, WARY_CLOSERS, PAUSES = (
    tuple(map(ord, each))
    for each in (WIDE_STOPS, "”’」』）", ".!?" + OTHER_STOPS, CLOSERS, OTHER_CLOSERS, COMMAS)
)
FULL_STOP, FRENCH_CLOSER, FIRST_EAST_ASIAN = ord("."), ord("»"), 0x3000
# Which kind of sentence end, if any, was just read.
NOTHING, WIDE_END, NARROW_END, NARROW_SPACE = range(4)
# How sure it is that a stop ends a sentence. Word ends rank with the first.
UNLIKELY, DOUBTFUL, SURE = range(3)


@njit(cache=True)
def sentence_end(text: np.ndarray, limit: int, table: np.ndarray, wary: bool) -> int:
    """The byte position after the last sentence within `limit`, or else after the last word, or
    else 0.

    `wary` is for languages other than Chinese and English. A full stop after a very short word or
    number, as in `z. B.` and `am 3. Mai`, is then passed over, and Thai's spaces end sentences.
    """
    ends = np.zeros(3, np.int64)
    at = run = before = 0
    state, rank = NOTHING, SURE
    while at < limit:
        point, at = decode(text, at)
        kind = table[point]
        if kind & ALNUM:
            state, before = NOTHING, point
            run += 1
            continue
        space = kind & SPACE != 0
        if point in WIDE or (state == WIDE_END and point in WIDE_CLOSERS):
            state, ends[SURE] = WIDE_END, at
        elif point in NARROW:
            state = NARROW_END
            rank = _rank(run, before, table) if wary and point == FULL_STOP else SURE
        elif state == NARROW_END and (point in NARROW_CLOSERS or (wary and point in WARY_CLOSERS)):
            rank = SURE
        elif wary and state == NARROW_SPACE and point == FRENCH_CLOSER:
            state = NARROW_END
        elif space and state in (NARROW_END, NARROW_SPACE):
            state = NARROW_SPACE
            if not (wary and _closes_a_quote(text, at, table)):
                ends[rank] = at
        else:
            state = NOTHING
            if wary and space and run and _is_between_thai(text, at, before, table):
                ends[SURE] = at
        if space or point in PAUSES:
            ends[UNLIKELY] = at
        run = 0
    return ends[SURE] or ends[DOUBTFUL] or ends[UNLIKELY]


@njit(cache=True)
def _rank(length: int, last: int, table: np.ndarray) -> int:
    """Of a full stop after a word of this length, with this last character."""
    if length == 0 or length > 3 or last >= FIRST_EAST_ASIAN:
        return SURE
    return DOUBTFUL if length > (1 if table[last] & LETTER else 2) else UNLIKELY


@njit(cache=True)
def _closes_a_quote(text: np.ndarray, at: int, table: np.ndarray) -> bool:
    """French puts a space before its closing mark. In German the same mark opens a quotation."""
    point, at = decode(text, at)
    return point == FRENCH_CLOSER and (at == len(text) or not table[decode(text, at)[0]] & ALNUM)


@njit(cache=True)
def _is_between_thai(text: np.ndarray, at: int, before: int, table: np.ndarray) -> bool:
    """Thai and Lao have no stop. `before` is the letter or mark in front of the space."""
    after = decode(text, at)[0]
    return 0xE00 <= before < 0xF00 and 0xE00 <= after < 0xF00 and table[after] & UNSPACED != 0
