"""The statistics that rules bound, in one pass over each text. docs/stages.md defines them."""

from typing import Any

import numpy as np
import polars as pl
from numba import njit

from corpus_assets.text.utf8 import ALNUM, HAN, LETTER, SPACE, buffers, classes, decode, lower_case

NAMES = ("num_words", "alnum_ratio", "special_char_ratio", "char_rep_ratio", "word_rep_ratio")

GRAM = 10
# Grams and words are compared by 64-bit polynomial hashes.
GRAM_BASE = np.uint64(0x9E3779B97F4A7C15)
GRAM_BASE_POWER = np.uint64(pow(int(GRAM_BASE), GRAM, 2**64))
WORD_BASE = np.uint64(0xC2B2AE3D27D4EB4F)
# Beyond this many grams, sorting in place replaces a table several times the text's size.
LARGEST_TABLE = 1 << 20


def statistics(texts: pl.Series) -> pl.DataFrame:
    values = _statistics(*buffers(texts), classes(), lower_case())
    return pl.DataFrame(dict(zip(NAMES, values, strict=True)))


@njit(cache=True, nogil=True)
def _statistics(
    offsets: np.ndarray, data: np.ndarray, table: np.ndarray, lower: np.ndarray
) -> np.ndarray:
    out = np.zeros((5, len(offsets) - 1))
    for row in range(len(offsets) - 1):
        text = data[offsets[row] : offsets[row + 1]]
        points = np.empty(len(text), np.uint64)
        length = alnum = letters = at = 0
        while at < len(text):
            point, at = decode(text, at)
            points[length] = point
            length += 1
            alnum += table[point] & ALNUM != 0
            letters += table[point] & LETTER != 0
        if length == 0:
            continue
        words = _words(points[:length], table, lower)
        out[0, row] = len(words)
        out[1, row] = alnum / length
        out[2, row] = (length - letters) / length
        if length >= GRAM:
            distinct, counts = _repeats(_grams(points[:length]))
            out[3, row] = _sum_of_largest(counts, int(np.sqrt(distinct))) / (length - GRAM + 1)
        if len(words) >= GRAM:
            out[4, row] = _repeats(_grams(words))[1].sum() / (len(words) - GRAM + 1)
    return out


@njit(cache=True)
def _words(points: np.ndarray, table: np.ndarray, lower: np.ndarray) -> np.ndarray:
    """A hash for each word, from its first letter to its last."""
    words = np.empty(len(points), np.uint64)
    count = 0
    running = to_last_letter = np.uint64(0)
    for point in points:
        kind = table[point]
        if kind & (SPACE | HAN):
            if to_last_letter:
                words[count] = to_last_letter
                count += 1
            running = to_last_letter = np.uint64(0)
            if kind & HAN:
                words[count] = point
                count += 1
        elif kind & LETTER:
            running = to_last_letter = _mixed(running + np.uint64(lower[point]))
        elif running:
            running = _mixed(running + np.uint64(lower[point]))
    if to_last_letter:
        words[count] = to_last_letter
        count += 1
    return words[:count]


@njit(inline="always")
def _mixed(value: np.uint64) -> np.uint64:
    # The shift keeps long periodic words from colliding, as they do in a plain polynomial.
    return (value ^ value >> np.uint64(29)) * WORD_BASE


@njit(cache=True)
def _grams(items: np.ndarray) -> np.ndarray:
    """Overwrites the items with the hash of the gram that starts at each."""
    rolling = np.uint64(0)
    for i in range(GRAM):
        rolling = rolling * GRAM_BASE + items[i]
    last = len(items) - GRAM
    for i in range(last):
        leaving = items[i]
        items[i] = rolling
        rolling = rolling * GRAM_BASE + items[i + GRAM] - leaving * GRAM_BASE_POWER
    items[last] = rolling
    return items[: last + 1]


@njit(cache=True)
def _repeats(grams: np.ndarray) -> tuple[int, np.ndarray]:
    """The number of distinct grams, and the counts of those seen more than once."""
    counts = np.zeros(len(grams), np.int32)
    if len(grams) > LARGEST_TABLE:
        grams.sort()
        first = 0
        for i in range(len(grams)):
            if grams[i] != grams[first]:
                first = i
            counts[first] += 1
    else:
        bits = int(np.log2(len(grams))) + 3
        slots = np.zeros(1 << bits, np.int32)
        for i in range(len(grams)):
            slot: Any = np.int64(grams[i] * WORD_BASE >> np.uint64(64 - bits))
            while slots[slot] and grams[slots[slot] - 1] != grams[i]:
                slot = (slot + 1) & (len(slots) - 1)
            if not slots[slot]:
                slots[slot] = i + 1
            counts[slots[slot] - 1] += 1
    distinct = repeated = 0
    for count in counts:
        distinct += int(count > 0)
        if count > 1:
            counts[repeated] = count
            repeated += 1
    return distinct, counts[:repeated]


@njit(cache=True)
def _sum_of_largest(counts: np.ndarray, how_many: int) -> int:
    if len(counts) <= how_many:
        return counts.sum()
    total = 0
    tally: Any = np.bincount(counts)
    for count in range(len(tally) - 1, 1, -1):
        taken = min(tally[count], how_many)
        total += taken * count
        how_many -= taken
    return total
