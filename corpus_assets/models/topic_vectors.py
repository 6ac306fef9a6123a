"""The default topic test. It compares a text's word vectors with each category's phrases. For
built-in categories, it adds the opinion of a small trained classifier."""

from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl
from safetensors.numpy import load_file, save_file

from corpus_assets.core.categories import BUILT_IN, Category
from corpus_assets.models.shipped import SHIPPED_TOPICS
from corpus_assets.models.topic import is_built_in, phrases_of, similarity, unit, with_rivals
from corpus_assets.models.word_vectors import word_vectors
from corpus_assets.text.by_character import counts
from corpus_assets.text.letters import HAN

TOPICS = [category for category in BUILT_IN.values() if category.description]
# A long text is read at its opening, which tends to say what it is about, and at places after it.
OPENING, PLACES, PLACE_CHARS = 420, 4, 120
# The weight of the classifier's log-probability when it is added to a similarity.
HEAD_WEIGHT = 0.05
# `category: auto` assigns a category if the similarity is at least `NEAR`, and no rival's fit is
# better by more than `LEAD`.
NEAR, LEAD = 0.1, 0.05
_BATCH = 2048


@dataclass(frozen=True)
class TopicHead:
    """The parameters that are learnt from labels. `centres` and `scales` have two rows: the second
    is for texts in Chinese script, and the first for all others."""

    centres: np.ndarray  # the average text, which says nothing of a topic
    weights: np.ndarray  # a row for each of `TOPICS`
    biases: np.ndarray
    # Factors that scale the scores so that 97% of on-topic texts reach the default threshold. The
    # first column is for a user's own category, and the second for a built-in one.
    scales: np.ndarray

    def save(self, path: Path) -> None:
        tensors = {name: np.ascontiguousarray(each, "<f4") for name, each in asdict(self).items()}
        save_file(tensors, path)


@cache
def shipped_head() -> TopicHead:
    return TopicHead(**load_file(SHIPPED_TOPICS))


def excerpt(text: str) -> str:
    """All of the text that its score depends on."""
    text = text.strip()
    if (rest := len(text) - OPENING) <= PLACES * PLACE_CHARS:
        return text
    starts = (
        OPENING + rest * (2 * n + 1) // (2 * PLACES) - PLACE_CHARS // 2 for n in range(PLACES)
    )
    return " ".join([text[:OPENING], *(text[start : start + PLACE_CHARS] for start in starts)])


def read(texts: pl.Series) -> tuple[np.ndarray, np.ndarray]:
    """Each text's unit vector, and its script: 1 for Chinese, else 0."""
    excerpts = pl.Series([excerpt(text or "") for text in texts.to_list()], dtype=pl.String)
    han = np.array(counts(excerpts, [HAN])[0])
    return word_vectors().of(excerpts), (5 * han > excerpts.str.len_chars().to_numpy()).astype(int)


def centred(vectors: np.ndarray, scripts: np.ndarray, centres: np.ndarray) -> np.ndarray:
    return unit(vectors - centres[scripts]) * vectors.any(axis=1, keepdims=True)


def similarities(vectors: np.ndarray, categories: list[Category]) -> np.ndarray:
    """The similarity of each vector to each category, with a column for each category."""
    phrases = phrases_of(categories)
    return similarity(vectors, [_phrase_vectors(tuple(phrases[c.name])) for c in categories])


@cache
def _phrase_vectors(phrases: tuple[str, ...]) -> np.ndarray:
    return word_vectors().of(pl.Series(phrases))


def learnt(vectors: np.ndarray, head: TopicHead) -> np.ndarray:
    """What the classifier adds to the similarity, with a column for each of `TOPICS`."""
    return HEAD_WEIGHT * (vectors @ head.weights.T + head.biases)


def _fits(texts: pl.Series, categories: list[Category]) -> tuple[np.ndarray, np.ndarray]:
    """For each text and category: the plain similarity, and the fit, on the threshold's scale."""
    head, built_in = shipped_head(), all(map(is_built_in, categories))
    places = {each.description: place for place, each in enumerate(TOPICS)}
    near, fits = np.empty((2, len(texts), len(categories)))
    for start in range(0, len(texts), _BATCH):
        rows = slice(start, start + _BATCH)
        vectors, scripts = read(texts[rows])
        vectors = centred(vectors, scripts, head.centres)
        fits[rows] = near[rows] = similarities(vectors, categories)
        if built_in:
            fits[rows] += learnt(vectors, head)[:, [places[c.description] for c in categories]]
        fits[rows] *= head.scales[scripts, int(built_in), None]
    return near, fits


def score(texts: pl.Series, category: Category) -> tuple[np.ndarray, list[str]]:
    """Each text's fit to the category minus its fit to the best rival, and the name of the topic
    that fits best."""
    categories = with_rivals([category])
    _, fits = _fits(texts, categories)
    return fits[:, 0] - fits[:, 1:].max(axis=1), [categories[at].name for at in fits.argmax(axis=1)]


def nearest(texts: pl.Series, categories: list[Category]) -> np.ndarray:
    """For each text, the index of its category in `categories`. It is -1 if the text is near none
    of them, or much nearer to a built-in category that is not among them."""
    near, fits = _fits(texts, with_rivals(categories))
    best, rows = fits[:, : len(categories)].argmax(axis=1), np.arange(len(texts))
    return np.where((near[rows, best] >= NEAR) & (fits.max(1) - fits[rows, best] <= LEAD), best, -1)
