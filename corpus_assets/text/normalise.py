"""A text's normal form for exact comparison: white space collapsed, trimmed and lower-cased."""

import hashlib
from itertools import pairwise

import numpy as np
import polars as pl
import pyarrow as pa
from numba import njit

from corpus_assets.text.utf8 import SPACE, buffers, classes, decode, encode, item, lower_case, put

ASCII = np.array(
    [ord(" " if char.isspace() else char.lower()) for char in map(chr, range(128))], np.uint8
)


def normalised(texts: pl.Series) -> pl.Series:
    offsets, data = _normalised(*buffers(texts), classes(), lower_case())
    return pl.Series(
        pa.LargeStringArray.from_buffers(len(texts), *map(pa.py_buffer, (offsets, data)))
    )


def digests(texts: pl.Series) -> pl.Series:
    """SHA-1 of each normal form. Null for a blank text."""
    offsets, data = _normalised(*buffers(texts), classes(), lower_case())
    spans, view = pairwise(offsets.tolist()), data.data
    found = [
        hashlib.sha1(view[start:end]).digest() if end > start else None for start, end in spans
    ]
    return pl.Series("digest", found, pl.Binary)


@njit(cache=True, nogil=True)
def _normalised(
    offsets: np.ndarray, data: np.ndarray, table: np.ndarray, lower: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    # A few two-byte capitals have a three-byte lower case.
    out = np.empty((offsets[-1] - offsets[0]) * 3 // 2 + 1, np.uint8)
    ends = np.zeros(len(offsets), np.int64)
    end = 0
    for row in range(len(offsets) - 1):
        at, stop, after_space = offsets[row], offsets[row + 1], True
        while at < stop:
            point, at = decode(data, at)
            if point < 0x80:  # without a branch on the character, which would mispredict
                char = item(ASCII, point)
                put(out, end, char)
                end += (char != 32) | ~after_space
                after_space = char == 32
            elif not item(table, point) & SPACE:
                end, after_space = encode(np.int64(item(lower, point)), out, end), False
            elif not after_space:
                put(out, end, 32)
                end, after_space = end + 1, True
        if after_space and end > ends[row]:
            end -= 1
        ends[row + 1] = end
    return ends, out[:end]
