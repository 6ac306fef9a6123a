"""What the kernels share: a column's UTF-8 buffers, and tables of character classes."""

import sys
import unicodedata
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
from numba import njit

from corpus_assets.text.loading import load_kernels_quickly

load_kernels_quickly()

LETTER, ALNUM, SPACE, HAN, LATIN = 1, 2, 4, 8, 16
# A mark that spells a word, such as a Hindi vowel. A letter of another script without spaces.
MARK, UNSPACED = 32, 64

HAN_RANGES = [(0x3400, 0x4DBF), (0x4E00, 0x9FFF), (0xF900, 0xFAFF), (0x20000, 0x323AF)]
LATIN_RANGES = [(0x41, 0x24F), (0x1E00, 0x1EFF), (0xFF21, 0xFF5A)]
# Thai and Lao, Burmese, Khmer.
SOUTHEAST_ASIAN = [(0xE00, 0xEFF), (0x1000, 0x109F), (0x1780, 0x17FF)]
# Those, Tibetan, and kana at both widths.
UNSPACED_RANGES = [*SOUTHEAST_ASIAN, (0xF00, 0xFFF), (0x3041, 0x30FF), (0xFF66, 0xFF9F)]
# The marks that belong to one script. The accents that all scripts share are left out.
MARK_RANGES = [(0x483, 0x1AAF), (0x1B00, 0x1CFF), (0x3099, 0x309A), (0xA800, 0xABFF)]
ACCENTS = slice(0x300, 0x370)
# No letter, digit or space lies beyond the first four planes of Unicode.
IN_USE = 0x40000
BLOCK_BYTES = 4 * 2**20


def buffers(texts: pl.Series) -> tuple[np.ndarray, np.ndarray]:
    """Arrow's offsets and bytes: text i is data[offsets[i]:offsets[i + 1]]."""
    array = texts.rechunk().to_arrow().cast(pa.large_binary())
    _, offsets, data = array.buffers()
    ends = np.frombuffer(offsets, np.int64)[array.offset : array.offset + len(array) + 1]
    return _read_only(ends), _read_only(np.frombuffer(data or b"", np.uint8))


def in_blocks(texts: pl.Series) -> list[pl.Series]:
    """Slices of about `BLOCK_BYTES`, and at least one. The copies that a kernel makes of a slice
    reuse the same memory, where those of a whole shard would each need fresh pages."""
    sizes = texts.str.len_bytes().fill_null(0).to_numpy()
    cuts = np.flatnonzero(np.diff(sizes.cumsum() // BLOCK_BYTES)) + 1
    return [texts[start:end] for start, end in pairwise([0, *cuts.tolist(), len(texts)])]


def _read_only(array: np.ndarray) -> np.ndarray:
    # numba compiles again for arrays that differ only in this flag.
    array.flags.writeable = False
    return array


def _every_character() -> np.ndarray:
    return np.arange(IN_USE, dtype=np.uint32).view("U1")


@cache
def classes() -> np.ndarray:
    """For each code point, its class bits as Python's own `str` methods give them."""
    every = _every_character()
    letter = np.strings.isalpha(every).view(np.uint8)
    table = np.zeros(sys.maxunicode + 1, np.uint8)
    table[:IN_USE] = letter * LETTER
    for bit, test in ((ALNUM, np.strings.isalnum), (SPACE, np.strings.isspace)):
        table[:IN_USE] |= test(every).view(np.uint8) * bit
    for bit, ranges in ((HAN, HAN_RANGES), (LATIN, LATIN_RANGES), (UNSPACED, UNSPACED_RANGES)):
        for first, last in ranges:
            table[first : last + 1] |= letter[first : last + 1] * bit
    points = (point for first, last in MARK_RANGES for point in range(first, last + 1))
    table[[point for point in points if unicodedata.category(chr(point))[0] == "M"]] |= MARK
    return table


@cache
def classes_with_marks() -> np.ndarray:
    """As `classes`, but a `MARK` is a letter too."""
    return classes() | (classes() & MARK > 0) * np.uint8(LETTER | ALNUM)


@cache
def lower_case() -> np.ndarray:
    """For each code point, the first code point of its lower case."""
    table = np.arange(sys.maxunicode + 1, dtype=np.uint32)
    for point in np.flatnonzero(np.strings.istitle(_every_character())):
        table[point] = ord(chr(point).lower()[0])
    return table


@njit
def item(array: np.ndarray, index: Any) -> Any:
    """array[index], without the test for a negative index that slows a tight loop."""
    return array[np.uint64(index)]


@njit
def put(array: np.ndarray, index: Any, value: Any) -> None:
    array[np.uint64(index)] = value


@njit(inline="always")
def decode(data: np.ndarray, at: int) -> tuple[Any, int]:
    """The code point at a byte position, and the next position. Arrow's UTF-8 is valid."""
    first = np.int64(item(data, at))
    if first < 0x80:
        return first, at + 1
    second = np.int64(item(data, at + 1)) & 0x3F
    if first < 0xE0:
        return (first & 0x1F) << 6 | second, at + 2
    third = np.int64(item(data, at + 2)) & 0x3F
    if first < 0xF0:
        return (first & 0x0F) << 12 | second << 6 | third, at + 3
    fourth = np.int64(item(data, at + 3)) & 0x3F
    return (first & 0x07) << 18 | second << 12 | third << 6 | fourth, at + 4


@njit(inline="always")
def encode(point: Any, out: np.ndarray, at: int) -> int:
    """Writes a code point at a byte position, and returns the next position."""
    if point < 0x80:
        put(out, at, point)
        return at + 1
    if 0x800 <= point < 0x10000:  # covers common Chinese, so it skips the loop
        put(out, at, 0xE0 | point >> 12)
        put(out, at + 1, 0x80 | point >> 6 & 0x3F)
        put(out, at + 2, 0x80 | point & 0x3F)
        return at + 3
    more = 1 if point < 0x800 else 3
    put(out, at, (0xFF80 >> more) & 0xFF | point >> 6 * more)
    for i in range(1, more + 1):
        put(out, at + i, 0x80 | (point >> 6 * (more - i)) & 0x3F)
    return at + more + 1


@njit(inline="always")
def longest(offsets: np.ndarray) -> int:
    """The bytes of the longest text."""
    most = 0
    for row in range(len(offsets) - 1):
        most = max(most, offsets[row + 1] - offsets[row])
    return most


@njit(inline="always")
def is_within(byte: Any, first: int, last: int) -> Any:
    """In eight bits, so that a vector holds as many bytes as it can."""
    return np.uint8(byte - np.uint8(first)) <= np.uint8(last - first)


@njit(inline="always")
def ascii_lower(byte: Any) -> Any:
    return np.uint8(byte | np.uint8(32)) if is_within(byte, 0x41, 0x5A) else byte


@njit(inline="always")
def is_common_han(data: np.ndarray, at: int) -> Any:
    """Whether the character there is one of U+4E00 to U+9FFF, which all have three bytes."""
    return 0xE4B8 <= np.int64(item(data, at)) << 8 | np.int64(item(data, at + 1)) < 0xEA00
