"""Plain Parquet, for any loader."""

from pathlib import Path
from typing import ClassVar

import polars as pl

from corpus_assets.exports.base import ManyFiles, Rows, Surroundings
from corpus_assets.exports.files import write_parquet
from corpus_assets.store.schemas import Column, Columns, dtypes


class Parquet(ManyFiles):
    kind: ClassVar = "parquet"
    folder: ClassVar = "parquet"
    pattern: ClassVar = "*.parquet"
    columns: ClassVar[Columns] = {
        "id": Column(pl.String, "The source's id, or else the key"),
        "text": Column(pl.String, "The document"),
        "category": Column(pl.String, "The category's slug"),
        "language": Column(pl.String, "chinese or english"),
    }
    reads: ClassVar = dtypes(columns)

    def describe(self) -> str:
        return "Parquet with `id`, `text`, `category` and `language`."

    def write(self, rows: Rows, folder: Path, around: Surroundings) -> None:
        write_parquet(rows, dtypes(self.columns), folder, "part", self.file_bytes)


class MixtureParquet(Parquet):
    columns: ClassVar[Columns] = {
        **Parquet.columns,
        "component": Column(pl.String, "The component that it counts in"),
        "tokens": Column(pl.Int64, "Its tokens, with the end token"),
    }

    def describe(self) -> str:
        return "Parquet with `id`, `text`, `category`, `language`, `component` and `tokens`."

    def rows(self, documents: pl.DataFrame) -> pl.DataFrame:
        return super().rows(documents).cast({"tokens": pl.Int64})
