"""Holds out whole documents for validation, with all that is related to them."""

from typing import Annotated, ClassVar

import polars as pl
from pydantic import Field, field_validator

from corpus_assets.stages.base import Context, Corpus, CorpusStage, Fit, decisions
from corpus_assets.stages.fingerprints import FINGERPRINTS, fingerprints_of, rows_for
from corpus_assets.store.schemas import DECISIONS, KEY, Column, Columns

SPLIT = {"split": Column(pl.String, "The document's side", one_of=("train", "validation"))}


class Split(CorpusStage):
    kind: ClassVar = "split"
    borrows: ClassVar = True
    drops: ClassVar = False
    summary_name: ClassVar = "split_fingerprints"
    columns: ClassVar[Columns] = FINGERPRINTS
    fit_name: ClassVar = "held_out"
    fit_columns: ClassVar[Columns] = {**KEY, **SPLIT}
    applied_columns: ClassVar[Columns] = {**DECISIONS, **SPLIT}
    fit_checks: ClassVar = {
        "no_leak": "No held-out document shares its text, near text or group with a training one.",
        "both_sides": "Warns if training or validation has no document.",
    }

    # A share, or from 1 a number of documents.
    validation: Annotated[float, Field(ge=0)] = 0.01
    group: str | None = None
    threshold: Annotated[float, Field(ge=0.5, le=1)] = 0.7

    @field_validator("validation")
    @classmethod
    def _share_or_count(cls, value: float) -> float:
        if value > 1 and not value.is_integer():
            raise ValueError("must be a share under 1, or a whole number of documents.")
        return value

    def describe(self) -> str:
        amount = (
            f"{self.validation * 100:g}% of the"
            if self.validation < 1
            else f"{self.validation:,.0f}"
        )
        group = f", and so do those with the same `{self.group}`" if self.group else ""
        return (
            f"Holds out about {amount} documents for validation, by a seeded hash. Those with a "
            f"similarity of {self.threshold:g} or more land on one side{group}."
        )

    def source_columns(self) -> dict[str, bool]:
        return {self.group: True} if self.group else {}

    def measure(self, documents: pl.DataFrame, context: Context) -> pl.DataFrame:
        return fingerprints_of(documents["text"], signed=True)

    def fit(self, corpus: Corpus) -> Fit:
        from corpus_assets.stages.split.sides import choose_sides

        return choose_sides(corpus)

    def apply(self, measured: pl.DataFrame, fitted: pl.DataFrame, context: Context) -> pl.DataFrame:
        sides = rows_for(measured["key"], fitted)["split"].fill_null("train")
        return decisions(measured, []).with_columns(sides)
