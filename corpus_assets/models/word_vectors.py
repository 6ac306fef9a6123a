"""Embeds a text as the weighted sum of its tokens' vectors, from a transformer's first layer."""

import threading
from pathlib import Path

import numpy as np
import polars as pl
from numba import njit
from pydantic_core import from_json

from corpus_assets.models.topic import unit
from corpus_assets.models.unigram import Vocabulary, encode
from corpus_assets.models.vector_files import TOKENIZER, WEIGHTS, fetched
from corpus_assets.store.paths import AnyPath
from corpus_assets.text.folding import folded

TENSOR = "embeddings.word_embeddings.weight"
# A token with this probability gets half weight. Commoner ones say little about a topic.
COMMON = 3e-5
_ROWS_AT_ONCE = 2**13


class WordVectors:
    def __init__(self, store: AnyPath | None = None) -> None:
        tokenizer = from_json(fetched(TOKENIZER, store).read_bytes(), cache_strings=False)
        vocabulary = tokenizer["model"]["vocab"]
        scores = np.array([score for _, score in vocabulary])
        pieces = pl.Series([piece for piece, _ in vocabulary])
        self._vocabulary = Vocabulary.of(pieces, scores, tokenizer["model"]["unk_id"])
        self._markers = "|".join(pl.escape_regex(t["content"]) for t in tokenizer["added_tokens"])
        self._weights = (COMMON / (COMMON + np.exp(scores))).astype(np.float32)
        self._table = _mapped(fetched(WEIGHTS, store), TENSOR)
        starts = range(0, len(scores) - _ROWS_AT_ONCE, 8 * _ROWS_AT_ONCE)
        self._centre = np.mean([self._table[at : at + _ROWS_AT_ONCE].mean(0) for at in starts], 0)
        # Filled as the tokens turn up. Most never do, and their rows are never read.
        self._factors = np.zeros(len(scores), np.float32)

    def tokens(self, texts: pl.Series) -> tuple[np.ndarray, np.ndarray]:
        """As `encode`. A marker such as `<s>` says nothing of a topic, and is left out."""
        return encode(folded(texts).str.replace_all(self._markers, " "), self._vocabulary)

    def of(self, texts: pl.Series) -> np.ndarray:
        """Each text's unit vector, or zeros for a text without tokens."""
        sums = _sums(*self.tokens(texts), self._table, self._centre, self._weights, self._factors)
        return unit(sums.astype(np.float64))


_loading = threading.Lock()
_loaded: list[WordVectors] = []


def word_vectors(store: AnyPath | None = None) -> WordVectors:
    """Loaded once in a process, whatever its threads. `store` may hold a copy of the files."""
    with _loading:
        if not _loaded:
            _loaded.append(WordVectors(store))
    return _loaded[0]


def _mapped(path: Path, name: str) -> np.ndarray:
    """A float32 tensor of a safetensors file. The library would copy it; a map is read only where
    it is used, and a machine's workers share it."""
    with path.open("rb") as file:
        header = from_json(file.read(int.from_bytes(file.read(8), "little")))[name]
        start = file.tell() + header["data_offsets"][0]
    return np.asarray(np.memmap(path, "<f4", "r", start, tuple(header["shape"])))


@njit(cache=True, nogil=True)
def _sums(
    offsets: np.ndarray,
    ids: np.ndarray,
    table: np.ndarray,
    centre: np.ndarray,
    weights: np.ndarray,
    factors: np.ndarray,
) -> np.ndarray:
    """Sums each text's vectors, each centred and given its token's weight as its length. `factors`
    remembers what that multiplies a vector by. Threads that race to fill one write the same."""
    sums = np.zeros((len(offsets) - 1, len(centre)), np.float32)
    for id in ids:
        if not factors[id]:
            squares = 0.0
            for n in range(len(centre)):
                squares += (table[id, n] - centre[n]) ** 2
            factors[id] = weights[id] / max(np.sqrt(squares), 1e-12)
    for row in range(len(sums)):
        at, stop = offsets[row], offsets[row + 1]
        # The time goes on waiting for memory, so four vectors are fetched at once.
        while at + 4 <= stop:
            a, b, c, d = ids[at], ids[at + 1], ids[at + 2], ids[at + 3]
            of_a, of_b, of_c, of_d = factors[a], factors[b], factors[c], factors[d]
            for n in range(len(centre)):
                first = of_a * (table[a, n] - centre[n]) + of_b * (table[b, n] - centre[n])
                second = of_c * (table[c, n] - centre[n]) + of_d * (table[d, n] - centre[n])
                sums[row, n] += first + second
            at += 4
        for id in ids[at:stop]:
            factor = factors[id]
            for n in range(len(centre)):
                sums[row, n] += factor * (table[id, n] - centre[n])
    return sums
