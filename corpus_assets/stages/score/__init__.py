"""Adds a column of scores: for likeness to seeds, by a transformer, or by the user's function."""

from collections.abc import Mapping
from typing import Any

import polars as pl
from pydantic import model_validator

from corpus_assets.core.columns import Column, Columns, stored_name
from corpus_assets.core.settings import Name
from corpus_assets.core.stage import Stage

WAYS = ("like", "model", "function")


class Score(Stage):
    """Drops nothing. Each of the `WAYS` has a class of its own."""

    name: Name = "score"  # of the stage, and of its column

    @classmethod
    def shaped_by(cls, settings: Mapping[str, Any]) -> type[Stage]:
        from corpus_assets.stages.score.function import FunctionScore
        from corpus_assets.stages.score.like import LikeScore
        from corpus_assets.stages.score.model import ModelScore

        kinds: list[type[Stage]] = [LikeScore, ModelScore, FunctionScore]
        return next((kind for way, kind in zip(WAYS, kinds, strict=True) if way in settings), cls)

    @model_validator(mode="before")
    @classmethod
    def _has_one_way(cls, given: Any) -> Any:
        if isinstance(given, dict) and sum(way in given for way in WAYS) != 1:
            raise ValueError("needs one of `like` (seed documents), `model` and `function`.")
        return given

    @property
    def adds(self) -> dict[str, str]:
        return {self.name: "float"}

    @property
    def columns(self) -> Columns:  # type: ignore[override]
        return self.scored

    @property
    def scored(self) -> Columns:
        return {
            stored_name(self.name): Column(pl.Float64, "The score", nullable=True, charted=True)
        }

    def table_of(self, scores: Any) -> pl.DataFrame:
        return pl.Series(stored_name(self.name), scores, pl.Float64).fill_nan(None).to_frame()
