"""Reads a text as hashed terms: its words and pairs of words, where each Han character is a word.

A text is cut into windows of about equal length, and its features are the mean of theirs. So a long
text scores no higher than a short one on the same subject.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numba import njit

from corpus_assets.core.columns import Column
from corpus_assets.text.normalise import normal_forms
from corpus_assets.text.utf8 import ALNUM, HAN, LETTER, UNSPACED, classes_with_marks, decode

BUCKETS = 1 << 18
WINDOW_WORDS = 64
BATCH_BYTES = 4 * 2**20


TERM_MODEL = {
    "idf": Column(pl.Binary, "Each hashed term's rarity, as a float16", nullable=True),
    "weights": Column(pl.Binary, "Each hashed term's weight, as a float16", nullable=True),
    "bias": Column(pl.Float64, "The intercept", nullable=True),
}


class Windows(NamedTuple):
    buckets: np.ndarray  # the distinct terms of each window, one window after another
    offsets: np.ndarray  # where each window's terms begin
    counts: np.ndarray  # each text's number of windows


def windows_of(texts: pl.Series, most: int = 2**62) -> Windows:
    """Of a text with more than `most` windows, that many are taken, evenly spread."""
    return Windows(*_windows(*normal_forms(texts.fill_null("")), classes_with_marks(), most))


def rarity(windows: Windows) -> np.ndarray:
    """Each term's inverse frequency among these windows."""
    seen = np.bincount(windows.buckets, minlength=BUCKETS)
    return np.log((len(windows.offsets) + 1) / (seen + 1)).astype(np.float16).astype(np.float32)


def features(windows: Windows, idf: np.ndarray) -> Any:
    """A sparse row for each text. A `TermModel` is linear in these."""
    from scipy import sparse
    from sklearn.preprocessing import normalize

    rows = len(windows.offsets) - 1
    values = idf[windows.buckets].astype(np.float64)
    each = normalize(sparse.csr_matrix((values, windows.buckets, windows.offsets), (rows, BUCKETS)))
    shares = np.repeat(1 / windows.counts, windows.counts)
    starts = np.concatenate([[0], np.cumsum(windows.counts)])
    return sparse.csr_matrix((shares, np.arange(rows), starts), (len(windows.counts), rows)) @ each


@dataclass(frozen=True)
class TermModel:
    idf: np.ndarray
    weights: np.ndarray
    bias: float

    def row(self) -> dict[str, Any]:
        """As a table stores it. Half precision also hides the last bits, in which sums differ from
        one processor to another."""
        arrays = {"idf": self.idf, "weights": self.weights}
        halves = {name: each.astype("<f2").tobytes() for name, each in arrays.items()}
        return halves | {"bias": float(np.float16(self.bias))}

    @classmethod
    def of_row(cls, row: dict[str, Any]) -> "TermModel":
        idf, weights = (np.frombuffer(row[n], "<f2").astype(np.float32) for n in ("idf", "weights"))
        return cls(idf, weights, row["bias"])

    def scores(self, texts: pl.Series) -> np.ndarray:
        table = np.column_stack([self.idf * self.weights, self.idf * self.idf])
        batches = np.cumsum(texts.str.len_bytes().fill_null(0).to_numpy(), dtype=int) // BATCH_BYTES
        found = [
            _means(*windows_of(part["text"]), table)
            for part in pl.DataFrame({"text": texts, "batch": batches}).partition_by("batch")
        ]
        return np.concatenate([np.zeros(0), *found]) + self.bias


@njit(cache=True, nogil=True)
def _means(
    buckets: np.ndarray, offsets: np.ndarray, counts: np.ndarray, table: np.ndarray
) -> np.ndarray:
    means, window = np.zeros(len(counts)), 0
    for row, count in enumerate(counts):
        for _ in range(count):
            total = squares = 0.0
            for bucket in buckets[offsets[window] : offsets[window + 1]]:
                total += table[bucket, 0]
                squares += table[bucket, 1]
            means[row] += total / np.sqrt(squares) / count if squares else 0.0
            window += 1
    return means


@njit(inline="always")
def _mixed(state: np.uint64, value: Any) -> np.uint64:
    state = (state + np.uint64(value)) * np.uint64(0x9E3779B97F4A7C15)
    return state ^ (state >> np.uint64(29))


@njit(cache=True, nogil=True)
def _words(text: np.ndarray, classes: np.ndarray, hashes: np.ndarray, joins: np.ndarray) -> int:
    """Fills in each word's hash, and whether it follows the last with no punctuation between. All
    numbers are one word. Returns the number of words."""
    at = words = 0
    is_open = is_joined = in_number = False
    while at < len(text):
        point, at = decode(text, at)
        kind = classes[point]
        if not kind & ALNUM and not 0x300 <= point < 0x370:  # an accent goes on with its word
            is_open, is_joined = False, is_joined and point == 0x20
            continue
        is_digit, is_alone = kind & (ALNUM | LETTER) == ALNUM, kind & (HAN | UNSPACED) != 0
        if is_alone or not is_open or is_digit != in_number:
            hashes[words], joins[words] = _mixed(np.uint64(0), 1 if is_digit else point), is_joined
            words += 1
        elif not is_digit:
            hashes[words - 1] = _mixed(hashes[words - 1], point)
        is_open, is_joined, in_number = not is_alone, True, is_digit
    return words


@njit(cache=True, nogil=True)
def _windows(
    ends: np.ndarray, data: np.ndarray, classes: np.ndarray, most: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    rows = len(ends) - 1
    longest = (ends[1:] - ends[:-1]).max() if rows else 0
    hashes, joins = np.empty(longest, np.uint64), np.empty(longest, np.bool_)
    buckets = np.empty(2 * len(data) + 1, np.uint32)
    offsets = np.zeros(len(data) // WINDOW_WORDS + 2 * rows + 1, np.int64)
    counts, is_seen = np.zeros(rows, np.int64), np.zeros(BUCKETS, np.bool_)
    made = end = 0
    for row in range(rows):
        words = _words(data[ends[row] : ends[row + 1]], classes, hashes, joins)
        every = max(1, (words + WINDOW_WORDS // 2) // WINDOW_WORDS)
        counts[row] = min(every, most)
        for turn in range(counts[row]):
            window = (2 * turn + 1) * every // (2 * counts[row])
            for at in range(window * words // every, (window + 1) * words // every):
                for size in range(1 + joins[at]):
                    term = _mixed(_mixed(hashes[at - 1], 0), hashes[at]) if size else hashes[at]
                    bucket = np.int64(term >> np.uint64(40)) & (BUCKETS - 1)
                    buckets[end] = bucket
                    end += not is_seen[bucket]
                    is_seen[bucket] = True
            is_seen[buckets[offsets[made] : end]] = False
            made += 1
            offsets[made] = end
    return buckets[:end].astype(np.int32), offsets[: made + 1], counts
