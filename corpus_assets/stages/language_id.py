"""Drops text that is not in its partition's language."""

from typing import Annotated, Any, ClassVar

import polars as pl

from corpus_assets.core.columns import Column, Columns, dtypes
from corpus_assets.core.context import Context
from corpus_assets.core.keys import Affects
from corpus_assets.core.languages import LANGUAGES
from corpus_assets.core.settings import Share
from corpus_assets.core.stage import WHOLE_CONTEXT, Stage
from corpus_assets.core.tables import decisions


class LanguageId(Stage):
    ignores: ClassVar = WHOLE_CONTEXT
    version: ClassVar = 3
    columns: ClassVar[Columns] = {
        "language_share": Column(
            pl.Float64,
            "The share in the partition's language; null if too little can be told",
            nullable=True,
            between=(0, 1),
        ),
        "other_language": Column(pl.String, "The commonest other language", nullable=True),
    }

    min_share: Annotated[Share, Affects.DECISIONS] = 0.5

    def describe(self) -> str:
        return (
            f"Drops documents of which under {self.min_share:.0%} is in their partition's "
            "language, by script and by CLD2. Text too short to tell stays."
        )

    def measure(self, documents: pl.DataFrame, context: Context) -> pl.DataFrame:
        from corpus_assets.text.language import shares

        rows = []
        for found in shares(documents["text"], context.language):
            own = found.pop(context.language, 0.0 if found else None)
            rows.append((own, max(found, key=found.__getitem__, default=None)))
        return pl.DataFrame(rows, dtypes(self.columns), orient="row")

    def limits(self, context: Context, fitted: pl.DataFrame | None) -> list[tuple[str, str, float]]:
        return [("language_share", "min", self.min_share)]

    def setting_for(self, column: str, side: str, value: float) -> dict[str, Any] | None:
        return super().setting_for(column.removeprefix("language_"), side, value)

    def decide(self, measured: pl.DataFrame, context: Context) -> pl.DataFrame:
        share = pl.col("language_share")
        detail = pl.format(
            f"{{}}; {{}}% is {LANGUAGES[context.language].title}",
            pl.col("other_language").str.replace("_", " ").str.to_titlecase(),
            (share * 100).floor().cast(pl.Int64),
        )
        return decisions(measured, [("other_language", share < self.min_share, detail)])
