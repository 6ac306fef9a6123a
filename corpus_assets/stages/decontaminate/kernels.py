"""Reduces texts to their letters and digits, and looks up every window of them by its hash.

Lengths are in UTF-8 bytes, so a Han character counts as three letters.
"""

import sys
import unicodedata
from functools import cache
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
from numba import njit

from corpus_assets.text.folding import RADICALS, han_variants
from corpus_assets.text.utf8 import ALNUM, MARK, buffers, classes, decode, encode

SHORT_WINDOW, GRAM = 18, 32
U64 = np.uint64
BASE = U64(0x9E3779B97F4A7C15)
BLOCK = 2048
# The ranges of Unicode that have case or compatibility forms.
FOLDING = [(0, 0x3400), (0xA640, 0xD7A4), (0xF900, 0x12000), (0x16E40, 0x20000), (0x2F800, 0x2FA20)]
# From here on, marks tell words apart, as in Hindi and Thai. Those of Arabic and Hebrew, which come
# before, are optional.
FIRST_VOWEL_MARK = 0x900


@cache
def _folding() -> tuple[np.ndarray, np.ndarray]:
    """A table of what each code point folds to: 0 for nothing, a positive code point, or -n for
    several code points, which start at runs[n] and end at a 0."""
    counted = classes() & ALNUM > 0
    counted[FIRST_VOWEL_MARK:] |= classes()[FIRST_VOWEL_MARK:] & MARK > 0
    table = np.arange(sys.maxunicode + 1, dtype=np.int32) * counted
    runs = [0]
    for point in (point for block in FOLDING for point in range(*block)):
        plain = unicodedata.normalize("NFKD", chr(point)).casefold()
        if plain != chr(point):
            kept = [ord(char) for char in plain if counted[ord(char)]]
            table[point] = -len(runs) if len(kept) > 1 else sum(kept)
            runs += [*kept, 0] * (len(kept) > 1)
    simple = np.arange(len(table), dtype=np.int32)
    simple[list(map(ord, han_variants()))] = list(map(ord, han_variants().values()))
    table = np.where(table > 0, simple[table], table)
    table[list(map(ord, RADICALS))] = simple[list(map(ord, RADICALS))]
    return table, np.array(runs, np.int32)


def normalised(texts: pl.Series) -> pl.Series:
    """Letters and digits alone, in their plain lower-case forms."""
    offsets, data = _normalised(*buffers(texts.fill_null("")), *_folding())
    return pl.Series(
        pa.LargeStringArray.from_buffers(len(texts), *map(pa.py_buffer, (offsets, data)))
    )


