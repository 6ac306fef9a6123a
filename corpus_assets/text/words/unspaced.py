"""Pieces about as long as words, for the languages without spaces that we have no dictionary of.

They stand in for words where only the number and the repeats of tokens matter. A phrase is cut
alike wherever it occurs, so its repeats are found.
"""

import numpy as np
from numba import njit

from corpus_assets.text.words.characters import DIGIT, LETTER, MARK

OTHER, NUMBER, ALPHABET, HAN, HIRAGANA, KATAKANA, SYLLABIC = range(7)
# Thai and its like are cut between this share of the pairs of letters.
ONE_IN = 3


@njit(cache=True, nogil=True)
def cuts(offsets: np.ndarray, points: np.ndarray, table: np.ndarray) -> np.ndarray:
    """True for each character that starts a token."""
    out = np.zeros(len(points) + 1, np.bool_)
    for row in range(len(offsets) - 1):
        previous, run = OTHER, 0
        for at in range(offsets[row], offsets[row + 1]):
            if table[points[at]] & MARK:
                continue
            script = _script(points[at], table[points[at]])
            run = run + 1 if script == previous else 0
            if run == 0 or script == OTHER:
                out[at] = True
            elif script == HAN:  # most Japanese words in kanji have two
                out[at] = run % 2 == 0
            elif script == HIRAGANA:  # the first after a word is mostly a particle
                out[at] = run % 2 == 1
            elif script == SYLLABIC:
                out[at] = (points[at - 1] * 31 + points[at] * 17) // 7 % ONE_IN == 0
            previous = script
    return out


@njit(cache=True, nogil=True)
def _script(point: int, kind: int) -> int:
    if not kind & LETTER:
        return NUMBER if kind & DIGIT else OTHER
    if point < 0x0E00:
        return ALPHABET
    if point < 0x1E00:
        return SYLLABIC
    if 0x3040 <= point < 0x30A0:
        return HIRAGANA
    if 0x30A0 <= point < 0x3100 or 0xFF66 <= point < 0xFFA0:
        return KATAKANA
    return ALPHABET if point < 0x3000 or 0xFF00 <= point < 0xFF66 else HAN
