"""Counts exactly how often each run of ten items repeats in a sequence.

Each gram writes its position to a slot of a table, and the last one to do so wins the slot. A gram
that equals its slot's winner is counted there. The few that lost to another gram play again.
"""

from typing import Any

import numpy as np
from numba import njit

from corpus_assets.text.lanes import leading_zeros
from corpus_assets.text.utf8 import item, put

U32 = np.uint32
GRAM = 10
# One for each place in a gram, and one that gives a gram another slot in each round.
FACTORS = tuple(U32(pow(0x9E3779B1, 7 * place + 1, 2**32)) for place in range(GRAM))
NEXT_ROUND = U32(0x85EBCA6B)
# The table has this many slots for a gram. It has fewer for a very long text, to save memory.
SLOTS, LARGEST_TABLE = 6, 1 << 20
# So many losers are first sorted out by their hashes, and then compared item by item.
AT_ONCE = 4096


@njit(cache=True)
def room_for(items: int) -> tuple[np.ndarray, ...]:
    """The arrays that `repeats` works in, for sequences up to this long."""
    table = np.empty(1 << _table_bits(items), U32)
    hashes, losers = np.empty(items + 1, U32), np.empty(items + 1, U32)
    matches, repeated = np.empty(AT_ONCE, U32), np.empty(items + 1, U32)
    return table, hashes, losers, matches, repeated, np.empty(items + 1, U32)


@njit(inline="always")
def _table_bits(grams: int) -> int:
    slots = max(min(SLOTS * grams, SLOTS * LARGEST_TABLE), grams // 4, 2)
    return 64 - leading_zeros(np.int64(slots))


@njit(cache=True)
def repeats(items: np.ndarray, length: int, room: tuple, only_the_most: bool) -> int:
    """How many of the grams in `items[:length]` are not unique. With `only_the_most`, only the n
    most frequent are counted, where n is the square root of the number of distinct grams."""
    table, hashes, losers, matches, repeated, copies = room
    grams = length - GRAM + 1
    for i in range(grams):
        value = U32(0)
        for place in range(GRAM):
            value = U32(value + U32(item(items, i + place)) * FACTORS[place])
        put(hashes, i, value)
    for i in range(grams + 1):
        put(copies, i, 0)
    shift, left = U32(32 - _table_bits(grams)), 0
    for i in range(grams):
        put(table, item(hashes, i) >> shift, i)
    for i in range(grams):
        put(losers, left, i)
        left += item(table, item(hashes, i) >> shift) != U32(i)

    kinds = extra = 0  # the distinct grams that repeat, and their copies beyond the first
    while left:
        playing, left = left, 0
        for first in range(0, playing, AT_ONCE):
            matched = 0
            for turn in range(first, min(first + AT_ONCE, playing)):  # no branch to mispredict
                i = item(losers, turn)
                winner = item(table, item(hashes, i) >> shift)
                alike = item(hashes, winner) == item(hashes, i)
                put(matches, matched, i)
                put(losers, left, i)
                matched, left = matched + (alike & (winner != i)), left + (not alike)
            for turn in range(matched):
                i = item(matches, turn)
                winner = item(table, item(hashes, i) >> shift)
                if _are_equal(items, i, winner):
                    put(repeated, kinds, winner)
                    kinds, extra = kinds + (item(copies, winner) == 0), extra + 1
                    put(copies, winner, item(copies, winner) + 1)
                else:
                    put(losers, left, i)
                    left += 1
        shift = U32(32 - _table_bits(left))
        for turn in range(left):
            i = item(losers, turn)
            put(hashes, i, (item(hashes, i) ^ item(hashes, i) >> U32(15)) * NEXT_ROUND)
            put(table, item(hashes, i) >> shift, i)

    for turn in range(kinds):  # leaves `copies` all zeros
        winner = item(repeated, turn)
        put(repeated, turn, item(copies, winner) + 1)
        put(copies, winner, 0)
    most = int(np.sqrt(grams - extra))
    if only_the_most and kinds > most:
        return _sum_of_largest(repeated, kinds, most, copies)
    return kinds + extra


@njit
def _are_equal(items: np.ndarray, first: Any, second: Any) -> bool:
    differences = item(items, first) ^ item(items, second)
    for place in range(1, GRAM):
        differences |= item(items, first + place) ^ item(items, second + place)
    return differences == 0


@njit(inline="always")
def _sum_of_largest(counts: np.ndarray, length: int, how_many: int, tally: np.ndarray) -> int:
    """`tally` has to be all zeros."""
    total = largest = 0
    for i in range(length):
        put(tally, item(counts, i), item(tally, item(counts, i)) + 1)
        largest = max(largest, item(counts, i))
    for count in range(largest, 1, -1):
        taken = min(item(tally, count), how_many)
        total, how_many = total + taken * count, how_many - taken
    return total
