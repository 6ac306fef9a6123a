"""MinHash signatures with the same bits as datasketch's `affine32` scheme over xxHash32.

A token is one Han character, or a lower-cased run of other letters and digits. A shingle is five
tokens joined by spaces, so Chinese gets character shingles and English word shingles.
"""

from typing import Any

import numpy as np
import polars as pl
from numba import njit

from corpus_assets.text.utf8 import ALNUM, HAN, buffers, classes, decode, encode, lower_case

PERMUTATIONS = 128
SHINGLE = 5

U32 = np.uint32
PRIME_1, PRIME_2, PRIME_3 = U32(2654435761), U32(2246822519), U32(3266489917)
PRIME_4, PRIME_5 = U32(668265263), U32(374761393)


def signatures(texts: pl.Series) -> tuple[np.ndarray, np.ndarray]:
    """A row of 128 uint32 for each text, and each text's number of shingles."""
    random = np.random.RandomState(1)
    a = random.randint(0, 1 << 31, PERMUTATIONS, dtype=U32) * U32(2) + U32(1)
    b = random.randint(0, 1 << 32, PERMUTATIONS, dtype=U32)
    return _signatures(*buffers(texts), classes(), lower_case(), a, b)


def one_byte_each(full: np.ndarray) -> np.ndarray:
    """b-bit MinHash: a quarter of the size, and unequal values agree once in 256 times."""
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
        hashes = np.empty(max(0, len(starts) - SHINGLE), U32)
        for i in range(len(hashes)):
            hashes[i] = _murmur_finish(_xxh32(joined, starts[i], starts[i + SHINGLE] - 1))
        shingles[row] = len(hashes)
        for k in range(PERMUTATIONS):
            least = U32(0xFFFFFFFF)
            for i in range(len(hashes)):
                least = min(least, U32(a[k] * hashes[i] + b[k]))
            out[row, k] = least
    return out, shingles


@njit(cache=True)
def _tokens(text: np.ndarray, table: np.ndarray, lower: np.ndarray) -> tuple[np.ndarray, Any]:
    """The tokens, each followed by a space; and where each starts, then where the last ends."""
    joined = np.empty(2 * len(text) + 1, np.uint8)
    starts = np.empty(len(text) + 1, np.int32)
    at = end = count = 0
    in_run = False
    while at < len(text):
        point, at = decode(text, at)
        kind = table[point] & (ALNUM | HAN)
        if kind:
            if in_run and kind == ALNUM:
                end -= 1
            else:
                starts[count] = end
                count += 1
            end = encode(np.int64(lower[point]), joined, end) + 1  # type: ignore[arg-type]
            joined[end - 1] = 32
        in_run = kind == ALNUM
    starts[count] = end
    return joined, starts[: count + 1]


@njit(inline="always")
def _word(data: np.ndarray, at: int) -> Any:
    i = np.uint64(at)
    one = np.uint64(1)
    low = U32(data[i]) | U32(data[i + one]) << U32(8)
    return U32(
        low | U32(data[i + one + one]) << U32(16) | U32(data[i + one + one + one]) << U32(24)
    )


@njit(inline="always")
def _rotated(value: Any, by: int) -> Any:
    return U32(U32(value) << U32(by) | U32(value) >> U32(32 - by))


@njit(inline="always")
def _lane(lane: Any, word: Any) -> Any:
    return U32(_rotated(lane + word * PRIME_2, 13) * PRIME_1)


@njit(inline="always")
def _xxh32(data: np.ndarray, at: int, end: int) -> Any:
    """xxHash32 with seed 0. The library's cannot be called from compiled code."""
    length = end - at
    value = PRIME_5
    if length >= 16:
        v1, v2, v3, v4 = U32(PRIME_1 + PRIME_2), PRIME_2, U32(0), U32(U32(0) - PRIME_1)
        while at + 16 <= end:
            v1, v2 = _lane(v1, _word(data, at)), _lane(v2, _word(data, at + 4))
            v3, v4 = _lane(v3, _word(data, at + 8)), _lane(v4, _word(data, at + 12))
            at += 16
        value = U32(_rotated(v1, 1) + _rotated(v2, 7) + _rotated(v3, 12) + _rotated(v4, 18))
    value = U32(value + U32(length))
    while at + 4 <= end:
        value = U32(_rotated(value + _word(data, at) * PRIME_3, 17) * PRIME_4)
        at += 4
    while at < end:
        value = U32(_rotated(value + U32(data[at]) * PRIME_5, 11) * PRIME_1)
        at += 1
    value = U32((value ^ value >> U32(15)) * PRIME_2)
    value = U32((value ^ value >> U32(13)) * PRIME_3)
    return U32(value ^ value >> U32(16))


@njit(inline="always")
def _murmur_finish(value: Any) -> Any:
    value = U32((value ^ value >> U32(16)) * U32(0x85EBCA6B))
    value = U32((value ^ value >> U32(13)) * U32(0xC2B2AE35))
    return U32(value ^ value >> U32(16))
