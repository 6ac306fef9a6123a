"""Counts and replaces single characters. Polars answers once for each distinct character, and a
kernel applies the answers, which is several times faster than a pattern that matches everywhere."""

import sys
from collections.abc import Callable, Sequence

import numpy as np
import polars as pl
import pyarrow as pa
from numba import njit

from corpus_assets.text.utf8 import buffers, decode, item, put

POINTS = sys.maxunicode + 1


def counts(texts: pl.Series, patterns: Sequence[str]) -> list[list[int]]:
    """For each of up to eight patterns, how many characters of each text it matches."""
    offsets, data = buffers(texts)
    points, characters = _distinct(offsets, data)
    table = np.zeros(POINTS, np.uint8)
    for bit, pattern in enumerate(patterns):
        table[points[characters.str.contains(pattern).to_numpy()]] |= 1 << bit
    return _counted(offsets, data, table).T[: len(patterns)].tolist()


def replaced(texts: pl.Series, change: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """Each text with its characters changed one by one. `change` is given a series of single
    characters. Where it returns null for one, every text that has that character is null."""
    offsets, data = buffers(texts)
    points, characters = _distinct(offsets, data)
    if (new := change(characters)).equals(characters):
        return texts
    places = np.zeros(POINTS, np.int32)
    places[points] = np.where(new.is_null().to_numpy(), -1, np.arange(len(new)))
    # Room for the worst case. What is not written to takes no memory.
    growth = (new.str.len_bytes().fill_null(0) / characters.str.len_bytes()).to_numpy().max()
    out = np.empty(int(growth * (offsets[-1] - offsets[0])) + 1, np.uint8)
    ends, refused = _replaced(offsets, data, places, *buffers(new), out)
    array = pa.LargeStringArray.from_buffers(len(texts), pa.py_buffer(ends), pa.py_buffer(out))
    return pl.Series(texts.name, array).set(texts.is_null() | pl.Series(refused), None)


def _distinct(offsets: np.ndarray, data: np.ndarray) -> tuple[np.ndarray, pl.Series]:
    points = np.flatnonzero(_seen(offsets, data))
    return points, pl.Series(list(map(chr, points.tolist())), dtype=pl.String)


@njit(cache=True, nogil=True)
def _seen(offsets: np.ndarray, data: np.ndarray) -> np.ndarray:
    seen = np.zeros(POINTS, np.bool_)
    at, stop = offsets[0], offsets[-1]
    while at < stop:
        point, at = decode(data, at)
        put(seen, point, True)
    return seen


@njit(cache=True, nogil=True)
def _counted(offsets: np.ndarray, data: np.ndarray, table: np.ndarray) -> np.ndarray:
    totals = np.zeros((len(offsets) - 1, 8), np.int64)
    # A byte's bits are spread over the bytes of a word, so that one addition counts all eight.
    spread = np.zeros(256, np.int64)
    for bits in range(256):
        for bit in range(8):
            spread[bits] |= (bits >> bit & 1) << 8 * bit
    for row in range(len(totals)):
        at, end = offsets[row], offsets[row + 1]
        while at < end:
            packed, stop = 0, min(end, at + 127)
            while at < stop:
                point, at = decode(data, at)
                packed += item(spread, item(table, point))
            for bit in range(8):
                totals[row, bit] += packed >> 8 * bit & 0xFF
    return totals


@njit(cache=True, nogil=True)
def _replaced(
    offsets: np.ndarray,
    data: np.ndarray,
    places: np.ndarray,
    new_offsets: np.ndarray,
    new_data: np.ndarray,
    out: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """`places` has the index of each character's replacement, or -1 if it has none."""
    ends, refused = np.zeros(len(offsets), np.int64), np.zeros(len(offsets) - 1, np.bool_)
    length = 0
    for row in range(len(refused)):
        at, stop = offsets[row], offsets[row + 1]
        while at < stop:
            point, at = decode(data, at)
            place = item(places, point)
            if place < 0:
                refused[row] = True
                continue
            for each in range(item(new_offsets, place), item(new_offsets, place + 1)):
                put(out, length, item(new_data, each))
                length += 1
        ends[row + 1] = length
    return ends, refused
