"""Cuts texts into pieces of bounded length, each at its best break. Joined, they are the text.

From best to worst, a break is the end of a paragraph, a line, a sentence or a word. Failing all
of those, it is between two graphemes.
"""

from functools import cache
from itertools import pairwise

import numpy as np
import polars as pl
import pyarrow as pa
import regex
from numba import njit

from corpus_assets.text import graphemes
from corpus_assets.text.sentence_ends import sentence_end
from corpus_assets.text.utf8 import SPACE, buffers, classes_with_marks, decode

# A better break is passed over if it would leave a piece under this share of the limit.
LEAST_SHARE = 0.25

NEWLINE = ord("\n")
JOINS_LAST, JOINS_NEXT, FLAG_HALF = 1, 2, 4


def pieces(
    texts: pl.Series, limits: np.ndarray, wary: np.ndarray | bool = False
) -> tuple[pl.Series, np.ndarray]:
    """All the pieces in order, and how many each text has. `limits` are in characters, and `wary`
    is as for `sentence_end`."""
    offsets, data = buffers(texts)
    wary = np.full(len(texts), wary, np.bool_)
    cuts, counts = _cuts(offsets, data, limits.astype(np.int64), wary, *_tables())
    found = pa.LargeStringArray.from_buffers(len(cuts) - 1, *map(pa.py_buffer, (cuts, data)))
    return pl.Series(texts.name, found), counts


def by_chars(text: str, limit: int, wary: bool = False) -> list[str]:
    if len(text) <= limit:
        return [text]
    data = np.frombuffer(encoded := text.encode(), np.uint8)
    offsets = np.frombuffer(np.array([0, len(data)], np.int64).tobytes(), np.int64)
    cuts = _cuts(offsets, data, np.array([limit], np.int64), np.array([wary]), *_tables())[0]
    return [encoded[start:end].decode() for start, end in pairwise(cuts.tolist())]


@cache
def _tables() -> tuple[np.ndarray, np.ndarray]:
    """For each code point: its classes, and how it joins its neighbours."""
    joins = np.zeros(len(classes_with_marks()), np.uint8)
    # The other planes have only Han and private characters.
    for points in (np.arange(0xD800), np.arange(0xF900, 0x20000), np.arange(0xE0000, 0xE1000)):
        every = points.astype("<u4").tobytes().decode("utf-32-le")
        for bit, pattern in (
            (JOINS_LAST, graphemes.JOINS_LAST),
            (JOINS_NEXT, graphemes.JOINS_NEXT),
            (FLAG_HALF, graphemes.FLAG_HALF),
        ):
            joins[list(map(ord, regex.findall(pattern, every)))] |= bit
    return classes_with_marks(), joins


@njit(cache=True, nogil=True)
def _cuts(
    offsets: np.ndarray,
    data: np.ndarray,
    limits: np.ndarray,
    wary: np.ndarray,
    table: np.ndarray,
    joins: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    cuts, counts = [offsets[0]], np.ones(len(limits), np.int64)
    for row in range(len(limits)):
        start, stop, least = offsets[row], offsets[row + 1], int(limits[row] * LEAST_SHARE)
        while stop - start > limits[row]:
            low = _ahead(data, start, stop, least)
            high = _ahead(data, low, stop, limits[row] - least)
            if high == stop:
                break
            end = _line_end(data[low:high], table)
            end = end or sentence_end(data[low:stop], high - low, table, wary[row])
            start = low + end if end else _grapheme_end(data, start, high, joins)
            cuts.append(start)
            counts[row] += 1
        cuts.append(stop)
    return np.array(cuts), counts


@njit(cache=True)
def _grapheme_end(data: np.ndarray, start: int, limit: int, joins: np.ndarray) -> int:
    """As `graphemes.end_before`, in bytes."""
    point, at = decode(data, start)
    end, before = limit, joins[point]
    half_a_flag = before & FLAG_HALF != 0
    while at <= limit:
        point, after = decode(data, at)
        kind = joins[point]
        is_half = kind & FLAG_HALF != 0
        if not (kind & JOINS_LAST or before & JOINS_NEXT or (half_a_flag and is_half)):
            end = at
        at, before, half_a_flag = after, kind, is_half and not half_a_flag
    return end


@njit(cache=True)
def _ahead(data: np.ndarray, at: int, stop: int, chars: int) -> int:
    """The byte position that is `chars` characters after `at`, or `stop` if that comes first."""
    while chars and at < stop:
        run = data[at : min(at + chars, stop)]
        for i in range(len(run)):
            chars -= run[i] & 0xC0 != 0x80
        at += len(run)
    while at < stop and data[at] & 0xC0 == 0x80:
        at += 1
    return at


@njit(cache=True)
def _line_end(text: np.ndarray, table: np.ndarray) -> int:
    """The position after the last blank line, or else after the last line end, or else 0."""
    last = following = 0
    for end in range(len(text), 0, -1):
        if text[np.uint64(end - 1)] != NEWLINE:
            continue
        at, blank = end, following > 0
        while blank and at < following:
            point, at = decode(text, at)
            blank = table[point] & SPACE != 0
        if blank:
            return following
        last, following = max(last, end), end
    return last
