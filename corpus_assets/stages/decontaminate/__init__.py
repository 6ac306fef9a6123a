"""Drops documents that contain an item of a test set."""

from typing import Annotated, Any, ClassVar

import polars as pl
from pydantic import Field

from corpus_assets.core.columns import Column, Columns
from corpus_assets.core.context import Context
from corpus_assets.core.keys import Affects
from corpus_assets.core.settings import OneOrMore
from corpus_assets.core.stage import WHOLE_CONTEXT, Stage
from corpus_assets.core.tables import decisions
from corpus_assets.stages.decontaminate.files import Benchmark, ItemFile


class Decontaminate(Stage):
    ignores: ClassVar = WHOLE_CONTEXT
    version: ClassVar = 3
    columns: ClassVar[Columns] = {
        "overlap": Column(pl.Float64, "The largest share of a test item in it", between=(0, 1)),
        "test_item": Column(pl.String, "That item's benchmark, place and opening", nullable=True),
    }

    against: OneOrMore[Benchmark] = Field(min_length=1)
    min_overlap: Annotated[float, Field(gt=0, le=1), Affects.DECISIONS] = 0.5

    def _files(self) -> tuple[ItemFile, ...]:
        return tuple(file for benchmark in self.against for file in benchmark.files())

    def describe(self) -> str:
        names = ", ".join(dict.fromkeys(f"`{file.benchmark}`" for file in self._files()))
        return (
            f"Drops documents that hold {self.min_overlap:.0%} or more of a test item of {names}, "
            "or all of a short one. Case, spacing and punctuation do not count."
        )

    def depends_on(self, context: Context) -> Any:
        return [file.identity for file in self._files()]

    def prepare(self, context: Context) -> None:
        from corpus_assets.stages.decontaminate.items import read_items

        read_items(self._files())

    def measure(self, documents: pl.DataFrame, context: Context) -> pl.DataFrame:
        from corpus_assets.stages.decontaminate.index import best_matches, index_of

        return best_matches(documents["text"], index_of(self._files()))

    def limits(self, context: Context, fitted: pl.DataFrame | None) -> list[tuple[str, str, float]]:
        # An overlap equal to `min_overlap` is dropped, so the limit is just below it.
        return [("overlap", "max", self.min_overlap - 1e-9)]

    def setting_for(self, column: str, side: str, value: float) -> dict[str, Any] | None:
        return {"min_overlap": value + 1e-9} if (column, side) == ("overlap", "max") else None

    def decide(self, measured: pl.DataFrame, context: Context) -> pl.DataFrame:
        overlap, item = pl.col("overlap"), pl.col("test_item")
        part = pl.format("{} ({}% of it)", item, (overlap * 100).floor().cast(pl.Int64))
        detail = pl.when(overlap < 1).then(part).otherwise(item)
        return decisions(measured, [("contaminated", overlap >= self.min_overlap, detail)])
