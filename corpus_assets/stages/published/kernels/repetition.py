"""The columns of `gopher_repetition`."""

import numpy as np
from numba import njit

from corpus_assets.stages.published.kernels.repeats import (
    BASE,
    U64,
    empty_table,
    first_like,
    mixed,
    pieces,
    repeated,
)
from corpus_assets.text.utf8 import item, put
from corpus_assets.text.words.characters import SPACE

INVERSE = U64(pow(int(BASE), -1, 2**64))


@njit(cache=True, nogil=True)
def repetition(
    offsets: np.ndarray,
    points: np.ndarray,
    firsts: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    table: np.ndarray,
) -> np.ndarray:
    out = np.zeros((len(offsets) - 1, 13))
    for row in range(len(out)):
        text = points[offsets[row] : offsets[row + 1]]
        if len(text) == 0:
            continue
        for place, part, least in ((0, _trimmed(text, table), 2), (2, text, 1)):
            begins, stops = pieces(part, least)
            count, chars = repeated(part, begins, stops)
            out[row, place], out[row, place + 1] = count / len(begins), chars / len(text)
        first, last = firsts[row], firsts[row + 1]
        lengths, sums, inverses = _running_totals(text, starts[first:last], ends[first:last])
        hashes = np.zeros(last - first, U64)
        slots, shift = empty_table(last - first)
        for n in range(1, min(10, last - first) + 1):
            slots.fill(0)
            if n <= 4:
                # Each run's hash is made from that of the run one token shorter.
                for i in range(last - first - n + 1):
                    k = i + n - 1
                    token = (item(sums, k + 1) - item(sums, k)) * item(inverses, k)
                    put(hashes, i, mixed(item(hashes, i), token))
                if n > 1:
                    out[row, n + 2] = _commonest(n, lengths, hashes, slots, shift) / len(text)
            else:
                for i in range(last - first - n + 1):
                    put(hashes, i, (item(sums, i + n) - item(sums, i)) * item(inverses, i))
                out[row, n + 2] = _duplicated(n, lengths, hashes, slots, shift) / len(text)
    return out


@njit(cache=True, nogil=True)
def _trimmed(text: np.ndarray, table: np.ndarray) -> np.ndarray:
    start, end = 0, len(text)
    while start < end and table[text[start]] & SPACE:
        start += 1
    while start < end and table[text[end - 1]] & SPACE:
        end -= 1
    return text[start:end]


@njit(cache=True, nogil=True)
def _running_totals(
    text: np.ndarray, starts: np.ndarray, ends: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Totals over the characters of the tokens before each token. Tokens i to k, glued together,
    have the length lengths[k] - lengths[i], and the hash (sums[k] - sums[i]) * inverses[i]."""
    lengths = np.zeros(len(starts) + 1, np.int32)
    sums, inverses = np.zeros(len(starts) + 1, U64), np.ones(len(starts) + 1, U64)
    total, power, inverse = U64(0), U64(1), U64(1)
    for k in range(len(starts)):
        for at in range(starts[k], ends[k]):
            total += U64(item(text, at) + 1) * power
            power *= BASE
            inverse *= INVERSE
        lengths[k + 1] = lengths[k] + ends[k] - starts[k]
        sums[k + 1], inverses[k + 1] = total, inverse
    return lengths, sums, inverses


@njit(cache=True, nogil=True)
def _commonest(
    n: int, lengths: np.ndarray, hashes: np.ndarray, slots: np.ndarray, shift: np.uint64
) -> int:
    """The commonest run's count times its length with spaces. The earliest wins a tie."""
    counts = np.zeros(len(hashes) - n + 1, np.int32)
    for i in range(len(counts)):
        first = first_like(slots, shift, hashes, i)
        put(counts, first, item(counts, first) + 1)
    top = counts.argmax()
    return counts[top] * (lengths[top + n] - lengths[top] + n - 1)


@njit(cache=True, nogil=True)
def _duplicated(
    n: int, lengths: np.ndarray, hashes: np.ndarray, slots: np.ndarray, shift: np.uint64
) -> int:
    """Walks from the left. A run that was seen before is counted, and jumped over."""
    i = chars = 0
    while i + n <= len(hashes):
        if first_like(slots, shift, hashes, i) == i:
            i += 1
        else:
            chars += lengths[i + n] - lengths[i]
            i += n
    return chars
