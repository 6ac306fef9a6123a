"""Turns raw Chinese and English text into corpora for mid-training language models."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from corpus_assets.explain.api import Corpus


def open_corpus(recipe: str | Path) -> "Corpus":
    """The latest build of a recipe. See docs/python.md."""
    from corpus_assets.explain.api import Corpus

    return Corpus(recipe)
