"""The topic test: is a text about as near to its own category as to any built-in one?"""

import re
from typing import Any

import numpy as np
from safetensors import SafetensorError

from corpus_assets.errors import CorpusError
from corpus_assets.recipe.categories import BUILT_IN, SUBTOPICS, Category

DEFAULT_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
# Below 0 because categories overlap: a text on car sales may well be nearest to finance.
DEFAULT_THRESHOLD = -0.175

EXCERPT_CHARS = 700
# A text is read a window at a time until its score reaches `SETTLED`. Most need only one.
WINDOW_TOKENS = 64
MAX_WINDOWS = 3
SETTLED = -0.05
# The least similarity at which `category: auto` files a text under a topic.
NEAR = 0.3
# Raise this when scores change for a reason that `signature` does not show.
VERSION = 1

_BATCH = 16


def excerpt(text: str) -> str:
    """All of the text that its score depends on."""
    return " ".join(text.lstrip()[:EXCERPT_CHARS].split())


def signature(category: Category) -> dict[str, Any]:
    """All that a score depends on, besides the excerpt and the model."""
    return {
        "version": VERSION,
        "reading": [WINDOW_TOKENS, MAX_WINDOWS, SETTLED],
        "topics": _topics(category),
    }


def _topics(category: Category) -> dict[str, list[str]]:
    """Phrases by category name: the category's own first, then its rivals'."""
    rivals = [
        rival
        for rival in BUILT_IN.values()
        if rival.description not in (None, category.description) and rival.name != category.name
    ]
    # More phrases give a higher similarity, so rivals have subtopics only if the category does.
    subtopics = SUBTOPICS if category.description in SUBTOPICS else {}
    return {
        one.name: _phrases(one) + subtopics.get(one.description, []) for one in [category, *rivals]
    }


def _phrases(category: Category) -> list[str]:
    if not category.description:
        return [category.name]
    parts = [part.strip() for part in re.split("[,;，；、]| and ", category.description)]
    return [f"{category.name}: {category.description}", *filter(None, parts)]


