"""Gives the same token ids as transformers. It uses the faster fastokens where that agrees."""

import json
import multiprocessing
import os
import re
import sys
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from corpus_assets.core.context import Context
from corpus_assets.core.errors import CorpusError
from corpus_assets.core.keys import cache_key, tokenizer_identity
from corpus_assets.store.paths import AnyPath, read_whole, stat_of, write_whole

BATCH_CHARS = 2**20
# A longer text is encoded in parts, since `tokenizers` takes 100 times a text's size.
PART_CHARS = 2**20
BETWEEN_WORDS = re.compile(r"(?<=\w) (?=\w)")
PROBE = (
    " The pump's seal\u00a0isn't worn:\t12,345.60 ± 0.02 mm³ (ﬁne, cafe\u0301, Ｑ／１).\r\n\r\n"
    "水泵每月检查一次密封圈。\u3000\u3000🙂 𠀀 \u200b "
    "<|endoftext|> </s>  two  spaces and\n\n\nmore  "
)


@dataclass(frozen=True)
class TokenizerName:
    """A hub name or a folder, which is not opened until tokens are needed."""

    name: str
    recipe_folder: Path
    # The first use saves a copy in the store, so that a change on the hub cannot mix vocabularies.
    store: AnyPath

    @classmethod
    def of(cls, context: Context, name: str | None = None) -> "TokenizerName":
        """The recipe's tokenizer, unless `name` gives another."""
        return cls(name or context.tokenizer, context.folder, context.store)

    @cached_property
    def location(self) -> str:
        folder = self.recipe_folder / Path(self.name).expanduser()
        return str(folder) if folder.is_dir() else self.name

    @cached_property
    def identity(self) -> str:
        return tokenizer_identity(self.name, self.recipe_folder)

    def load(self) -> "Tokenizer":
        return _load(self.location, self.store / "tokenizers" / f"{cache_key(self.identity)}.json")


@dataclass(frozen=True)
class Tokenizer:
    name: str
    definition: str  # tokenizer.json, as transformers sets it up
    end_token: str | None
    end_id: int | None
    vocabulary: int  # the largest id plus one, added tokens included
    fast: bool
    cuttable: bool

    @property
    def end(self) -> int:
        if self.end_id is None:
            raise CorpusError(
                f"The tokenizer `{self.name}` has no end token to put between documents. Choose "
                "another, or set `eos_token` in a copy's tokenizer_config.json."
            )
        return self.end_id

    def encode(self, texts: list[str]) -> list[np.ndarray]:
        """Each text's ids. No token is added, and special tokens are encoded as plain text."""
        parts = [self._parts(text) for text in texts]
        encoded = iter(self._in_batches([part for each in parts for part in each]))
        found = [_joined([next(encoded) for _ in each]) for each in parts]
        return [self._without_end(text, ids) for text, ids in zip(texts, found, strict=True)]

    def _without_end(self, text: str, ids: np.ndarray) -> np.ndarray:
        # SentencePiece also has its end token as an ordinary piece, so a text that spells the token
        # is cut inside it.
        end = self.end_token
        if not end or len(end) < 2 or end not in text or self.end_id not in ids:
            return ids
        halves = re.split(f"(?<={re.escape(end[0])})(?={re.escape(end[1:])})", text)
        return _joined(self._in_batches(halves))

    def _parts(self, text: str) -> list[str]:
        cuts = [0]
        while self.cuttable and (space := BETWEEN_WORDS.search(text, cuts[-1] + PART_CHARS)):
            cuts.append(space.start())
        return [text[start:end] for start, end in pairwise([*cuts, len(text)])]

    def _in_batches(self, texts: list[str]) -> list[np.ndarray]:
        found: list[np.ndarray] = []
        chars = 0
        for index, text in enumerate(texts, 1):
            if (chars := chars + len(text)) >= BATCH_CHARS or index == len(texts):
                found += self._batch(texts[len(found) : index])
                chars = 0
        return found

    def _batch(self, texts: list[str]) -> list[np.ndarray]:
        if self.fast:
            try:
                ids, ends = self._fast.encode_batch_flat(texts, split_special_tokens=True)
                return np.split(np.frombuffer(ids, "<u4"), np.frombuffer(ends, "<i8")[1:-1])
            except ValueError:  # such as a byte that the vocabulary lacks
                pass
        encodings = self._reference.encode_batch_fast(texts, add_special_tokens=False)
        return [np.array(encoding.ids, "<u4") for encoding in encodings]

    @cached_property
    def _fast(self) -> Any:
        import fastokens

        return fastokens.Tokenizer.from_json_str(self.definition)

    @cached_property
    def _reference(self) -> Any:
        import tokenizers

        reference = tokenizers.Tokenizer.from_str(self.definition)
        reference.encode_special_tokens = True
        return reference


def _joined(parts: list[np.ndarray]) -> np.ndarray:
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


@lru_cache(maxsize=2)
def _load(location: str, copy: AnyPath) -> Tokenizer:
    if not stat_of(copy):
        write_whole(copy, json.dumps(_apart(location)).encode())
    return Tokenizer(location, **json.loads(read_whole(copy)))


def _apart(location: str) -> dict[str, Any]:
    """Loads the tokenizer in a separate process, or transformers would hold 300 MB for the rest of
    the build."""
    if "transformers" in sys.modules:
        return _from_transformers(location)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _without_torch) as process:
        return process.submit(_from_transformers, location).result()


def _without_torch() -> None:
    # No tokenizer needs torch, and importing it takes seconds.
    sys.modules["torch"] = None  # type: ignore[assignment]
    os.environ["TRANSFORMERS_VERBOSITY"] = "error"


def _from_transformers(location: str) -> dict[str, Any]:
    from transformers import AutoTokenizer
    from transformers.utils import logging

    logging.set_verbosity_error()
    try:
        theirs = AutoTokenizer.from_pretrained(location, trust_remote_code=False)
        backend = theirs.backend_tokenizer
        if theirs.vocab_size <= len(theirs.all_special_ids):
            raise ValueError("its vocabulary files are missing.")
    except (OSError, ValueError, AttributeError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise CorpusError(
            f"Cannot load the tokenizer `{location}`: {cause}\nSet `tokenizer` to a name on the "
            "Hugging Face hub, or to a folder with a tokenizer.json."
        ) from None
    backend.no_truncation()
    backend.no_padding()
    settings = {
        "definition": backend.to_str(),
        "end_token": theirs.eos_token,
        "end_id": theirs.eos_token_id,
        "vocabulary": max(theirs.get_vocab().values()) + 1,
    }
    plain, quick = (Tokenizer(location, **settings, fast=f, cuttable=False) for f in (False, True))
    parts = re.split(r"(?<=\w)(?= \w)", PROBE)
    expected = plain._batch([PROBE])[0]
    try:
        fast = bool(quick._fast) and np.array_equal(quick._batch([PROBE])[0], expected)
    except ValueError:
        fast = False
    return settings | {
        "fast": fast,
        "cuttable": np.array_equal(_joined(plain._batch(parts)), expected),
    }
