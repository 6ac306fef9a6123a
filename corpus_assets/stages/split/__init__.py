"""Holds out whole documents for validation, keeping related documents on the same side."""

from typing import Annotated, ClassVar

import polars as pl
from pydantic import Field, field_validator

from corpus_assets.core.columns import DECISIONS, FINGERPRINTS, KEY, SPLIT, Columns
from corpus_assets.core.context import Context
from corpus_assets.core.corpus_stage import CorpusStage, Fit, Measurements
from corpus_assets.core.keys import Affects
from corpus_assets.core.numerals import written
from corpus_assets.core.stage import WHOLE_CONTEXT
from corpus_assets.core.tables import decisions
from corpus_assets.core.traits import Trait
from corpus_assets.stages.fingerprints import fingerprints_of, rows_for


class Split(CorpusStage):
    ignores: ClassVar = WHOLE_CONTEXT
    traits: ClassVar = Trait.SPLITS | Trait.BORROWS
    version: ClassVar = 4
    summary_name: ClassVar = "split_fingerprints"
    columns: ClassVar[Columns] = FINGERPRINTS
    fit_name: ClassVar = "held_out"
    fit_columns: ClassVar[Columns] = {**KEY, **SPLIT}
    applied_columns: ClassVar[Columns] = {**DECISIONS, **SPLIT}
    fit_checks: ClassVar = {
        "no_leak": "No held-out document shares its text, near text or group with a training one.",
        "both_sides": "Warns if training or validation has no document.",
    }

    # Below 1, the share of documents to hold out. From 1 up, their number.
    validation: Annotated[float, Field(ge=0), Affects.DECISIONS] = 0.01
    group: Annotated[str | None, Affects.DECISIONS] = None
    threshold: Annotated[float, Field(ge=0.5, le=1), Affects.DECISIONS] = 0.7

    @field_validator("validation")
    @classmethod
    def _share_or_count(cls, value: float) -> float:
        if value > 1 and not value.is_integer():
            raise ValueError("must be a share under 1, or a whole number of documents.")
        return value

    def describe(self) -> str:
        amount = (
            f"{written(self.validation * 100)}% of the"
            if self.validation < 1
            else f"{self.validation:,.0f}"
        )
        group = f", and so do those with the same `{self.group}`" if self.group else ""
        return (
            f"Holds out about {amount} documents for validation, by a seeded hash of their ids or "
            f"texts. Those with a similarity of {written(self.threshold)} or more land on one side"
            f"{group}."
        )

    def source_columns(self) -> dict[str, bool]:
        return {self.group: True} if self.group else {}

    def measure(self, documents: pl.DataFrame, context: Context) -> pl.DataFrame:
        return fingerprints_of(documents["text"], signed=True)

    def fit(self, measurements: Measurements) -> Fit:
        from corpus_assets.stages.split.sides import choose_sides

        return choose_sides(measurements)

    def apply(self, measured: pl.DataFrame, fitted: pl.DataFrame, context: Context) -> pl.DataFrame:
        sides = rows_for(measured["key"], fitted)["split"].fill_null("train")
        return decisions(measured, []).with_columns(sides)
