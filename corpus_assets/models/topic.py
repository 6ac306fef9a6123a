"""What both topic models share: a category's phrases, and the rivals that it is compared with.

A text's score is its fit to its own category less its fit to the best rival.
"""

import re

import numpy as np

from corpus_assets.core.categories import BUILT_IN, SUBTOPICS, Category

# Below 0 because categories overlap: a text on car sales may well be nearest to finance.
DEFAULT_THRESHOLD = -0.175


def is_built_in(category: Category) -> bool:
    return category.description in SUBTOPICS


def with_rivals(categories: list[Category]) -> list[Category]:
    """The given categories, then their rivals: the built-in topics that are not among them."""
    names = {each.name for each in categories}
    descriptions = {None, *(each.description for each in categories)}
    others = (each for each in BUILT_IN.values() if each.description not in descriptions)
    return [*categories, *(each for each in others if each.name not in names)]


def phrases_of(categories: list[Category]) -> dict[str, list[str]]:
    """Each category's phrases, by its name. More phrases give a higher similarity, so subtopics are
    added only if all the categories have them."""
    subtopics = SUBTOPICS if all(map(is_built_in, categories)) else {}
    return {one.name: _phrases(one) + subtopics.get(one.description, []) for one in categories}


def _phrases(category: Category) -> list[str]:
    if not category.description:
        return [category.name]
    parts = [part.strip() for part in re.split("[,;，；、]| and ", category.description)]
    return [f"{category.name}: {category.description}", *filter(None, parts)]


def similarity(texts: np.ndarray, topics: list[np.ndarray]) -> np.ndarray:
    """A column for each topic, which is given as its phrases' vectors. It is the mean of two
    cosines: to the average of the phrases, and to the nearest phrase."""
    averages = unit(np.array([phrases.mean(axis=0) for phrases in topics]))
    # One large product is much faster than one for each topic.
    cosines = np.concatenate([*topics, averages]) @ texts.T
    *by_phrase, by_average = np.split(cosines, np.cumsum([*map(len, topics)]))
    return (by_average + [each.max(axis=0) for each in by_phrase]).T / 2


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)
