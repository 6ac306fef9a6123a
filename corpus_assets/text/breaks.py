"""Cuts texts into pieces of bounded length, each at its best break. Joined, they are the text.

From best to worst, a break is the end of a paragraph, a line, a sentence or a word.
"""

from itertools import pairwise

import numpy as np
import polars as pl
import pyarrow as pa
from numba import njit

from corpus_assets.text.utf8 import SPACE, buffers, classes, decode

# A better break is passed over if it would leave a piece under this share of the limit.
LEAST_SHARE = 0.25

NEWLINE = ord("\n")
CHINESE_STOPS, CHINESE_CLOSERS, COMMAS = (
    tuple(map(ord, s)) for s in ("。！？", "”’」』）", "，；、")
)
LATIN_STOPS, LATIN_CLOSERS = (tuple(map(ord, s)) for s in (".!?", "\"'”’)"))
# The states of `_sentence_end`: which kind of sentence end, if any, was just read.
NOTHING, CHINESE_END, LATIN_END, LATIN_SPACE = range(4)


def pieces(texts: pl.Series, limits: np.ndarray) -> tuple[pl.Series, np.ndarray]:
    """All the pieces in order, and how many each text has. `limits` are in characters."""
    offsets, data = buffers(texts)
    cuts, counts = _cuts(offsets, data, limits.astype(np.int64), classes())
    found = pa.LargeStringArray.from_buffers(len(cuts) - 1, *map(pa.py_buffer, (cuts, data)))
    return pl.Series(texts.name, found), counts


def by_chars(text: str, limit: int) -> list[str]:
    if len(text) <= limit:
        return [text]
    data = np.frombuffer(encoded := text.encode(), np.uint8)
    offsets = np.frombuffer(np.array([0, len(data)], np.int64).tobytes(), np.int64)
    cuts = _cuts(offsets, data, np.array([limit], np.int64), classes())[0].tolist()
    return [encoded[start:end].decode() for start, end in pairwise(cuts)]


@njit(cache=True, nogil=True)
def _cuts(
    offsets: np.ndarray, data: np.ndarray, limits: np.ndarray, table: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    cuts, counts = [offsets[0]], np.ones(len(limits), np.int64)
    for row in range(len(limits)):
        start, stop, least = offsets[row], offsets[row + 1], int(limits[row] * LEAST_SHARE)
        while stop - start > limits[row]:
            low = _ahead(data, start, stop, least)
            high = _ahead(data, low, stop, limits[row] - least)
            if high == stop:
                break
            window = data[low:high]
            start = low + (_line_end(window, table) or _sentence_end(window, table) or high - low)
            cuts.append(start)
            counts[row] += 1
        cuts.append(stop)
    return np.array(cuts), counts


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


@njit(cache=True)
def _sentence_end(text: np.ndarray, table: np.ndarray) -> int:
    """The position after the last sentence, or else after the last word, or else 0."""
    at = sentence = word = 0
    state = NOTHING
    while at < len(text):
        point, at = decode(text, at)
        space = table[point] & SPACE != 0
        if point in CHINESE_STOPS or (state == CHINESE_END and point in CHINESE_CLOSERS):
            state, sentence = CHINESE_END, at
        elif point in LATIN_STOPS or (state == LATIN_END and point in LATIN_CLOSERS):
            state = LATIN_END
        elif space and state in (LATIN_END, LATIN_SPACE):
            state, sentence = LATIN_SPACE, at
        else:
            state = NOTHING
        if space or point in COMMAS:
            word = at
    return sentence or word
