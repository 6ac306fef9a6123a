"""xxHash32 with seed 0, of many spans at once. Compiled code cannot call the library's."""

from typing import Any

import numpy as np
from numba import njit

from corpus_assets.text.lanes import load

U32 = np.uint32
PRIME_1, PRIME_2, PRIME_3 = U32(2654435761), U32(2246822519), U32(3266489917)
PRIME_4, PRIME_5 = U32(668265263), U32(374761393)
SEEDS = U32((int(PRIME_1) + int(PRIME_2)) % 2**32), PRIME_2, U32(0), U32(2**32 - int(PRIME_1))
STRIPE = 16
# So many spans at a time stay in the fastest cache.
BLOCK = 256


@njit(cache=True)
def xxh32(data: np.ndarray, starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The hash of each span. `data` must extend at least `STRIPE` bytes beyond every span."""
    hashes, parts = np.empty(len(starts), U32), np.empty(6 * BLOCK, np.uint64)
    for first in range(0, len(starts), BLOCK):
        block = slice(first, first + BLOCK)
        _hash_block(data, starts[block], lengths[block], parts, hashes[block])
    return hashes


@njit(cache=True)
def _hash_block(
    data: np.ndarray, starts: np.ndarray, lengths: np.ndarray, parts: np.ndarray, hashes: np.ndarray
) -> None:
    """Gathers each span's first two stripes and its tail into `parts`. The loops over those have no
    branches, so they are vectorised. A longer span is rare, and is hashed on its own."""
    longest = 0
    for i in range(len(starts)):
        at, whole = starts[i], lengths[i] & -STRIPE
        _keep(data, at, parts, 0, i)
        _keep(data, at + min(whole, STRIPE), parts, 2, i)
        _keep(data, at + whole, parts, 4, i)
        longest = max(longest, whole)
    for i in range(len(starts)):
        one = _mixed_in(SEEDS, _words(parts, 0, i))
        once, twice = _merged(one), _merged(_mixed_in(one, _words(parts, 2, i)))
        value = twice if lengths[i] >= 2 * STRIPE else once
        hashes[i] = value if lengths[i] >= STRIPE else PRIME_5
    if longest > 2 * STRIPE:
        for i in range(len(starts)):
            if lengths[i] >= 3 * STRIPE:
                hashes[i] = _all_stripes(data, np.int64(starts[i]), lengths[i])
    for i in range(len(starts)):
        hashes[i] = _finished(hashes[i], U32(lengths[i]), _words(parts, 4, i))


@njit
def _all_stripes(data: np.ndarray, start: Any, length: Any) -> Any:
    lanes = SEEDS
    for at in range(start, start + length - STRIPE + 1, STRIPE):
        lanes = _mixed_in(lanes, _halves(load(data, at), load(data, at + 8)))
    return _merged(lanes)


@njit(inline="always")
def _keep(data: np.ndarray, at: Any, parts: np.ndarray, part: int, i: int) -> None:
    parts[part * BLOCK + i] = load(data, at)
    parts[(part + 1) * BLOCK + i] = load(data, at + 8)


@njit(inline="always")
def _words(parts: np.ndarray, part: int, i: int) -> tuple:
    return _halves(parts[part * BLOCK + i], parts[(part + 1) * BLOCK + i])


@njit
def _halves(low: Any, high: Any) -> tuple:
    return U32(low), U32(low >> np.uint64(32)), U32(high), U32(high >> np.uint64(32))


@njit
def _mixed_in(lanes: tuple, words: tuple) -> tuple:
    a, b, c, d = lanes
    return _lane(a, words[0]), _lane(b, words[1]), _lane(c, words[2]), _lane(d, words[3])


@njit
def _merged(lanes: tuple) -> Any:
    a, b, c, d = lanes
    return U32(_rotated(a, 1) + _rotated(b, 7) + _rotated(c, 12) + _rotated(d, 18))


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
def _rotated(value: Any, by: int) -> Any:
    return U32(U32(value) << U32(by) | U32(value) >> U32(32 - by))


@njit
def _lane(lane: Any, word: Any) -> Any:
    return U32(_rotated(lane + word * PRIME_2, 13) * PRIME_1)
