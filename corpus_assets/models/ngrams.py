"""Hashed TF-IDF features of up to 700 characters: n-grams of a text's wording and of its shape.

The shape keeps only the kind of each run of characters: see `_spell`. Stored weights depend on
every detail here, so a change needs a new `quality.FORMAT`.
"""

from typing import NamedTuple

import numpy as np
import polars as pl
from numba import njit

from corpus_assets.text.utf8 import buffers, decode, item, put

EXCERPT_CHARS = 700
WORDING_BUCKETS = 1 << 17
SHAPE_BUCKETS = 1 << 15
BUCKETS = WORDING_BUCKETS + SHAPE_BUCKETS
# The widest n-gram, in columns of a terminal: five letters, or two Han characters.
GRAM_WIDTH = 5
# The norm of the shape's features. The norm of the wording's is 1.
SHAPE_NORM = 0.45

_NEWLINE, _SPACE, _DIGIT, _UPPER, _LOWER, _HAN = map(ord, "\n 0Aa字")


class Features(NamedTuple):
    """A sparse matrix in CSR form, a row for each text."""

    values: np.ndarray
    buckets: np.ndarray
    offsets: np.ndarray


def excerpts(texts: pl.Series) -> pl.Series:
    return texts.cast(pl.String).fill_null("").str.strip_chars_start().str.slice(0, EXCERPT_CHARS)


def features(texts: pl.Series, idf: np.ndarray) -> Features:
    return Features(*_features(*buffers(excerpts(texts)), idf.astype(np.float32, copy=False)))


@njit(cache=True, nogil=True)
def dot(
    values: np.ndarray, buckets: np.ndarray, offsets: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Sums each row in order, so that no result depends on the rest of the batch."""
    sums = np.zeros(len(offsets) - 1)
    for row in range(len(sums)):
        total = 0.0
        for at in range(offsets[row], offsets[row + 1]):
            total += np.float64(item(values, at)) * item(weights, item(buckets, at))
        sums[row] = total
    return sums


@njit(cache=True, nogil=True)
def _symbols(code: int) -> tuple[int, int]:
    """What a code point counts as in the wording, and in the shape."""
    # Some sites write all their digits and Latin letters at full width.
    if 0xFF10 <= code <= 0xFF19 or 0xFF21 <= code <= 0xFF3A or 0xFF41 <= code <= 0xFF5A:
        code -= 0xFEE0
    if 0x61 <= code <= 0x7A or 0xC0 <= code < 0x2000:
        return code, _LOWER
    if 0x41 <= code <= 0x5A:
        return code + 0x20, _UPPER
    if 0x30 <= code <= 0x39:
        return _DIGIT, _DIGIT
    if 0x3400 <= code <= 0x9FFF:
        return code, _HAN
    if code == _NEWLINE:
        return _NEWLINE, _NEWLINE
    if code in (0x09, 0x0D, 0x20, 0xA0, 0x3000):
        return _SPACE, _SPACE
    return code, code


@njit(cache=True, nogil=True)
def _spell(data: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The wording and the shape: `Up  12%!` gives `up 00%!` and `Aa 0%!`."""
    wording = np.empty(len(data), np.int32)
    shape = np.empty(len(data), np.int32)
    letters = marks = gap = at = 0
    while at < len(data):
        code, at = decode(data, at)
        letter, mark = _symbols(code)
        # Indents and blank lines tell of the source, not of the text.
        if letter in (_SPACE, _NEWLINE):
            gap = _NEWLINE if gap == _NEWLINE else letter
            continue
        if gap and letters:
            wording[letters] = shape[marks] = gap
            letters += 1
            marks += 1
        gap = 0
        wording[letters] = letter
        letters += 1
        if not marks or shape[marks - 1] != mark:
            shape[marks] = mark
            marks += 1
    return wording[:letters], shape[:marks]


@njit(cache=True, nogil=True)
def _count(
    symbols: np.ndarray,
    wide: int,
    first: int,
    size: int,
    counts: np.ndarray,
    buckets: np.ndarray,
    end: int,
) -> int:
    """Counts the n-grams in the `size` buckets that start at `first`. Each bucket that is new is
    appended to `buckets` at `end`, and the new end is returned."""
    for start in range(len(symbols)):
        state = np.uint64(0)
        width = 0
        for at in range(start, len(symbols)):
            width += wide if item(symbols, at) >= 0x2E80 else 1
            if width > GRAM_WIDTH:
                break
            state = (state + np.uint64(item(symbols, at) + 1)) * np.uint64(0x9E3779B97F4A7C15)
            state ^= state >> np.uint64(29)
            bucket = first + (np.int64(state >> np.uint64(32)) & (size - 1))
            # Always written, and kept only if new, since a branch here would often be mispredicted.
            put(buckets, end, bucket)
            count = item(counts, bucket)
            end += count == 0
            put(counts, bucket, count + 1)
    return end


@njit(cache=True, nogil=True)
def _weigh(
    buckets: np.ndarray,
    counts: np.ndarray,
    damped: np.ndarray,
    idf: np.ndarray,
    norm: float,
    values: np.ndarray,
) -> None:
    """Fills `values` with TF-IDF of the given norm, and clears the counts."""
    squares = 0.0
    for at, bucket in enumerate(buckets):
        value = item(idf, bucket) * item(damped, item(counts, bucket) - 1)
        put(counts, bucket, 0)
        put(values, at, value)
        squares += value * value
    if squares:
        values *= np.float32(norm / np.sqrt(squares))


@njit(cache=True, nogil=True)
def _features(
    ends: np.ndarray, data: np.ndarray, idf: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    buckets = np.empty(2 * GRAM_WIDTH * (ends[-1] - ends[0]) + 1, np.int32)
    values = np.empty(len(buckets), np.float32)
    offsets = np.zeros(len(ends), np.int64)
    counts = np.zeros(BUCKETS, np.uint16)
    damped = 1.0 + np.log(np.arange(1.0, GRAM_WIDTH * EXCERPT_CHARS + 1))  # by count, from 1
    for row in range(len(ends) - 1):
        wording, shape = _spell(data[ends[row] : ends[row + 1]])
        start = offsets[row]
        middle = _count(wording, 2, 0, WORDING_BUCKETS, counts, buckets, start)
        end = _count(shape, 1, WORDING_BUCKETS, SHAPE_BUCKETS, counts, buckets, middle)
        _weigh(buckets[start:middle], counts, damped, idf, 1.0, values[start:middle])
        _weigh(buckets[middle:end], counts, damped, idf, SHAPE_NORM, values[middle:end])
        offsets[row + 1] = end
    return values[: offsets[-1]], buckets[: offsets[-1]], offsets
