"""Finds the passages that hold evaluation text, or a near copy of it.

Texts are compared by their shingles: runs of 18 bytes of their letters and digits, in lower case
and simplified script. That is about four words, or six Chinese characters.
"""

from typing import NamedTuple

import numpy as np
import polars as pl
from numba import njit

from corpus_assets.text.normalise import normal_forms

WIDTH = 18
# A passage is a copy if this share of it is found in the evaluation texts together.
OF_PASSAGE = 0.4
# Or if it has this share of one text. A short text has to be nearly whole, since stock phrases are
# short too; and of a long one, about 85 words are enough.
OF_TEXT, OF_SHORT_TEXT, FEWEST_SHINGLES, ENOUGH_SHINGLES = 0.25, 0.8, 25, 400
BASE, FILTER_BITS = np.uint64(0x9E3779B97F4A7C15), 28


class Shingles(NamedTuple):
    hashes: np.ndarray  # sorted and distinct
    owners: np.ndarray  # the first text that has each
    needed: np.ndarray  # for each text: how many of its shingles make a copy


def shingles_of(passages: pl.Series) -> Shingles:
    hashes, owners = _every_shingle(*normal_forms(passages))
    distinct, first = np.unique(hashes, return_index=True)
    sizes = np.bincount(owners, minlength=len(passages))
    least = np.minimum(OF_SHORT_TEXT * sizes, FEWEST_SHINGLES)
    return Shingles(distinct, owners[first], np.clip(OF_TEXT * sizes, least, ENOUGH_SHINGLES))


def are_copies(texts: pl.Series, known: Shingles) -> np.ndarray:
    return _are_copies(*normal_forms(texts), *known)


@njit(cache=True, nogil=True)
def _hashes(text: np.ndarray) -> np.ndarray:
    """A text that is shorter than a shingle has one hash, of all of it."""
    kept = text[
        (text >= 0x80) | ((text >= 0x30) & (text <= 0x39)) | ((text >= 0x61) & (text <= 0x7A))
    ]
    found = np.empty(max(min(1, len(kept)), len(kept) - WIDTH + 1), np.uint64)
    state, oldest = np.uint64(0), np.uint64(1)
    for _ in range(WIDTH):
        oldest *= BASE
    for at in range(len(kept)):
        state = state * BASE + np.uint64(kept[at])
        if at >= WIDTH:
            state -= oldest * np.uint64(kept[at - WIDTH])
        found[max(0, at - WIDTH + 1)] = state * BASE
    return found


@njit(cache=True, nogil=True)
def _every_shingle(ends: np.ndarray, data: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    hashes, owners, count = np.empty(len(data), np.uint64), np.empty(len(data), np.int32), 0
    for row in range(len(ends) - 1):
        mine = np.unique(_hashes(data[ends[row] : ends[row + 1]]))
        hashes[count : count + len(mine)], owners[count : count + len(mine)] = mine, row
        count += len(mine)
    return hashes[:count], owners[:count]


@njit(cache=True, nogil=True)
def _are_copies(
    ends: np.ndarray, data: np.ndarray, hashes: np.ndarray, owners: np.ndarray, needed: np.ndarray
) -> np.ndarray:
    # Most shingles are unknown, which one bit tells far faster than a search.
    shift, bits = np.uint64(64 - FILTER_BITS), np.zeros(1 << (FILTER_BITS - 3), np.uint8)
    for each in hashes:
        top = np.int64(each >> shift)
        bits[top >> 3] |= 1 << (top & 7)
    copies = np.zeros(len(ends) - 1, np.bool_)
    seen_in, held = np.full(len(hashes), -1, np.int32), np.zeros(len(needed), np.int32)
    for row in range(len(copies)):
        mine, found, touched = _hashes(data[ends[row] : ends[row + 1]]), 0, [0][:0]
        for each in mine:
            top = np.int64(each >> shift)
            if not bits[top >> 3] >> (top & 7) & 1:
                continue
            place = np.searchsorted(hashes, each)
            if place == len(hashes) or hashes[place] != each:
                continue
            found += 1
            if seen_in[place] != row:
                seen_in[place] = row
                held[owners[place]] += 1
                touched.append(owners[place])
        copies[row] = found > 0 and found >= OF_PASSAGE * len(mine)
        for owner in touched:
            copies[row] |= held[owner] >= needed[owner]
            held[owner] = 0
    return copies