@njit(cache=True, nogil=True)
def _normalised(
    offsets: np.ndarray, data: np.ndarray, table: np.ndarray, runs: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    # A few characters fold to more bytes than they had, so the output's size is counted first.
    size, at = 0, offsets[0]
    while at < offsets[-1]:
        point, at = decode(data, at)
        folded = table[point]
        size += (folded > 0) + (folded > 0x7F) + (folded > 0x7FF) + (folded > 0xFFFF)
        while folded < 0 and runs[-folded]:
            size, folded = size + 4, folded - 1
    out, ends, end = np.empty(size, np.uint8), np.zeros(len(offsets), np.int64), 0
    for row in range(len(offsets) - 1):
        at = offsets[row]
        while at < offsets[row + 1]:
            point, at = decode(data, at)
            folded = table[point]
            if folded > 0:
                end = encode(folded, out, end)
            while folded < 0 and runs[-folded]:
                end, folded = encode(runs[-folded], out, end), folded - 1
        ends[row + 1] = end
    return ends, out[:end]


@njit(cache=True, nogil=True)
def windows(
    offsets: np.ndarray, data: np.ndarray, width: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The hash, row and offset of each window of `width` bytes that starts on a whole character."""
    most = offsets[-1] - offsets[0]
    hashes, rows, starts = np.empty(most, U64), np.empty(most, np.int32), np.empty(most, np.int32)
    count = 0
    for row in range(len(offsets) - 1):
        text = data[offsets[row] : offsets[row + 1]]
        more = _hashed(text, width, hashes[count:], starts[count:])
        rows[count : count + more] = row
        count += more
    return hashes[:count], rows[:count], starts[:count]


@njit(cache=True)
def directory(hashes: np.ndarray) -> tuple[np.ndarray, np.ndarray, int]:
    """Divides sorted hashes into buckets. Returns where each bucket starts, each bucket's Bloom
    filter, and the shift that turns a hash into its bucket.

    The filter rejects most windows with one read of memory, however many items there are.
    """
    bits = 12
    while 4 << bits < len(hashes):
        bits += 1
    shift = 64 - bits
    starts, filters = np.zeros((1 << bits) + 1, np.int64), np.zeros(1 << bits, U64)
    for value in hashes:
        bucket = np.int64(value >> U64(shift))
        starts[bucket + 1] += 1
        filters[bucket] |= _filter_bits(value, shift)
    return np.cumsum(starts), filters, shift


@njit(inline="always")
def _filter_bits(value: Any, shift: int) -> Any:
    below, one, place = value >> U64(shift - 18), U64(1), U64(63)
    first, second, third = below & place, below >> U64(6) & place, below >> U64(12) & place
    return one << first | one << second | one << third


@njit(cache=True, nogil=True)
def scan(
    texts: tuple[np.ndarray, np.ndarray],
    pieces: tuple[np.ndarray, np.ndarray],
    postings: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray],
    buckets: tuple[np.ndarray, np.ndarray, int],
    width: int,
) -> np.ndarray:
    """The (row, posting) pairs for which the text holds the posting's window. For a `whole`
    posting, the text must hold its entire piece."""
    (offsets, data), (piece_offsets, piece_data) = texts, pieces
    hashes, piece_of, offset_of, whole = postings
    starts, filters, shift = buckets
    last_seen_in = np.zeros(len(hashes), np.int32)
    values, places = np.empty(BLOCK, U64), np.empty(BLOCK, np.int64)
    found = [(0, 0)]
    for row in range(len(offsets) - 1):
        text = data[offsets[row] : offsets[row + 1]]
        for first in range(0, len(text) - width + 1, BLOCK):
            count = _hashed(text[first : first + BLOCK + width - 1], width, values, places)
            for n in range(_filtered(values[:count], places, filters, shift)):
                bucket = np.int64(values[n] >> U64(shift))
                for posting in range(starts[bucket], starts[bucket + 1]):
                    if hashes[posting] != values[n] or last_seen_in[posting] == row + 1:
                        continue
                    if whole[posting]:
                        piece = piece_of[posting]
                        wanted = piece_data[piece_offsets[piece] : piece_offsets[piece + 1]]
                        if not _stands_at(text, first + places[n] - offset_of[posting], wanted):
                            continue
                    last_seen_in[posting] = row + 1
                    found.append((row, posting))
    return np.array(found)[1:]


@njit(cache=True)
def _hashed(text: np.ndarray, width: int, values: np.ndarray, places: np.ndarray) -> int:
    """Writes the hash and place of each window that starts with a character, and counts them."""
    value, leaving, count = U64(0), BASE, 0
    for at in range(min(len(text), width - 1)):
        value, leaving = (value + U64(text[at])) * BASE, leaving * BASE
    for start in range(len(text) - width + 1):
        value = (value + U64(text[start + width - 1])) * BASE
        values[count], places[count] = value, start
        count += text[start] & 0xC0 != 0x80
        value -= U64(text[start]) * leaving
    return count


@njit(cache=True)
def _filtered(values: np.ndarray, places: np.ndarray, filters: np.ndarray, shift: int) -> int:
    """Moves the windows that pass the Bloom filter to the front, and counts them. The first loop
    has no branch, so that its reads of memory can overlap."""
    count = 0
    passed = np.empty(len(values), np.bool_)
    for n in range(len(values)):
        bits = _filter_bits(values[n], shift)
        passed[n] = filters[values[n] >> U64(shift)] & bits == bits
    for at in np.flatnonzero(passed):
        values[count], places[count] = values[at], places[at]
        count += 1
    return count


@njit(cache=True)
def _stands_at(text: np.ndarray, start: int, wanted: np.ndarray) -> bool:
    if start < 0 or start + len(wanted) > len(text):
        return False
    at = 0
    while at < len(wanted) and text[start + at] == wanted[at]:
        at += 1
    return at == len(wanted)
