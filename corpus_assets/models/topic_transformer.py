"""The topic test by a sentence transformer, for a judge that names a `topic_model`."""

from typing import Any

import numpy as np

from corpus_assets.core.categories import Category
from corpus_assets.models.pretrained import pretrained
from corpus_assets.models.topic import phrases_of, similarity, unit, with_rivals

EXCERPT_CHARS = 700
# A text is read a window at a time until its score reaches `SETTLED`. Most need only one.
WINDOW_TOKENS = 64
MAX_WINDOWS = 3
SETTLED = -0.05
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
        "topics": phrases_of(with_rivals([category])),
    }


class TransformerTopics:
    def __init__(self, name_or_folder: str) -> None:
        self._tokenizer, self._encoder = pretrained(
            "AutoModel",
            str(name_or_folder),
            "topic model",
            "topic_model",
            ", or take `topic_model` out for the default test",
        )
        self._vectors: dict[tuple[str, ...], np.ndarray] = {}

    def score(self, texts: list[str], category: Category) -> tuple[np.ndarray, list[str]]:
        """Each text's similarity to the category minus its similarity to the best rival, and the
        name of the most similar topic."""
        if not texts:
            return np.empty(0), []
        topics = phrases_of(with_rivals([category]))
        vectors = [self._phrase_vectors(tuple(phrases)) for phrases in topics.values()]
        windows = self._windows([excerpt(text) for text in texts])
        sums = np.zeros((len(texts), vectors[0].shape[1]))
        similarities = np.empty((len(texts), len(topics)))
        unsettled = list(range(len(texts)))
        for turn in range(MAX_WINDOWS):
            sums[unsettled] += self._embed([windows[at][turn] for at in unsettled])
            read = unit(sums[unsettled])
            similarities[unsettled] = similarity(read, vectors)
            scores = similarities[:, 0] - similarities[:, 1:].max(axis=1)
            unsettled = [
                at for at in unsettled if scores[at] < SETTLED and len(windows[at]) > turn + 1
            ]
            if not unsettled:
                break
        names = list(topics)
        return scores, [names[at] for at in similarities.argmax(axis=1)]

    def _phrase_vectors(self, phrases: tuple[str, ...]) -> np.ndarray:
        if phrases not in self._vectors:
            windows = self._windows(list(phrases))
            self._vectors[phrases] = unit(self._embed([first for first, *_ in windows]))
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
        """Each window's embedding, scaled by its length so that a short one counts less."""
        import torch

        lengths = np.array([len(window) for window in windows])
        # Batches hold windows of similar length, so that little work goes on padding.
        order = np.argsort(lengths, kind="stable")
        sums = []
        for start in range(0, len(order), _BATCH):
            ids = [windows[at] for at in order[start : start + _BATCH]]
            batch = self._tokenizer.pad({"input_ids": ids}, return_tensors="pt")
            with torch.inference_mode():
                states = self._encoder(**batch).last_hidden_state
                sums.append((states * batch["attention_mask"][..., None]).sum(dim=1).numpy())
        return unit(np.concatenate(sums)[np.argsort(order)]) * lengths[:, None]
