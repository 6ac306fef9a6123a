"""The statistics that the `rules` stage tests. docs/stages.md defines them.

A text goes through several short loops and not one long one, so that most are vectorised.
"""

from typing import Any

import numpy as np
import polars as pl
from numba import njit

from corpus_assets.text.grams import GRAM, repeats, room_for
from corpus_assets.text.lanes import (
    LANES,
    STOP,
    bits,
    copy_until_stop,
    leading_zeros,
    load,
    note_positions,
)
from corpus_assets.text.utf8 import (
    ALNUM,
    HAN,
    LETTER,
    SPACE,
    UNSPACED,
    ascii_lower,
    buffers,
    classes_with_marks,
    decode,
    in_blocks,
    item,
    longest,
    lower_case,
    put,
)

NAMES = ("num_words", "alnum_ratio", "special_char_ratio", "char_rep_ratio", "word_rep_ratio")

U8, U32, U64 = np.uint8, np.uint32, np.uint64
# Kana, Thai and the like have no spaces, so a word ends after this many letters, marks aside.
WORD_LETTERS = 4
# Accents that are characters of their own count as letters in a text that spells with them: one
# with an accent in every this many characters. Stray ones do not, as in Data-Juicer.
ACCENT_SPACING = 100
# A class bit for the letter that starts such a word.
CUT = 128
ENDS_A_WORD, STARTS_A_WORD = SPACE | HAN, HAN | CUT
EACH_BYTE = 0x0101010101010101
EIGHT_LETTERS, EIGHT_STOPS = U64(LETTER * EACH_BYTE), U64(STOP * EACH_BYTE)
# Words are compared by 64-bit hashes. One of up to `SHORT` ASCII characters is hashed at once.
WORD_BASE, SHORT = U64(0xC2B2AE3D27D4EB4F), 16
# Row n masks the first n of sixteen bytes.
FIRST_BYTES = (np.tri(SHORT + 1, SHORT, -1, U8) * U8(0xFF)).view(U64)


def statistics(texts: pl.Series) -> pl.DataFrame:
    tables = classes_with_marks(), lower_case()
    values = np.hstack([_statistics(*buffers(block), *tables) for block in in_blocks(texts)])
    return pl.DataFrame(dict(zip(NAMES, values, strict=True)))


@njit(cache=True, nogil=True)
def _statistics(
    offsets: np.ndarray, data: np.ndarray, table: np.ndarray, lower: np.ndarray
) -> np.ndarray:
    out, size = np.zeros((5, len(offsets) - 1)), longest(offsets) + LANES
    points, kinds, small = np.empty(size, U32), np.empty(size, U8), np.empty(size, U8)
    starts, words, room = np.empty(size, U32), np.empty(size, U64), room_for(size)
    for row in range(len(offsets) - 1):
        length = _decode(data, offsets[row], offsets[row + 1], points)
        if length == 0:
            continue
        alnum, letters = _classify(points, length, table, kinds, small)
        out[0, row] = count = _find_words(kinds, length, starts)
        out[1, row] = alnum / length
        out[2, row] = (length - letters) / length
        if length >= GRAM:
            out[3, row] = repeats(points, length, room, True) / (length - GRAM + 1)
        if count >= GRAM:
            _hash_words(points, kinds, small, lower, starts, count, words)
            out[4, row] = repeats(words, count, room, False) / (count - GRAM + 1)
    return out


@njit(cache=True)
def _decode(data: np.ndarray, at: int, end: int, points: np.ndarray) -> int:
    length = 0
    while at < end:
        if item(data, at) < STOP and at + LANES <= len(data):
            copied = min(copy_until_stop(data, at, points, length), end - at)
            at, length = at + copied, length + copied
        else:
            point, at = decode(data, at)
            put(points, length, point)
            length += 1
    return length


