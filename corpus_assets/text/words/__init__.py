"""Cuts text into the tokens that the published filters count: words, numbers and punctuation.

The filters' limits were chosen with spaCy's tokens, and with jieba's for Chinese, so these follow
them closely. Each way of cutting only marks where a token starts. White space ends a token too.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl
from numba import njit

from corpus_assets.core.languages import LANGUAGES
from corpus_assets.text.utf8 import buffers, decode, item, put
from corpus_assets.text.words import chinese, spaced, unspaced
from corpus_assets.text.words.characters import SPACE, kinds

# Texts are taken this many bytes at a time, so that their arrays stay in the processor's cache.
BATCH_BYTES = 1 << 18


class Tokens(NamedTuple):
    """Text i is points[offsets[i]:offsets[i + 1]], and its tokens are those from firsts[i] up to
    firsts[i + 1]. Token k is text[starts[k]:ends[k]]."""

    offsets: np.ndarray
    points: np.ndarray
    firsts: np.ndarray
    starts: np.ndarray
    ends: np.ndarray


def token_batches(texts: pl.Series, language: str) -> Iterator[Tokens]:
    """The tokens of a few texts at a time, in order. There is always at least one batch."""
    byte_offsets, data = buffers(texts)
    steps = np.flatnonzero(np.diff(byte_offsets[:-1] // BATCH_BYTES)) + 1
    for first, last in pairwise([0, *steps, len(texts)]):
        offsets, points = _decoded(byte_offsets[first : last + 1], data)
        cuts = _cuts(offsets, points, language)
        yield Tokens(offsets, points, *_spans(offsets, points, cuts, kinds()))


def tokens_of(text: str, language: str) -> list[str]:
    [tokens] = token_batches(pl.Series([text]), language)
    return [text[start:end] for start, end in zip(tokens.starts, tokens.ends, strict=True)]


def _cuts(offsets: np.ndarray, points: np.ndarray, language: str) -> np.ndarray:
    if language == "chinese":
        return chinese.cuts(offsets, points)
    if language in LANGUAGES and not LANGUAGES[language].spaced:
        return unspaced.cuts(offsets, points, kinds())
    return spaced.cuts(offsets, points, language)


@njit(cache=True, nogil=True)
def _decoded(byte_offsets: np.ndarray, data: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    offsets = np.zeros(len(byte_offsets), np.int64)
    points = np.empty(byte_offsets[-1] - byte_offsets[0], np.int32)
    length = 0
    for row in range(len(offsets) - 1):
        at, stop = byte_offsets[row], byte_offsets[row + 1]
        while at < stop:
            point, at = decode(data, at)
            put(points, length, point)
            length += 1
        offsets[row + 1] = length
    return offsets, points[:length]


@njit(cache=True, nogil=True)
def _spans(
    offsets: np.ndarray, points: np.ndarray, cuts: np.ndarray, table: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    firsts = np.zeros(len(offsets), np.int64)
    starts, ends = np.empty(len(points) + 1, np.int32), np.empty(len(points) + 1, np.int32)
    begun = ended = 0
    for row in range(len(offsets) - 1):
        base, within = offsets[row], False
        for i in range(offsets[row + 1] - base):
            filled = item(table, item(points, base + i)) & SPACE == 0
            cut = item(cuts, base + i)
            # Arithmetic replaces the branches, which would be mispredicted at every word.
            put(starts, begun, i)
            put(ends, ended, i)
            begun += filled & (cut | ~within)
            ended += within & (cut | ~filled)
            within = filled
        ends[ended] = offsets[row + 1] - base
        ended = firsts[row + 1] = begun
    return firsts, starts[:begun], ends[:begun]
