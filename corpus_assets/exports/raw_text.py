"""JSON Lines with all that is known of each document. What is unknown is null."""

from dataclasses import replace
from pathlib import Path
from typing import ClassVar

import polars as pl

from corpus_assets.core.columns import BY_LLM, SCORES, STATISTICS, Column, Columns, carried
from corpus_assets.core.export import ManyFiles, Rows
from corpus_assets.exports.files import write_jsonl
from corpus_assets.store.carried import DTYPES, outward_names, typed_name
from corpus_assets.text.numbers import number

META = (
    {"_id": pl.String} | dict.fromkeys([*SCORES, *STATISTICS], pl.Float64) | {"num_words": pl.Int64}
)
LABELS = ("industry_type", "quality_bucket")


class RawText(ManyFiles):
    folder: ClassVar = "raw_text"
    pattern: ClassVar = "raw_text_*.jsonl"
    version: ClassVar = 2
    reads: ClassVar = {
        **dict.fromkeys(["id", "text", "language", "judge", "quality"], pl.String),
        **dict.fromkeys(["content_type", "verdict_reason"], pl.String),
        **dict.fromkeys(map(carried, [*LABELS, *SCORES, *STATISTICS]), pl.String),
        **dict.fromkeys(STATISTICS, pl.Float64),
        "issue_tags": pl.List(pl.String),
    }
    columns: ClassVar[Columns] = {
        "type": Column(pl.String, "Always raw_text"),
        "source": Column(pl.String, "The data set"),
        "category": Column(pl.String, "The category's name"),
        "industry_type": Column(pl.String, "As the source has it", nullable=True),
        "slug": Column(pl.String, "The category's slug"),
        "language": Column(pl.String, "The language's name"),
        "quality_bucket": Column(pl.String, "The source's own grade", nullable=True),
        "llm_quality": Column(pl.String, "The grade, if `judge` is an LLM", nullable=True),
        "content_type": Column(pl.String, "From an LLM judge", nullable=True),
        "text": Column(pl.String, "The document"),
        "meta": Column(pl.Struct(META), "The id, and the statistics as `rules` saw them"),
        "filter_reason": Column(pl.String, "The judge's words", nullable=True),
        "issue_tags": Column(pl.List(pl.String), "From an LLM judge", nullable=True),
        "judge": Column(pl.String, "Which judge decided", nullable=True),
        "quality": Column(pl.String, "The grade from `judge`, LLM or not", nullable=True),
    }
    carries: ClassVar = True

    @property
    def all_columns(self) -> Columns:
        names = outward_names(self.carried, META).items()
        meta = pl.Struct(META | {outward: DTYPES[self.carried[name]] for name, outward in names})
        return {**self.columns, "meta": replace(self.columns["meta"], dtype=meta)}

    def describe(self) -> str:
        return "JSON Lines with each document's source, category, statistics and verdict."

    def rows(self, documents: pl.DataFrame) -> pl.DataFrame:
        scores = {name: number(pl.col(carried(name))) for name in SCORES}
        figures = {name: pl.coalesce(name, number(pl.col(carried(name)))) for name in STATISTICS}
        figures["num_words"] = figures["num_words"].cast(pl.Int64, strict=False)
        names = outward_names(self.carried, META).items()
        meta = {"_id": pl.col("id"), **scores, **figures}
        meta |= {outward: pl.col(typed_name(name)) for name, outward in names}
        return documents.with_columns(
            *(pl.col(carried(name)).alias(name) for name in LABELS),
            type=pl.lit("raw_text"),
            source="dataset",
            category="category_name",
            slug="category",
            llm_quality=pl.when(pl.col("judge").str.starts_with(BY_LLM)).then("quality"),
            meta=pl.struct([value.alias(name) for name, value in meta.items()]),
            filter_reason="verdict_reason",
        ).select(list(self.columns))

    def write_after(self, rows: Rows, folder: Path, before: int) -> None:
        write_jsonl(rows, self.shape, folder, "raw_text", self.file_bytes, before)
