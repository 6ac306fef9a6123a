"""`score` with `function`: the user's own function gives each document a number."""

import math
from numbers import Real
from typing import Any

import numpy as np
import polars as pl

from corpus_assets.core.columns import stored_name
from corpus_assets.core.context import Context
from corpus_assets.stages.own import OwnFunction
from corpus_assets.stages.score import Score


class FunctionScore(OwnFunction, Score):
    @property
    def default_name(self) -> str:
        return self.name

    def describe(self) -> str:
        return f"Adds `{self.name}`: what {self._in_words()} returns."

    def measure(self, documents: pl.DataFrame, context: Context) -> pl.DataFrame:
        return self._each(documents, context, lambda each: {stored_name(self.name): _score(each)})


def _score(result: Any) -> float | None:
    if result is None:
        return None
    if not isinstance(result, Real | np.bool_):
        raise TypeError(f"it returned a {type(result).__name__}. Return a number, or None.")
    return None if math.isnan(result) else float(result)
