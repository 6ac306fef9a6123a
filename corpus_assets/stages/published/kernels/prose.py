"""What `c4` counts: the words of each line, and its sentences."""

import numpy as np
from numba import njit

from corpus_assets.text.utf8 import decode, item
from corpus_assets.text.words.characters import ENDER, LINE_BREAK, PUNCTUATION, SPACE

RETURN, NEWLINE = map(ord, "\r\n")


@njit(cache=True, nogil=True)
def line_spans(offsets: np.ndarray, data: np.ndarray, table: np.ndarray) -> tuple[np.ndarray, ...]:
    """For the lines that are not blank: the byte positions of each one's start and end without
    its spaces, and one more to close the list; its text's row; its number; its words; and the
    length of the longest."""
    # A line takes two bytes or more, unless it is its text's last. Unused room is never touched.
    most = (offsets[-1] - offsets[0]) // 2 + len(offsets)
    edges, facts = np.empty(2 * most + 1, np.int64), np.empty((4, most), np.int64)
    count = 0
    for row in range(len(offsets) - 1):
        at, stop, number = offsets[row], offsets[row + 1], 0
        while at < stop:
            start = end = at
            words = length = longest = point = 0
            while at < stop:
                point, after = decode(data, at)
                kind = item(table, point)
                filled = kind & SPACE == 0
                start = start if words else at
                words += filled & (length == 0)
                length = (length + 1) * filled
                longest, end, at = max(longest, length), after if filled else end, after
                if kind & LINE_BREAK:
                    break
            at += point == RETURN and at < stop and data[at] == NEWLINE
            number += 1
            if words:
                edges[2 * count], edges[2 * count + 1] = start, end
                facts[0, count], facts[1, count] = row, number
                facts[2, count], facts[3, count] = words, longest
                count += 1
    edges[2 * count] = offsets[-1]
    rows, numbers = facts[0, :count], facts[1, :count]
    return edges[: 2 * count + 1], rows, numbers, facts[2, :count], facts[3, :count]


@njit(cache=True, nogil=True)
def sentences(
    offsets: np.ndarray,
    points: np.ndarray,
    firsts: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    table: np.ndarray,
) -> np.ndarray:
    """As spaCy counts them: after a token that is a sentence ender, the next token that is not
    punctuation starts a new sentence."""
    out = np.zeros(len(offsets) - 1, np.int64)
    for row in range(len(out)):
        base, ended = offsets[row], False
        out[row] = firsts[row + 1] > firsts[row]
        for k in range(firsts[row], firsts[row + 1]):
            start, end = base + starts[k], base + ends[k]
            if item(table, item(points, start)) & ENDER and end - start == 1:
                ended = True
            elif ended:
                while start < end and table[points[start]] & PUNCTUATION:
                    start += 1
                ended = start == end
                out[row] += not ended
    return out
