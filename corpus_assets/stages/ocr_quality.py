"""Drops documents whose OCR is too poor to learn from."""

from typing import Annotated, Any, ClassVar

import polars as pl

from corpus_assets.core.columns import Column, Columns
from corpus_assets.core.context import Context
from corpus_assets.core.keys import Affects
from corpus_assets.core.numerals import in_digits, written
from corpus_assets.core.settings import Share
from corpus_assets.core.stage import WHOLE_CONTEXT, Stage
from corpus_assets.core.tables import Drop, decisions
from corpus_assets.text.numbers import in_words


class OcrQuality(Stage):
    ignores: ClassVar = WHOLE_CONTEXT
    version: ClassVar = 2
    columns: ClassVar[Columns] = {
        "ocr_score": Column(
            pl.Float64,
            "Share of short segments in one of the document's languages; null if it has none",
            nullable=True,
            between=(0, 1),
        ),
        "ocr_alnum_ratio": Column(
            pl.Float64, "Share of letters and digits, white space aside", between=(0, 1)
        ),
    }

    min_score: Annotated[Share, Affects.DECISIONS] = 0.85
    min_alnum_ratio: Annotated[Share, Affects.DECISIONS] = 0.65

    def describe(self) -> str:
        return (
            f"Keeps documents with an OCR score ≥ {written(self.min_score)}, by OCRoscope's "
            f"method, and a share of letters and digits ≥ {written(self.min_alnum_ratio)}, white "
            "space aside. Text that cannot be scored, such as Chinese, needs only the second."
        )

    def measure(self, documents: pl.DataFrame, context: Context) -> pl.DataFrame:
        from corpus_assets.text.ocr_score import ocr_scores

        return ocr_scores(documents["text"], context.language)

    def limits(self, context: Context, fitted: pl.DataFrame | None) -> list[tuple[str, str, float]]:
        return [
            ("ocr_score", "min", self.min_score),
            ("ocr_alnum_ratio", "min", self.min_alnum_ratio),
        ]

    def setting_for(self, column: str, side: str, value: float) -> dict[str, Any] | None:
        return super().setting_for(column.removeprefix("ocr_"), side, value)

    def decide(self, measured: pl.DataFrame, context: Context) -> pl.DataFrame:
        drops = [
            _below("ocr_score_low", "ocr_score", self.min_score),
            _below("alnum_ratio_low", "ocr_alnum_ratio", self.min_alnum_ratio),
        ]
        return decisions(measured, drops)


def _below(reason: str, column: str, bound: float) -> Drop:
    value = pl.col(column)
    words = pl.concat_str(pl.lit(f"{column} "), in_words(value), pl.lit(f" < {in_digits(bound)}"))
    return reason, value < bound, words
