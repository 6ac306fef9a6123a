"""Finds repeated strings. They are compared by 64-bit hashes."""

from typing import Any

import numpy as np
from numba import njit

from corpus_assets.text.utf8 import item, put

U64 = np.uint64
BASE = U64(0x9E3779B97F4A7C15)
NEWLINE = ord("\n")


@njit(cache=True, nogil=True)
def mixed(running: np.uint64, value: Any) -> np.uint64:
    # The rotation keeps long periodic strings from colliding, as they do in a plain polynomial.
    return ((running << U64(29) | running >> U64(35)) + U64(value) + U64(1)) * BASE


@njit(cache=True, nogil=True)
def empty_table(items: int) -> tuple[np.ndarray, np.uint64]:
    """Slots for `first_like`, and the shift that turns a hash into a slot."""
    # A sparse table is quicker, but a huge text cannot afford one.
    bits = int(np.log2(items + 1)) + (4 if items < 1 << 20 else 2)
    return np.zeros(1 << bits, np.int32), U64(64 - bits)


@njit(cache=True, inline="always")
def first_like(slots: np.ndarray, shift: np.uint64, hashes: np.ndarray, index: int) -> int:
    """The first index offered so far that has the same hash, which may be this one."""
    own = item(hashes, index)
    slot: Any = np.int64((own ^ own >> U64(32)) * BASE >> shift)
    while item(slots, slot):
        if item(hashes, item(slots, slot) - 1) == own:
            return item(slots, slot) - 1
        slot = (slot + 1) & (len(slots) - 1)
    put(slots, slot, index + 1)
    return index


@njit(cache=True, nogil=True)
def pieces(text: np.ndarray, least: int) -> tuple[np.ndarray, np.ndarray]:
    """The starts and ends of what lies between runs of at least `least` newlines."""
    most = 1
    for point in text:
        most += point == NEWLINE
    starts, ends = np.zeros(most, np.int32), np.full(most, len(text), np.int32)
    count = at = 0
    while count < most - 1 and at < len(text):
        if item(text, at) != NEWLINE:
            at += 1
            continue
        start = at
        while at < len(text) and text[at] == NEWLINE:
            at += 1
        if at - start >= least:
            ends[count], starts[count + 1] = start, at
            count += 1
    return starts[: count + 1], ends[: count + 1]


@njit(cache=True, nogil=True)
def repeated(text: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> tuple[int, int]:
    """How many pieces repeat an earlier one, and their characters."""
    if len(starts) < 2:
        return 0, 0
    hashes = np.empty(len(starts), U64)
    slots, shift = empty_table(len(starts))
    count = chars = 0
    for index in range(len(starts)):
        running = U64(0)
        for point in text[starts[index] : ends[index]]:
            running = mixed(running, point)
        hashes[index] = running
        if first_like(slots, shift, hashes, index) != index:
            count += 1
            chars += ends[index] - starts[index]
    return count, chars