@njit(cache=True)
def _classify(
    points: np.ndarray, length: int, table: np.ndarray, kinds: np.ndarray, small: np.ndarray
) -> tuple[Any, Any]:
    """Fills `kinds` with each character's class, and `small` with its lower case or else `STOP`.
    Returns the number of letters and digits, and the number of letters."""
    for i in range(length):
        put(kinds, i, item(table, item(points, i)))
    for i in range(LANES):
        put(kinds, length + i, 0)
    accents = alnum = letters = U32(0)
    seen = U8(0)
    for i in range(length):
        point, kind = item(points, i), item(kinds, i)
        put(small, i, ascii_lower(U8(min(point, U32(STOP)))))
        accents = U32(accents + (U32(point - U32(0x300)) < U32(0x70)))
        alnum, letters = U32(alnum + (kind & ALNUM != 0)), U32(letters + (kind & LETTER != 0))
        seen = U8(seen | kind)
    if seen & UNSPACED:
        _cut_unspaced(kinds, length)
    spelling = np.int64(accents) * (np.int64(accents) * ACCENT_SPACING >= length)
    return np.int64(alnum) + spelling, np.int64(letters) + spelling


@njit(inline="always")
def _cut_unspaced(kinds: np.ndarray, length: int) -> None:
    held = 0
    for i in range(length):
        held = 0 if item(kinds, i) & ENDS_A_WORD else held + (item(kinds, i) & UNSPACED != 0)
        if held > WORD_LETTERS:
            put(kinds, i, item(kinds, i) | CUT)
            held = 1


@njit(cache=True)
def _find_words(kinds: np.ndarray, length: int, starts: np.ndarray) -> int:
    """Notes each word's first letter, and then the text's end. Returns the number of words."""
    count, waiting = 0, U64(1)
    for at in range(0, length, LANES):
        letters, ends = bits(kinds, at, LETTER), bits(kinds, at, ENDS_A_WORD)
        others = ~(letters | ends)
        # The carry of this sum runs from each word's end over any other characters that follow.
        reached = others + (ends << U64(1) | waiting)
        waiting = ends >> U64(63) | U64(reached < others)
        firsts = reached & letters | bits(kinds, at, STARTS_A_WORD)
        count = note_positions(firsts, at, starts, count)
    put(starts, count, length)
    return count


@njit(cache=True)
def _hash_words(
    points: np.ndarray,
    kinds: np.ndarray,
    small: np.ndarray,
    lower: np.ndarray,
    starts: np.ndarray,
    count: int,
    words: np.ndarray,
) -> None:
    """Hashes each word from its first letter to its last, in lower case."""
    for word in range(count):
        start = np.int64(item(starts, word))
        if item(kinds, start) & HAN:
            put(words, word, item(points, start))
            continue
        end = _after_last_letter(kinds, np.int64(item(starts, word + 1)))
        first, second = _bytes_of(small, start, end)
        if end - start > SHORT or (first | second) & EIGHT_STOPS:
            running = seen = U64(0)
            for i in range(start, end):
                point = item(lower, item(points, i))
                running, seen = _mixed(running + point), seen | point
                put(small, i, point)
            # The lower case of İ and of the Kelvin sign is ASCII.
            is_short = end - start <= SHORT and seen < STOP
            first, second = _bytes_of(small, start, end) if is_short else (running, EIGHT_STOPS)
        put(words, word, _mixed(first) + second)


@njit
def _after_last_letter(kinds: np.ndarray, end: Any) -> Any:
    while end >= 8:
        letters = load(kinds, end - 8) & EIGHT_LETTERS
        if letters:
            return end - np.int64(leading_zeros(letters) >> U64(3))
        end -= 8
    while not item(kinds, end - 1) & LETTER:
        end -= 1
    return end


@njit(inline="always")
def _bytes_of(small: np.ndarray, start: Any, end: Any) -> tuple[Any, Any]:
    length = U64(min(end - start, SHORT))
    return load(small, start) & FIRST_BYTES[length, 0], load(small, start + 8) & FIRST_BYTES[
        length, 1
    ]


@njit(inline="always")
def _mixed(value: Any) -> Any:
    value *= WORD_BASE
    value = (value ^ value >> U64(32)) * WORD_BASE
    return value ^ value >> U64(29)
