"""MinHash signatures with the same bits as datasketch's `affine32` scheme over xxHash32.

A text is first brought into its normal form, and then split as `shingling.py` says. A shingle is
five tokens joined by spaces, so Chinese and Japanese get character shingles, English word shingles,
and Thai something near those.
"""

from functools import cache
from typing import Any

import numpy as np
from numba import njit

from corpus_assets.text.lanes import LANES, note_positions, spaces
from corpus_assets.text.normalise import Buffers
from corpus_assets.text.shingling import append_tokens, token_roles
from corpus_assets.text.utf8 import item, longest, put
from corpus_assets.text.xxh32 import PRIME_1, U32, xxh32

PERMUTATIONS = 128
SHINGLE = 5
# Short texts are hashed together, until they come to this many bytes.
GROUP_BYTES = 8192


def signatures(forms: Buffers) -> tuple[np.ndarray, np.ndarray]:
    """For each normal form: a row of 128 uint32, and its number of shingles."""
    return _signatures(*forms, token_roles(), *_permutations())


@cache
def _permutations() -> tuple[np.ndarray, np.ndarray]:
    """The multipliers and offsets that datasketch draws. numpy never changes this stream."""
    draw = np.random.RandomState(1).randint
    return draw(2**31, size=PERMUTATIONS, dtype=U32) * 2 + 1, draw(
        2**32, size=PERMUTATIONS, dtype=U32
    )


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
    a: np.ndarray,
    b: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    out = np.empty((len(offsets) - 1, PERMUTATIONS), U32)
    shingles = np.empty(len(offsets) - 1, np.int64)
    size = longest(offsets) + GROUP_BYTES + LANES
    plain, joined = np.empty(size, np.uint8), np.empty(2 * size, np.uint8)
    # Where each token starts in `joined`, and how many tokens there are up to each row's end.
    starts, totals = np.empty(size, np.int32), np.empty(len(out), np.int64)
    starts[0] = first = end = count = 0
    for row in range(len(out)):
        begin = end
        end = append_tokens(data[offsets[row] : offsets[row + 1]], table, plain, joined, end)
        for at in range(begin, end, LANES):
            found = spaces(joined, at) & ~np.uint64(0) >> np.uint64(max(0, at + LANES - end))
            count = note_positions(found, at + 1, starts, count + 1) - 1
        totals[row] = count
        if offsets[row + 1] - offsets[first] < GROUP_BYTES and row + 1 < len(out):
            continue
        hashes, before = _hashes(joined, starts[: count + 1]), 0
        for each in range(first, row + 1):
            shingles[each] = max(0, totals[each] - before - SHINGLE + 1)
            _least(hashes, before, before + shingles[each], a, b, out, each)
            before = totals[each]
        first, end, count = row + 1, 0, 0
    return out, shingles


@njit(cache=True)
def _least(
    hashes: np.ndarray,
    start: int,
    end: int,
    a: np.ndarray,
    b: np.ndarray,
    out: np.ndarray,
    row: int,
) -> None:
    """Each permutation's least value. The loop over the permutations is the vectorised one."""
    least = out[row]
    least[:] = 0xFFFFFFFF
    for first in range(start, end, 8):
        for k in range(len(a)):
            value = item(least, k)
            for i in range(8):  # a hash that is taken twice changes nothing
                value = min(
                    value, U32(item(a, k) * item(hashes, min(first + i, end - 1)) + item(b, k))
                )
            put(least, k, value)


@njit(cache=True)
def _hashes(joined: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """The hash of each shingle, without its last space."""
    lengths = np.empty(max(0, len(starts) - SHINGLE), np.int32)
    for i in range(len(lengths)):
        put(lengths, i, item(starts, i + SHINGLE) - item(starts, i) - 1)
    hashes = xxh32(joined, starts[: len(lengths)], lengths)
    for i in range(len(hashes)):
        put(hashes, i, _murmur_finish(item(hashes, i)))
    return hashes


@njit(inline="always")
def _murmur_finish(value: Any) -> Any:
    value = U32((value ^ value >> U32(16)) * U32(0x85EBCA6B))
    value = U32((value ^ value >> U32(13)) * U32(0xC2B2AE35))
    return U32(value ^ value >> U32(16))
