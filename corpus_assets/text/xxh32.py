"""xxHash32 with seed 0, of many spans at once. Compiled code cannot call the library's."""

from typing import Any

import numpy as np
from numba import njit

from corpus_assets.text.utf8 import item

U32 = np.uint32
PRIME_1, PRIME_2, PRIME_3 = U32(2654435761), U32(2246822519), U32(3266489917)
PRIME_4, PRIME_5 = U32(668265263), U32(374761393)
STRIPE = 16


@njit(cache=True)
def xxh32(data: np.ndarray, starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The hash of each span. `data` must extend at least `STRIPE` bytes beyond every span."""
    hashes, tails = np.empty(len(starts), U32), np.empty((4, len(starts)), U32)
    for i in range(len(starts)):
        at, length = np.int64(starts[i]), np.int64(lengths[i])
        hashes[i] = _stripes(data, at, length)
        for word in range(4):
            tails[word, i] = _word(data, at + (length & -STRIPE) + 4 * word)
    # This loop is separate and has no branches, so that it is vectorised over eight spans.
    for i in range(len(starts)):
        tail = tails[0, i], tails[1, i], tails[2, i], tails[3, i]
        hashes[i] = _finished(hashes[i], U32(lengths[i]), tail)
    return hashes


@njit(inline="always")
def _stripes(data: np.ndarray, at: Any, length: Any) -> Any:
    if length < STRIPE:
        return PRIME_5
    v1, v2, v3, v4 = U32(PRIME_1 + PRIME_2), PRIME_2, U32(0), U32(U32(0) - PRIME_1)
    last = at + length - STRIPE
    while at <= last:
        v1, v2 = _lane(v1, _word(data, at)), _lane(v2, _word(data, at + 4))
        v3, v4 = _lane(v3, _word(data, at + 8)), _lane(v4, _word(data, at + 12))
        at += STRIPE
    return U32(_rotated(v1, 1) + _rotated(v2, 7) + _rotated(v3, 12) + _rotated(v4, 18))


@njit
def _finished(value: Any, length: Any, tail: tuple) -> Any:
    """Mixes in the tail's whole words, then its remaining bytes, and finishes the hash."""
    value, last = U32(value + length), tail[0]
    for word in range(3):
        mixed = U32(_rotated(value + tail[word] * PRIME_3, 17) * PRIME_4)
        whole = U32(length & U32(15)) >= U32(4 * word + 4)
        value = mixed if whole else value
        last = tail[word + 1] if whole else last
    for place in range(3):
        byte = U32(last >> U32(8 * place) & U32(0xFF))
        mixed = U32(_rotated(value + byte * PRIME_5, 11) * PRIME_1)
        value = mixed if U32(length & U32(3)) > U32(place) else value
    value = U32((value ^ value >> U32(15)) * PRIME_2)
    value = U32((value ^ value >> U32(13)) * PRIME_3)
    return U32(value ^ value >> U32(16))


@njit
def _word(data: np.ndarray, at: Any) -> Any:
    low = U32(item(data, at)) | U32(item(data, at + 1)) << U32(8)
    return U32(low | U32(item(data, at + 2)) << U32(16) | U32(item(data, at + 3)) << U32(24))


@njit
def _rotated(value: Any, by: int) -> Any:
    return U32(U32(value) << U32(by) | U32(value) >> U32(32 - by))


@njit
def _lane(lane: Any, word: Any) -> Any:
    return U32(_rotated(lane + word * PRIME_2, 13) * PRIME_1)
