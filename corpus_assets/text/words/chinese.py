"""Chinese words by jieba's method: the likeliest path through its dictionary, and then a hidden
Markov model for the characters that the path leaves alone."""

from typing import Any

import numpy as np
from numba import njit

from corpus_assets.text.utf8 import item, put
from corpus_assets.text.words.dictionary import (
    FIRST_HAN,
    GOES_ON,
    LAST_HAN,
    child,
    dictionary,
)

BEGIN, END, MIDDLE, SINGLE = range(4)
# The two states that may come before each state. The second wins a tie, as it does in jieba.
BEFORE = ((END, SINGLE), (BEGIN, MIDDLE), (BEGIN, MIDDLE), (END, SINGLE))
DOT, PERCENT = map(ord, ".%")
# Besides Han, letters and digits, these may be part of a word. All else is a token by itself.
SIGNS = tuple(map(ord, "+#&._%-"))
# A power of two above the length of the dictionary's longest word.
WINDOW = 32


def cuts(offsets: np.ndarray, points: np.ndarray) -> np.ndarray:
    """True for each character that starts a token."""
    return _cuts(offsets, points, *dictionary())


@njit(cache=True, nogil=True)
def _cuts(
    offsets: np.ndarray,
    points: np.ndarray,
    trie: np.ndarray,
    weights: np.ndarray,
    opening: np.ndarray,
    moves: np.ndarray,
    emissions: np.ndarray,
) -> np.ndarray:
    out = np.ones(len(points) + 1, np.bool_)
    lengths, choices = (
        _word_lengths(offsets, points, trie, weights),
        np.empty(len(points), np.uint8),
    )
    for row in range(len(offsets) - 1):
        at, stop = offsets[row], offsets[row + 1]
        while at < stop:
            end = at + max(item(lengths, at), 1)
            if item(lengths, at) != 1:
                for i in range(at + 1, end):
                    put(out, i, False)
            else:
                while end < stop and item(lengths, end) == 1:
                    end += 1
                if end - at > 1 and not _is_word(points, at, end, trie):
                    _cut_unknown(points, at, end, opening, moves, emissions, choices, out)
            at = end
    return out


@njit(cache=True, nogil=True)
def _word_lengths(
    offsets: np.ndarray, points: np.ndarray, trie: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """For each character, the length of the word that starts the likeliest path from there on. It
    is 0 for a character that is never part of a word."""
    lengths, scores = np.zeros(len(points), np.uint8), np.zeros(WINDOW)
    for row in range(len(offsets) - 1):
        stop = offsets[row + 1]
        scores[stop & (WINDOW - 1)] = 0
        for at in range(stop - 1, offsets[row] - 1, -1):
            node: Any = np.int64(item(points, at))
            if not (_is_han(node) or _is_alphanumeric(node) or node in SIGNS):
                stop, scores[at & (WINDOW - 1)] = at, 0
                continue
            best, length, end = -np.inf, 1, at + 1
            while True:
                held = item(trie, node)
                index = held & (GOES_ON - 1)
                if index:
                    score = item(weights, index) + item(scores, end & (WINDOW - 1))
                    if score >= best:
                        best, length = score, end - at
                if not held & GOES_ON or end == stop:
                    break
                node = child(trie, node, item(points, end))
                end += 1
            if best == -np.inf:
                best = weights[0] + scores[(at + 1) & (WINDOW - 1)]
            put(scores, at & (WINDOW - 1), best)
            put(lengths, at, length)
    return lengths


@njit(cache=True, inline="always")
def _is_word(points: np.ndarray, start: int, end: int, trie: np.ndarray) -> bool:
    node, at = np.int64(points[start]), start + 1
    while at < end and trie[node] & GOES_ON:
        node = child(trie, node, points[at])
        at += 1
    return at == end and trie[node] & (GOES_ON - 1) != 0


@njit(cache=True, inline="always")
def _cut_unknown(
    points: np.ndarray,
    at: int,
    stop: int,
    opening: np.ndarray,
    moves: np.ndarray,
    emissions: np.ndarray,
    choices: np.ndarray,
    out: np.ndarray,
) -> None:
    """Cuts a stretch into runs of Han, of letters and digits, and of signs."""
    while at < stop:
        end = at + 1
        if _is_han(points[at]):
            while end < stop and _is_han(points[end]):
                end += 1
            _likeliest_states(points, at, end, opening, moves, emissions, choices, out)
        else:
            if _is_alphanumeric(points[at]):
                while end < stop and _is_alphanumeric(points[end]):
                    end += 1
                if end + 1 < stop and points[end] == DOT and _is_digit(points[end + 1]):
                    end += 1
                    while end < stop and _is_digit(points[end]):
                        end += 1
                end += end < stop and points[end] == PERCENT
            else:
                while end < stop and points[end] in SIGNS:
                    end += 1
            for i in range(at + 1, end):
                out[i] = False
        at = end


@njit(cache=True, inline="always")
def _likeliest_states(
    points: np.ndarray,
    start: int,
    stop: int,
    opening: np.ndarray,
    moves: np.ndarray,
    emissions: np.ndarray,
    choices: np.ndarray,
    out: np.ndarray,
) -> None:
    """Viterbi's algorithm. A bit of `choices` says which of a state's two `BEFORE` was better."""
    point = points[start]
    begin = opening[BEGIN] + emissions[point, BEGIN]
    end = opening[END] + emissions[point, END]
    middle = opening[MIDDLE] + emissions[point, MIDDLE]
    single = opening[SINGLE] + emissions[point, SINGLE]
    for at in range(start + 1, stop):
        scores, point = (begin, end, middle, single), points[at]
        begin, to_begin = _better(scores, moves, BEGIN, emissions[point, BEGIN])
        end, to_end = _better(scores, moves, END, emissions[point, END])
        middle, to_middle = _better(scores, moves, MIDDLE, emissions[point, MIDDLE])
        single, to_single = _better(scores, moves, SINGLE, emissions[point, SINGLE])
        choices[at] = to_begin | to_end | to_middle | to_single
    state = SINGLE if single >= end else END
    for at in range(stop - 1, start, -1):
        out[at] = state in (BEGIN, SINGLE)
        state = BEFORE[state][choices[at] >> state & 1]


@njit(cache=True, nogil=True)
def _better(scores: tuple, moves: np.ndarray, state: int, emission: float) -> tuple[float, int]:
    one, other = BEFORE[state]
    first = scores[one] + moves[one, state] + emission
    second = scores[other] + moves[other, state] + emission
    return max(first, second), (second >= first) << state


@njit(cache=True, nogil=True)
def _is_han(point: int) -> bool:
    return FIRST_HAN <= point <= LAST_HAN


@njit(cache=True, nogil=True)
def _is_digit(point: int) -> bool:
    return 0x30 <= point <= 0x39


@njit(cache=True, nogil=True)
def _is_alphanumeric(point: int) -> bool:
    return _is_digit(point) or 0x61 <= point | 0x20 <= 0x7A