class TopicModel:
    def __init__(self, name_or_folder: str = DEFAULT_MODEL) -> None:
        try:
            self._tokenizer, self._encoder = _load(str(name_or_folder))
        except (OSError, ValueError, RuntimeError, SafetensorError) as error:
            cause = str(error).strip().partition("\n")[0]
            raise CorpusError(
                f"Cannot load the topic model `{name_or_folder}`: {cause}\nName a local folder "
                "that holds the model instead, or skip the topic test with `topic: false`."
            ) from error
        self._vectors: dict[tuple[str, ...], np.ndarray] = {}

    def score(self, texts: list[str], category: Category) -> tuple[np.ndarray, list[str]]:
        """Each text's similarity to the category less that to its best rival, and the nearest."""
        if not texts:
            return np.empty(0), []
        topics = _topics(category)
        vectors = [self._phrase_vectors(tuple(phrases)) for phrases in topics.values()]
        windows = self._windows([excerpt(text) for text in texts])
        sums = np.zeros((len(texts), vectors[0].shape[1]))
        similarities = np.empty((len(texts), len(topics)))
        unsettled = list(range(len(texts)))
        for turn in range(MAX_WINDOWS):
            sums[unsettled] += self._embed([windows[at][turn] for at in unsettled])
            read = _unit(sums[unsettled])
            similarities[unsettled] = np.column_stack([_similarity(read, one) for one in vectors])
            scores = similarities[:, 0] - similarities[:, 1:].max(axis=1)
            unsettled = [
                at for at in unsettled if scores[at] < SETTLED and len(windows[at]) > turn + 1
            ]
            if not unsettled:
                break
        names = list(topics)
        return scores, [names[at] for at in similarities.argmax(axis=1)]

    def nearest(self, texts: list[str], categories: list[Category]) -> list[int]:
        """The place of each text's category, or -1 if it is near to none, or much nearer to a
        built-in one that is not among them."""
        listed = {category.name for category in categories}
        others = [
            each for each in BUILT_IN.values() if each.description and each.name not in listed
        ]
        subtopics = SUBTOPICS if all(each.description in SUBTOPICS for each in categories) else {}
        phrases = [
            _phrases(one) + subtopics.get(one.description, []) for one in categories + others
        ]
        windows = [each[:MAX_WINDOWS] for each in self._windows(texts)]
        starts = np.cumsum([0, *map(len, windows)])[:-1]
        read = _unit(
            np.add.reduceat(self._embed([one for each in windows for one in each]), starts)
        )
        found = np.column_stack(
            [_similarity(read, self._phrase_vectors(tuple(each))) for each in phrases]
        )
        best = found[:, : len(categories)].max(axis=1)
        fits = (best >= NEAR) & (best - found.max(axis=1) >= SETTLED)
        return np.where(fits, found[:, : len(categories)].argmax(axis=1), -1).tolist()

    def _phrase_vectors(self, phrases: tuple[str, ...]) -> np.ndarray:
        if phrases not in self._vectors:
            windows = self._windows(list(phrases))
            self._vectors[phrases] = _unit(self._embed([first for first, *_ in windows]))
        return self._vectors[phrases]

    def _windows(self, texts: list[str]) -> list[list[list[int]]]:
        encoded = self._tokenizer(
            texts, truncation=True, max_length=WINDOW_TOKENS, return_overflowing_tokens=True
        )
        windows: list[list[list[int]]] = [[] for _ in texts]
        for at, ids in zip(
            encoded["overflow_to_sample_mapping"], encoded["input_ids"], strict=True
        ):
            windows[at].append(ids)
        return windows

    def _embed(self, windows: list[list[int]]) -> np.ndarray:
        """Each window's direction, as long as the window, so that a scrap counts for little."""
        import torch

        lengths = np.array([len(window) for window in windows])
        # By length, to spend little on padding.
        order = np.argsort(lengths, kind="stable")
        sums = []
        for start in range(0, len(order), _BATCH):
            ids = [windows[at] for at in order[start : start + _BATCH]]
            batch = self._tokenizer.pad({"input_ids": ids}, return_tensors="pt")
            with torch.inference_mode():
                states = self._encoder(**batch).last_hidden_state
                sums.append((states * batch["attention_mask"][..., None]).sum(dim=1).numpy())
        return _unit(np.concatenate(sums)[np.argsort(order)]) * lengths[:, None]


def _load(name: str) -> tuple[Any, Any]:
    import torch
    from transformers import AutoModel, AutoTokenizer
    from transformers.utils import logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()

    def load(local: bool) -> tuple[Any, Any]:
        # In half precision, scores would move with the batch.
        encoder = AutoModel.from_pretrained(name, dtype=torch.float32, local_files_only=local)
        return AutoTokenizer.from_pretrained(name, local_files_only=local), encoder.eval()

    # The cache first, or every start would ask the hub for a newer version.
    try:
        tokenizer, encoder = load(local=True)
        if _has_words(tokenizer):
            return tokenizer, encoder
    except (OSError, ValueError):
        pass
    tokenizer, encoder = load(local=False)
    if not _has_words(tokenizer):
        raise ValueError("its tokenizer files are missing.")
    return tokenizer, encoder


def _has_words(tokenizer: Any) -> bool:
    # Without its files, transformers silently makes a tokenizer that knows only special tokens.
    return bool(tokenizer.vocab_size > len(tokenizer.all_special_ids))


def _similarity(texts: np.ndarray, phrases: np.ndarray) -> np.ndarray:
    """Halfway between the cosines to the topic as a whole and to its nearest phrase."""
    return (texts @ _unit(phrases.mean(axis=0)) + (texts @ phrases.T).max(axis=1)) / 2


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
