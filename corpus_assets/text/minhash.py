"""MinHash signatures with the same bits as datasketch's `affine32` scheme over xxHash32.

A token is one Han character, or a lower-cased run of other letters and digits. A shingle is five
tokens joined by spaces, so Chinese gets character shingles and English word shingles.
"""

from functools import cache
from typing import Any

import numpy as np
import polars as pl
from numba import njit

from corpus_assets.text.utf8 import (
    ALNUM,
    HAN,
    buffers,
    classes,
    decode,
    encode,
    item,
    lower_case,
    put,
)
from corpus_assets.text.xxh32 import PRIME_1, STRIPE, U32, xxh32

PERMUTATIONS = 128
SHINGLE = 5
ASCII_IN_TOKENS = np.array(
    [ord(char.lower() if char.isalnum() else " ") for char in map(chr, range(128))], np.uint8
)


def signatures(texts: pl.Series) -> tuple[np.ndarray, np.ndarray]:
    """A row of 128 uint32 for each text, and each text's number of shingles."""
    return _signatures(*buffers(texts), classes(), lower_case(), *_permutations())


@cache
def _permutations() -> tuple[np.ndarray, np.ndarray]:
    from datasketch import MinHash

    multipliers, offsets = MinHash(PERMUTATIONS, scheme="affine32").permutations
    return np.ascontiguousarray(multipliers, U32), np.ascontiguousarray(offsets, U32)


def one_byte_each(full: np.ndarray) -> np.ndarray:
    """Reduces each value to one byte (b-bit MinHash). Unequal values then agree 1 time in 256."""
    # The low byte would not do: it depends only on the low byte of the shingle's hash.
    return (full * PRIME_1 >> U32(24)).astype(np.uint8)


@njit(cache=True)
def similarity(first: np.ndarray, second: np.ndarray) -> float:
    """The Jaccard similarity that two one-byte signatures estimate."""
    agreeing = 0
    for i in range(PERMUTATIONS):
        agreeing += first[i] == second[i]
    return max(0.0, (agreeing * 256 / PERMUTATIONS - 1) / 255)


@njit(cache=True, nogil=True)
def _signatures(
    offsets: np.ndarray,
    data: np.ndarray,
    table: np.ndarray,
    lower: np.ndarray,
    a: np.ndarray,
    b: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    out = np.empty((len(offsets) - 1, PERMUTATIONS), U32)
    shingles = np.empty(len(offsets) - 1, np.int64)
    for row in range(len(offsets) - 1):
        joined, starts = _tokens(data[offsets[row] : offsets[row + 1]], table, lower)
        hashes = _hashes(joined, starts)
        shingles[row] = len(hashes)
        for k in range(0, PERMUTATIONS, 2):  # two at a time, to load each hash half as often
            first = second = U32(0xFFFFFFFF)
            for i in range(len(hashes)):
                first = min(first, U32(a[k] * hashes[i] + b[k]))
                second = min(second, U32(a[k + 1] * hashes[i] + b[k + 1]))
            out[row, k], out[row, k + 1] = first, second
    return out, shingles


@njit(cache=True)
def _tokens(text: np.ndarray, table: np.ndarray, lower: np.ndarray) -> tuple[np.ndarray, Any]:
    """The tokens, each followed by a space, and the offsets of their starts and the last end."""
    joined = np.empty(2 * len(text) + 1 + STRIPE, np.uint8)
    starts = np.empty(len(text) + 2, np.int32)
    starts[0] = at = end = count = 0
    in_run = False
    while at < len(text):
        point, at = decode(text, at)
        kind = item(table, point)
        alnum = kind & ALNUM != 0
        if point < 0x80:  # without a branch on the character, which would mispredict
            put(joined, end, item(ASCII_IN_TOKENS, point))
            end += alnum | in_run
            put(starts, count + 1, end)
            count += in_run & ~alnum
            in_run = alnum
            continue
        if in_run and kind & (ALNUM | HAN) != ALNUM:
            end, count = _close(joined, end, starts, count)
        if alnum:
            end = encode(np.int64(item(lower, point)), joined, end)
        if kind & HAN:
            end, count = _close(joined, end, starts, count)
        in_run = kind & (ALNUM | HAN) == ALNUM
    if in_run:
        end, count = _close(joined, end, starts, count)
    return joined, starts[: count + 1]


@njit(inline="always")
def _close(joined: np.ndarray, end: int, starts: np.ndarray, count: int) -> tuple[int, int]:
    put(joined, end, 32)
    put(starts, count + 1, end + 1)
    return end + 1, count + 1


@njit(cache=True)
def _hashes(joined: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """The hash of each shingle, without its last space."""
    lengths = np.empty(max(0, len(starts) - SHINGLE), np.int32)
    for i in range(len(lengths)):
        lengths[i] = starts[i + SHINGLE] - starts[i] - 1
    hashes = xxh32(joined, starts[: len(lengths)], lengths)
    for i in range(len(hashes)):
        hashes[i] = _murmur_finish(hashes[i])
    return hashes


@njit(inline="always")
def _murmur_finish(value: Any) -> Any:
    value = U32((value ^ value >> U32(16)) * U32(0x85EBCA6B))
    value = U32((value ^ value >> U32(13)) * U32(0xC2B2AE35))
    return U32(value ^ value >> U32(16))
