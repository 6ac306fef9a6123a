"""Gives the same token ids as transformers. It uses the faster fastokens where that agrees."""

import json
import multiprocessing
import os
import re
import sys
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from corpus_assets.core.context import USUAL_FRAMING, Context, Framing
from corpus_assets.core.errors import CorpusError
from corpus_assets.core.keys import cache_key, tokenizer_identity
from corpus_assets.store.paths import AnyPath, read_whole, stat_of, write_whole

VERSION = 2
FOLDER = "tokenizer"
# A chat model's `eos` ends a turn. Its base model had one of the others between documents.
TURN_ENDS = ("<|im_end|>", "<|eot_id|>", "<|eot|>", "<end_of_turn>", "<|end|>", "<|return|>")
TEXT_ENDS = ("<|endoftext|>", "<|end_of_text|>", "<eos>", "</s>")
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
    framing: Framing = USUAL_FRAMING

    @classmethod
    def of(cls, context: Context, name: str | None = None) -> "TokenizerName":
        """The recipe's tokenizer, unless `name` gives another."""
        framing = USUAL_FRAMING if name else context.framing
        return cls(name or context.tokenizer, context.folder, context.store, framing)

    @cached_property
    def location(self) -> str:
        folder = self.recipe_folder / Path(self.name).expanduser()
        return str(folder) if folder.is_dir() else self.name

    @cached_property
    def identity(self) -> str:
        return tokenizer_identity(self.name, self.recipe_folder)

    def load(self) -> "Tokenizer":
        copy = self.store / "tokenizers" / f"{cache_key(self.identity, VERSION)}.json"
        return _load(self.location, copy, self.framing)

    @property
    def for_trainers(self) -> str:
        """The name by which a trainer loads it. A local one is copied into the export."""
        return f"export/{FOLDER}" if Path(self.location).is_absolute() else self.name


@dataclass(frozen=True)
class Tokenizer:
    name: str
    definition: str  # tokenizer.json, as transformers sets it up
    start_token: str | None
    start_id: int | None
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
                "another, or name one of its tokens as the recipe's `end_token`."
            )
        return self.end_id

    @property
    def frame_tokens(self) -> int:
        return 1 if self.start_id is None else 2

    def describe_frame(self) -> str:
        start = f"starts with {_quoted(self.start_token)} and " if self.start_token else ""
        return f"Each document {start}ends with {_quoted(self.end_token)}."

    def files(self) -> dict[str, str]:
        """A folder that transformers loads, by the files' names in the export."""
        special = {"bos_token": self.start_token, "eos_token": self.end_token}
        settings = json.dumps({"tokenizer_class": "PreTrainedTokenizerFast"} | special, indent=2)
        return {
            f"{FOLDER}/tokenizer.json": self.definition,
            f"{FOLDER}/tokenizer_config.json": settings + "\n",
        }

    def framed(self, framing: Framing) -> "Tokenizer":
        changes: dict[str, Any] = {}
        for side, token in zip(("start", "end"), framing, strict=True):
            if token is not None:
                number = self._reference.token_to_id(token) if token else None
                if token and number is None:
                    raise CorpusError(f"`{side}_token`: the tokenizer has no token `{token}`.")
                changes |= {f"{side}_token": token or None, f"{side}_id": number}
        return replace(self, **changes)

    def encode(self, texts: list[str]) -> list[np.ndarray]:
        """Each text's ids. No token is added, and special tokens are encoded as plain text."""
        parts = [self._parts(text) for text in texts]
        encoded = iter(self._in_batches([part for each in parts for part in each]))
        found = [_joined([next(encoded) for _ in each]) for each in parts]
        return [self._without_frame(text, ids) for text, ids in zip(texts, found, strict=True)]

    def _without_frame(self, text: str, ids: np.ndarray) -> np.ndarray:
        # SentencePiece also has these tokens as ordinary pieces, so a text that spells one is cut
        # inside it.
        frame = [(self.start_token, self.start_id), (self.end_token, self.end_id)]
        spelt = [word for word, id in frame if word and word[1:] and word in text and id in ids]
        cuts = "|".join(f"(?<={re.escape(word[0])})(?={re.escape(word[1:])})" for word in spelt)
        return _joined(self._in_batches(re.split(cuts, text))) if spelt else ids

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


def _quoted(token: str | None) -> str:
    return f"`` {token!r} ``" if not re.fullmatch(r"[^`\s]+", token or "") else f"`{token}`"


def _joined(parts: list[np.ndarray]) -> np.ndarray:
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


@lru_cache(maxsize=2)
def _load(location: str, copy: AnyPath, framing: Framing) -> Tokenizer:
    if not stat_of(copy):
        write_whole(copy, json.dumps(_apart(location)).encode())
    return Tokenizer(location, **json.loads(read_whole(copy))).framed(framing)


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


def _frame_of(theirs: Any) -> dict[str, Any]:
    """The tokens that transformers puts around a text. Most add no end, so then it is `eos`."""
    encoded = theirs.backend_tokenizer.encode("a text")
    first, last = (
        encoded.tokens[at] if encoded.special_tokens_mask[at] else None for at in (0, -1)
    )
    vocabulary, end = theirs.get_vocab(), last or theirs.eos_token
    if end in TURN_ENDS:
        end = next((each for each in TEXT_ENDS if each in vocabulary), end)
    return {
        "start_token": first,
        "start_id": vocabulary.get(first),
        "end_token": end,
        "end_id": vocabulary.get(end),
    }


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
        **_frame_of(theirs),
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
