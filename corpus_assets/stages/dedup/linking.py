"""The kernels that link the documents of a bucket, and that join links into sets."""

import numpy as np
from numba import njit

from corpus_assets.stages.dedup.visit import TRIES


@njit(cache=True, nogil=True)
def links_among(
    values: np.ndarray, numbers: np.ndarray, sketches: np.ndarray, differing: int, ours: int
) -> tuple[np.ndarray, np.ndarray]:
    """Takes rows that are sorted by value, then by number. Returns pairs of rows that connect all
    those of one value, unless none of their numbers is below `ours`.

    If there are `sketches`, rows whose sketches differ in more bits than `differing` cannot match,
    and get no link. A bucket of more than `TRIES` rows is linked whole all the same, since there
    any row may use up another's tries.
    """
    later, earlier = np.empty(len(values), np.int64), np.empty(len(values), np.int64)
    sets = np.empty(TRIES, np.int64)
    found = start = 0
    for end in range(1, len(values) + 1):
        if end < len(values) and values[end] == values[start]:
            continue
        for row in range(start + 1, end if numbers[start] < ours else 0):
            if not len(sketches) or end - start > TRIES:
                later[found], earlier[found] = row, start
                found += 1
                continue
            if row == start + 1:
                sets[: end - start] = np.arange(end - start)
            for other in range(start, row):
                mine, theirs = root_of(sets, row - start), root_of(sets, other - start)
                if mine != theirs and _distance(sketches[row], sketches[other]) <= differing:
                    sets[max(mine, theirs)] = min(mine, theirs)
                    later[found], earlier[found] = row, other
                    found += 1
        start = end
    return later[:found], earlier[:found]


@njit(cache=True)
def _distance(first: np.ndarray, second: np.ndarray) -> int:
    count = 0
    for word in range(len(first)):
        bits = first[word] ^ second[word]
        while bits:
            bits &= bits - np.uint64(1)
            count += 1
    return count


@njit(cache=True)
def root_of(parents: np.ndarray, row: int) -> int:
    while parents[row] != row:
        parents[row] = parents[parents[row]]
        row = parents[row]
    return row


@njit(cache=True, nogil=True)
def unite(parents: np.ndarray, later: np.ndarray, earlier: np.ndarray) -> None:
    """`parents` begins as -1 for every document, which stands for one without links."""
    for link in range(len(later)):
        for row in (later[link], earlier[link]):
            if parents[row] < 0:
                parents[row] = row
        first, second = root_of(parents, later[link]), root_of(parents, earlier[link])
        parents[max(first, second)] = min(first, second)


@njit(cache=True, nogil=True)
def roots_of(parents: np.ndarray) -> int:
    """Sets each linked document's parent to the lowest of its set. Returns their number."""
    linked = 0
    for row in range(len(parents)):
        if parents[row] >= 0:
            parents[row] = parents[parents[row]]
            linked += 1
    return linked
