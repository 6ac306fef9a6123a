"""The columns of `gopher_quality`."""

import numpy as np
from numba import njit

from corpus_assets.stages.published.kernels.repeats import U64, mixed
from corpus_assets.text.utf8 import item
from corpus_assets.text.words.characters import LETTER, LINE_BREAK, NOT_WORD, SPACE

HASH, DOT, ELLIPSIS, BULLET, MINUS, RETURN, NEWLINE = map(ord, "#.…•-\r\n")
# A token is looked for among the stop words only if the top bits of its hash are those of one.
SIEVE_SHIFT = U64(52)


def word_hashes(words: list[str]) -> np.ndarray:
    hashes = {_hash(np.array(list(map(ord, word)), np.int32)) for word in words}
    return np.array(sorted(hashes), U64)


@njit(cache=True, nogil=True)
def _hash(word: np.ndarray) -> np.uint64:
    running = U64(0)
    for point in word:
        running = mixed(running, point)
    return running


@njit(cache=True, nogil=True)
def quality(
    offsets: np.ndarray,
    points: np.ndarray,
    firsts: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    table: np.ndarray,
    stop_words: np.ndarray,
) -> np.ndarray:
    out, sieve = np.zeros((len(offsets) - 1, 8)), np.zeros(1 << 12, np.bool_)
    for each in stop_words:
        sieve[each >> SIEVE_SHIFT] = True
    for row in range(len(out)):
        text = points[offsets[row] : offsets[row + 1]]
        found = np.zeros(len(stop_words), np.bool_)
        words = chars = lettered = 0
        for k in range(firsts[row], firsts[row + 1]):
            in_any, in_all, running = 0, NOT_WORD, U64(0)
            for at in range(starts[k], ends[k]):
                kind = item(table, item(text, at))
                in_any, in_all = in_any | kind, in_all & kind
                running = mixed(running, item(text, at))
            words += in_all == 0
            chars += (in_all == 0) * (ends[k] - starts[k])
            lettered += in_any & LETTER != 0
            if sieve[running >> SIEVE_SHIFT]:
                for place in range(len(stop_words)):
                    found[place] |= stop_words[place] == running
        tokens = max(firsts[row + 1] - firsts[row], 1)
        hashes, ellipses, lines, bulleted, trailing = _marks(text, table)
        out[row, 0], out[row, 1] = words, chars / max(words, 1)
        out[row, 2], out[row, 3] = hashes / tokens, ellipses / tokens
        out[row, 4], out[row, 5] = bulleted / max(lines, 1), trailing / max(lines, 1)
        out[row, 6], out[row, 7] = lettered / tokens, found.sum()
    return out


@njit(cache=True, nogil=True)
def _marks(text: np.ndarray, table: np.ndarray) -> tuple[int, int, int, int, int]:
    """Counts `#`, ellipses, lines, lines that open with a bullet, and those that trail off."""
    hashes = ellipses = lines = bulleted = trailing = at = 0
    while at < len(text):
        start, dots = at, 0
        while at < len(text) and not item(table, item(text, at)) & LINE_BREAK:
            point = item(text, at)
            dots = (dots + 1) * (point == DOT)
            hashes += point == HASH
            if dots == 3 or point == ELLIPSIS:
                ellipses, dots = ellipses + 1, 0
            at += 1
        end = at
        at += 1 + (at + 1 < len(text) and text[at] == RETURN and text[at + 1] == NEWLINE)
        while start < end and table[text[start]] & SPACE:
            start += 1
        while start < end and table[text[end - 1]] & SPACE:
            end -= 1
        lines += 1
        if start < end:
            dotted = end - start >= 3 and text[end - 3] == text[end - 2] == text[end - 1] == DOT
            bulleted += text[start] in (BULLET, MINUS)
            trailing += dotted or text[end - 1] == ELLIPSIS
    return hashes, ellipses, lines, bulleted, trailing
