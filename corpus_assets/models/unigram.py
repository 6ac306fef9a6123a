"""Cuts text into a unigram vocabulary's likeliest tokens, as SentencePiece does. It gives the ids
of the `tokenizers` library, which is slower both to load and to run."""

from typing import Any

import numpy as np
import polars as pl
from numba import njit

from corpus_assets.text.utf8 import buffers, decode, item, put

# Stands before each word, in the vocabulary too.
WORD_START = ord("▁")
# Unicode's white space, all of which lies below U+3001.
SPACES = np.array([chr(n).isspace() and not 0x1C <= n <= 0x1F for n in range(0x3001)])
# An unknown character scores this much under the rarest token.
UNKNOWN_PENALTY = 10.0

# The table holds every token and every start of one. An entry is the upper bits of its hash, and
# below them the token's id, or `_NO_TOKEN`. An empty slot is 0.
_ID_BITS = np.uint64(20)
_NO_TOKEN = np.uint64(2**20 - 1)
_REMEMBERED = 2**16


class Unigram:
    def __init__(self, pieces: pl.Series, scores: np.ndarray, unknown: int) -> None:
        """`scores` are the pieces' log-probabilities, and `unknown` is an id."""
        slots = 1 << int(pieces.str.len_chars().sum()).bit_length()
        self._table = _table_of(*buffers(pieces), slots)
        self._scores, self._unknown = np.array(scores, np.float64), unknown
        self._unknown_score = self._scores.min() - UNKNOWN_PENALTY

    def encode(self, texts: pl.Series) -> tuple[np.ndarray, np.ndarray]:
        """The tokens of text i are ids[offsets[i]:offsets[i + 1]]. Returns offsets and ids."""
        vocabulary = self._table, self._scores, self._unknown, self._unknown_score
        return _encoded(*buffers(texts), SPACES, *vocabulary)


@njit(inline="always")
def _hashed(state: Any, point: Any) -> Any:
    state = (state + np.uint64(point + 1)) * np.uint64(0x9E3779B97F4A7C15)
    return state ^ state >> np.uint64(29)


@njit(inline="always")
def _slot(table: np.ndarray, state: Any) -> Any:
    """The slot that holds this hash, or else the empty one where it belongs."""
    mask = np.uint64(len(table) - 1)
    slot = state & mask
    while table[slot] and (table[slot] ^ state) >> _ID_BITS:
        slot = (slot + np.uint64(1)) & mask
    return slot


@njit(cache=True, nogil=True)
def _table_of(offsets: np.ndarray, data: np.ndarray, slots: int) -> np.ndarray:
    table = np.zeros(slots, np.uint64)
    for id in range(len(offsets) - 1):
        at, stop, state = offsets[id], offsets[id + 1], np.uint64(0)
        while at < stop:
            point, at = decode(data, at)
            state = _hashed(state, point)
            slot = _slot(table, state)
            if at == stop or not table[slot]:
                table[slot] = state & ~_NO_TOKEN | (np.uint64(id) if at == stop else _NO_TOKEN)
    return table


@njit(cache=True, nogil=True)
def _encoded(
    offsets: np.ndarray,
    data: np.ndarray,
    spaces: np.ndarray,
    table: np.ndarray,
    scores: np.ndarray,
    unknown: int,
    unknown_score: float,
) -> tuple[np.ndarray, np.ndarray]:
    ends = np.zeros(len(offsets), np.int64)
    ids = np.empty(offsets[-1] - offsets[0] + len(offsets), np.int32)
    word = np.empty(len(ids) + 1, np.int32)
    # Words come again, so each is remembered by its hash, with the span of `ids` that it gave.
    hashes, spans = np.zeros(_REMEMBERED, np.uint64), np.zeros((_REMEMBERED, 2), np.int64)
    count = 0
    for row in range(len(offsets) - 1):
        at, stop = offsets[row], offsets[row + 1]
        while at < stop:
            point, at = decode(data, at)
            if point < len(spaces) and item(spaces, point):
                continue
            word[0], word[1] = WORD_START, point
            length, state = 1 if point == WORD_START else 2, _hashed(np.uint64(0), point)
            while at < stop:
                point, after = decode(data, at)
                if point == WORD_START or (point < len(spaces) and item(spaces, point)):
                    break
                put(word, length, point)
                length, at, state = length + 1, after, _hashed(state, point)
            place = state % np.uint64(_REMEMBERED)
            if hashes[place] == state:
                for each in range(spans[place, 0], spans[place, 1]):
                    put(ids, count, item(ids, each))
                    count += 1
            else:
                hashes[place], spans[place, 0] = state, count
                count = _cut(word[:length], table, scores, unknown, unknown_score, ids, count)
                spans[place, 1] = count
        ends[row + 1] = count
    return ends, ids[:count]


@njit(cache=True, nogil=True)
def _cut(
    word: np.ndarray,
    table: np.ndarray,
    scores: np.ndarray,
    unknown: int,
    unknown_score: float,
    ids: np.ndarray,
    first: int,
) -> int:
    """Writes a word's tokens to `ids` from `first` on, and returns where they end."""
    length = len(word)
    # For each place in the word: the best score up to it, that way's last token, and its start.
    best, steps = np.full(length + 1, -np.inf), np.empty((length + 1, 2), np.int32)
    best[0] = 0.0
    for start in range(length):
        state, so_far = np.uint64(0), item(best, start)
        for end in range(start + 1, length + 1):
            state = _hashed(state, item(word, end - 1))
            entry = table[_slot(table, state)]
            id, score = unknown, unknown_score if end == start + 1 else -np.inf
            if entry and entry & _NO_TOKEN != _NO_TOKEN:
                id = np.int64(entry & _NO_TOKEN)
                score = item(scores, id)
            if so_far + score > item(best, end):
                put(best, end, so_far + score)
                steps[np.uint64(end), 0], steps[np.uint64(end), 1] = id, start
            if not entry:
                break
    # The way is read from its end. A run of unknown characters is one token.
    count = first
    while length:
        id, length = steps[length, 0], steps[length, 1]
        if id != unknown or count == first or ids[count - 1] != unknown:
            ids[count] = id
            count += 1
    for n in range((count - first) // 2):
        ids[first + n], ids[count - 1 - n] = ids[count - 1 - n], ids[first + n]
    return count
