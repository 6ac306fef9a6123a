"""The statistics that the `rules` stage tests, in one pass. docs/stages.md defines them."""

from typing import Any

import numpy as np
import polars as pl
from numba import njit

from corpus_assets.text.utf8 import (
    ALNUM,
    HAN,
    LETTER,
    SPACE,
    UNSPACED,
    buffers,
    classes_with_marks,
    decode,
    item,
    lower_case,
    put,
)

NAMES = ("num_words", "alnum_ratio", "special_char_ratio", "char_rep_ratio", "word_rep_ratio")

U64 = np.uint64
GRAM = 10
# Kana, Thai and the like have no spaces, so a word ends after this many letters, marks aside.
WORD_LETTERS = 4
# Accents that are characters of their own count as letters in a text that spells with them: one
# with an accent in every this many characters. Stray ones do not, as in Data-Juicer.
ACCENT_SPACING = 100
# Grams and words are compared by 64-bit polynomial hashes.
GRAM_BASE = np.uint64(0x9E3779B97F4A7C15)
GRAM_BASE_POWER = np.uint64(pow(int(GRAM_BASE), GRAM, 2**64))
WORD_BASE = np.uint64(0xC2B2AE3D27D4EB4F)
# Above this many grams they are counted by sorting in place, since a hash table would take several
# times the text's size.
LARGEST_TABLE = 1 << 20


def statistics(texts: pl.Series) -> pl.DataFrame:
    values = _statistics(*buffers(texts), classes_with_marks(), lower_case())
    return pl.DataFrame(dict(zip(NAMES, values, strict=True)))


@njit(cache=True, nogil=True)
def _statistics(
    offsets: np.ndarray, data: np.ndarray, table: np.ndarray, lower: np.ndarray
) -> np.ndarray:
    out = np.zeros((5, len(offsets) - 1))
    for row in range(len(offsets) - 1):
        points, words, alnum, letters = _read(data[offsets[row] : offsets[row + 1]], table, lower)
        length = len(points)
        if length == 0:
            continue
        accents = _accents(data[offsets[row] : offsets[row + 1]])
        if accents * ACCENT_SPACING >= length:
            alnum, letters = alnum + accents, letters + accents
        out[0, row] = len(words)
        out[1, row] = alnum / length
        out[2, row] = (length - letters) / length
        if length >= GRAM:
            distinct, counts = _repeats(points)
            out[3, row] = _sum_of_largest(counts, int(np.sqrt(distinct))) / (length - GRAM + 1)
        if len(words) >= GRAM:
            out[4, row] = _repeats(words)[1].sum() / (len(words) - GRAM + 1)
    return out


@njit(cache=True)
def _read(
    text: np.ndarray, table: np.ndarray, lower: np.ndarray
) -> tuple[np.ndarray, np.ndarray, int, int]:
    """Returns the text's code points, a hash of each word from its first letter to its last, the
    number of letters and digits, and the number of letters."""
    points, words = np.empty(len(text), U64), np.empty(len(text) // 2 + 2, U64)
    length = count = alnum = letters = at = 0
    held = held_by = 0  # unspaced letters, and the number of the word that has them
    running = to_last_letter = U64(0)
    while at < len(text):
        point, at = decode(text, at)
        kind = item(table, point)
        put(points, length, point)
        length += 1
        letter, ends = kind & LETTER != 0, kind & (SPACE | HAN) != 0
        alnum += kind & ALNUM != 0
        letters += letter
        # Arithmetic replaces a branch here, which would be mispredicted at the end of every word.
        put(words, count, to_last_letter)
        count += ends & (to_last_letter != 0)
        if kind & HAN:
            put(words, count, point)
            count += 1
            running = to_last_letter = U64(0)
            continue
        if kind & UNSPACED:
            held = held + 1 if held_by == count else 1
            if held > WORD_LETTERS:
                count, held, running = count + 1, 1, U64(0)
            held_by = count
        within = _mask(letter | ~ends & (running != 0))
        running = _mixed(running + U64(item(lower, point))) & within
        to_last_letter = running & _mask(letter) | to_last_letter & _mask(~letter & ~ends)
    put(words, count, to_last_letter)
    return points[:length], words[: count + (to_last_letter != 0)], alnum, letters


@njit(cache=True)
def _accents(text: np.ndarray) -> int:
    """Counts U+0300 to U+036F by their bytes, which needs no branch."""
    count = 0
    for i in range(len(text) - 1):
        first, second = item(text, i), item(text, i + 1)
        count += (first == 0xCC) | (first == 0xCD) & (second < 0xB0)
    return count


@njit(inline="always")
def _mask(condition: Any) -> np.uint64:
    return U64(0) - U64(condition)


@njit(inline="always")
def _mixed(value: np.uint64) -> np.uint64:
    # The rotation keeps long periodic words from colliding, as they do in a plain polynomial.
    return (value << U64(29) | value >> U64(35)) * WORD_BASE


@njit(cache=True)
def _repeats(items: np.ndarray) -> tuple[int, np.ndarray]:
    """The number of distinct grams, and the counts of those seen more than once."""
    suspects = _crowded_grams(items)
    counts = _by_sorting(suspects) if len(suspects) > LARGEST_TABLE else _by_table(suspects)
    distinct, repeated = len(items) - GRAM + 1 - len(suspects), 0
    for count in counts:
        distinct += count > 0
        put(counts, repeated, count)
        repeated += count > 1
    return distinct, counts[:repeated]


@njit(cache=True)
def _crowded_grams(items: np.ndarray) -> np.ndarray:
    """Overwrites the items with the hashes of the grams that may repeat.

    Most grams are alone in their slot of a sparse table, and so need no exact count.
    """
    bits = min(int(np.log2(len(items))) + 4, 26)
    shift, crowd = U64(64 - bits), np.zeros(1 << bits, np.uint8)
    rolling = U64(0)
    for i in range(GRAM - 1):
        rolling = (rolling + items[i]) * GRAM_BASE
    for i in range(len(items) - GRAM + 1):
        gram = (rolling + item(items, i + GRAM - 1)) * GRAM_BASE
        rolling = gram - item(items, i) * GRAM_BASE_POWER
        put(items, i, gram)
        crowd[gram >> shift] = crowd[gram >> shift] << 1 | 1
    left = 0
    for gram in items[: len(items) - GRAM + 1]:
        put(items, left, gram)
        left += crowd[gram >> shift] > 1
    return items[:left]


@njit(cache=True)
def _by_table(grams: np.ndarray) -> np.ndarray:
    """Counts grams in a hash table. A count is at its gram's first occurrence, and 0 elsewhere."""
    counts = np.zeros(len(grams), np.int32)
    bits = int(np.log2(len(grams) + 1)) + 4
    slots = np.full(1 << bits, len(grams), np.int32)
    for i in range(len(grams)):
        slot: Any = np.int64(grams[i] * WORD_BASE >> U64(64 - bits))
        # An empty slot reads as this gram itself, so that the loop is entered only on a collision.
        while item(grams, min(item(slots, slot), i)) != grams[i]:
            slot = (slot + 1) & (len(slots) - 1)
        first = min(item(slots, slot), i)
        put(slots, slot, first)
        put(counts, first, item(counts, first) + 1)
    return counts


@njit(cache=True)
def _by_sorting(grams: np.ndarray) -> np.ndarray:
    counts = np.zeros(len(grams), np.int32)
    grams.sort()
    first = 0
    for i in range(len(grams)):
        if grams[i] != grams[first]:
            first = i
        counts[first] += 1
    return counts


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
