"""Embeds a text as the weighted sum of its tokens' vectors, from a transformer's first layer."""

from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl
from pydantic_core import from_json
from safetensors import safe_open
from scipy.sparse import csr_matrix
from tokenizers import Tokenizer

from corpus_assets.core.errors import CorpusError
from corpus_assets.models.topic import unit
from corpus_assets.text.folding import folded

MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
TENSOR = "embeddings.word_embeddings.weight"
# A token with this probability gets half weight. Commoner ones say little about a topic.
COMMON = 3e-5
_ROWS_AT_ONCE = 2**13


class WordVectors:
    def __init__(self) -> None:
        content = _fetched("tokenizer.json").read_text(encoding="utf-8")
        self._tokenizer = Tokenizer.from_str(content)
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._tokenizer.normalizer = None  # `folded` normalises, several times faster
        chances = np.exp([score for _, score in from_json(content)["model"]["vocab"]])
        self._weights = (COMMON / (COMMON + chances)).astype(np.float32)
        self._file = safe_open(_fetched("model.safetensors"), framework="numpy")
        self._table = self._file.get_slice(TENSOR)
        starts = range(0, len(chances) - _ROWS_AT_ONCE, 8 * _ROWS_AT_ONCE)
        self._centre = np.mean([self._table[at : at + _ROWS_AT_ONCE].mean(0) for at in starts], 0)
        # Rows are filled as their tokens turn up. Most never do, and unused rows take no memory.
        self._vectors = np.zeros((len(chances), len(self._centre)), np.float32)
        self._filled = np.zeros(len(chances), bool)

    def of(self, texts: pl.Series) -> np.ndarray:
        """Each text's unit vector, or zeros for a text without tokens."""
        plain = folded(texts).str.replace_all(r"\s+", " ").str.strip_chars().to_list()
        encoded = self._tokenizer.encode_batch_fast(plain, add_special_tokens=False)
        ids = np.concatenate([np.zeros(0, int), *(np.array(each.ids, int) for each in encoded)])
        for id in np.unique(ids[~self._filled[ids]]).tolist():
            self._vectors[id] = unit(self._table[id] - self._centre)
            self._filled[id] = True
        offsets = np.cumsum([0, *map(len, encoded)])
        counts = csr_matrix((self._weights[ids], ids, offsets), (len(plain), len(self._vectors)))
        return unit((counts @ self._vectors).astype(np.float64))


@cache
def word_vectors() -> WordVectors:
    return WordVectors()


def _fetched(name: str) -> Path:
    from huggingface_hub import hf_hub_download

    # Try the local cache first, or every start would ask the hub for a newer version.
    with suppress(FileNotFoundError):
        return Path(hf_hub_download(MODEL, name, local_files_only=True))
    try:
        return Path(hf_hub_download(MODEL, name))
    except Exception as error:
        cause = str(error).strip().partition("\n")[0]
        raise CorpusError(
            f"Cannot download the word vectors of `{MODEL}`: {cause}\nSet HF_ENDPOINT to a mirror, "
            "or HF_HOME to a cache that has the model. To do without the topic test, give the "
            "judge `topic: false`."
        ) from error
