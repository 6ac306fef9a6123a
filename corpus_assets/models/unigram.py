"""Cuts text into a unigram vocabulary's likeliest tokens, as SentencePiece does. It gives the ids
of the `tokenizers` library, which is slower both to load and to run."""

from typing import Any, NamedTuple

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

# For a kernel that allocates nothing. Without this, each call would count references to its arrays.
_step = njit(cache=True, _nrt=False, forceinline=True)  # type: ignore[call-overload]


class Vocabulary(NamedTuple):
    table: np.ndarray
    scores: np.ndarray
    unknown: int
    unknown_score: float

    @classmethod
    def of(cls, pieces: pl.Series, scores: np.ndarray, unknown: int) -> "Vocabulary":
        """`scores` are the pieces' log-probabilities, and `unknown` is an id."""
        table = _table_of(*buffers(pieces), 1 << int(pieces.str.len_chars().sum()).bit_length())
        return cls(table, scores, unknown, float(scores.min()) - UNKNOWN_PENALTY)


def encode(texts: pl.Series, vocabulary: Vocabulary) -> tuple[np.ndarray, np.ndarray]:
    """Returns offsets and ids. The tokens of text i are ids[offsets[i]:offsets[i + 1]]."""
    return _encoded(*buffers(texts), SPACES, vocabulary)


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
    offsets: np.ndarray, data: np.ndarray, spaces: np.ndarray, vocabulary: Vocabulary
) -> tuple[np.ndarray, np.ndarray]:
    ends = np.zeros(len(offsets), np.int64)
    ids = np.empty(offsets[-1] - offsets[0] + len(offsets), np.int32)
    word, steps = np.empty(len(ids) + 1, np.int32), np.empty((len(ids) + 1, 2), np.int32)
    best = np.empty(len(word))
    # Words come again, so each is remembered: its hash, and the span of `ids` that it gave.
    known, count = np.zeros((_REMEMBERED, 3), np.int64), 0
    for row in range(len(offsets) - 1):
        at, stop = offsets[row], offsets[row + 1]
        while at < stop:
            at, length, state = _next_word(data, at, stop, spaces, word)
            place = state % np.uint64(_REMEMBERED)
            if known[place, 0] == np.int64(state):
                for each in range(known[place, 1], known[place, 2]):
                    put(ids, count, item(ids, each))
                    count += 1
            else:
                known[place, 0], known[place, 1] = np.int64(state), count
                _find_best(word, length, vocabulary, best, steps)
                known[place, 2] = count = _follow(steps, length, vocabulary.unknown, ids, count)
        ends[row + 1] = count
    return ends, ids[:count]


@_step
def _next_word(
    data: np.ndarray, at: int, stop: int, spaces: np.ndarray, word: np.ndarray
) -> tuple[int, int, Any]:
    """Fills `word`. Returns the place after it, its length and its hash."""
    length, state = 0, np.uint64(0)
    while at < stop:
        point, after = decode(data, at)
        is_space = point < len(spaces) and item(spaces, point)
        if length and (is_space or point == WORD_START):
            break
        at = after
        if not is_space:
            length, state = max(length, 1), _hashed(state, point)
            put(word, length, point)
            length += point != WORD_START
    word[0] = WORD_START
    return at, length, state


@_step
def _find_best(
    word: np.ndarray, length: int, vocabulary: Vocabulary, best: np.ndarray, steps: np.ndarray
) -> None:
    """For each place in the word, finds the `best` score of tokens that end there. `steps` gets
    the last of those tokens, and where it starts."""
    table, scores, unknown, unknown_score = vocabulary
    for place in range(length + 1):
        put(best, place, -np.inf if place else 0.0)
    for start in range(length):
        state, so_far = np.uint64(0), item(best, start)
        for end in range(start + 1, length + 1):
            state = _hashed(state, item(word, end - 1))
            entry = table[_slot(table, state)]
            id, score = unknown, unknown_score if end == start + 1 else -np.inf
            if entry and entry & _NO_TOKEN != _NO_TOKEN:
                id = int(np.int64(entry & _NO_TOKEN))
                score = item(scores, id)
            if so_far + score > item(best, end):
                put(best, end, so_far + score)
                steps[np.uint64(end), 0], steps[np.uint64(end), 1] = id, start
            if not entry:
                break


@_step
def _follow(steps: np.ndarray, place: int, unknown: int, ids: np.ndarray, first: int) -> int:
    """Follows the steps back from a word's end, and writes its tokens to `ids` from `first` on.
    Returns where they end. A run of unknown characters is one token."""
    count = first
    while place:
        id, place = steps[place, 0], steps[place, 1]
        if id != unknown or count == first or ids[count - 1] != unknown:
            ids[count] = id
            count += 1
    for n in range((count - first) // 2):
        ids[first + n], ids[count - 1 - n] = ids[count - 1 - n], ids[first + n]
    return count
