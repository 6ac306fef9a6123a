"""Plain Parquet, for any loader."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar

import polars as pl

from corpus_assets.core.columns import Column, Columns, dtypes
from corpus_assets.core.export import Export, ManyFiles, Rows
from corpus_assets.exports.files import write_parquet
from corpus_assets.store.carried import DTYPES, outward_names, typed_name


class Parquet(ManyFiles):
    folder: ClassVar = "parquet"
    pattern: ClassVar = "*.parquet"
    columns: ClassVar[Columns] = {
        "id": Column(pl.String, "The source's id, or else the key"),
        "text": Column(pl.String, "The document"),
        "category": Column(pl.String, "The category's slug"),
        "language": Column(pl.String, "The language's name"),
    }
    carries: ClassVar = True

    @classmethod
    def in_mixture(cls) -> type[Export]:
        return MixtureParquet

    @property
    def all_columns(self) -> Columns:
        own = {
            outward: Column(DTYPES[self.carried[name]], "From the source or a stage", nullable=True)
            for name, outward in outward_names(self.carried, self.columns).items()
        }
        return {**self.columns, **own}

    def describe(self) -> str:
        return "Parquet with `id`, `text`, `category`, `language` and the sources' `columns`."

    def rows(self, documents: pl.DataFrame) -> pl.DataFrame:
        names = outward_names(self.carried, self.columns).items()
        own = (documents[typed_name(name)].alias(outward) for name, outward in names)
        return super().rows(documents).with_columns(own)

    def write_after(self, rows: Rows, folder: Path, before: int) -> None:
        write_parquet(rows, dtypes(self.all_columns), folder, "part", self.file_bytes, before)


class MixtureParquet(Parquet):
    columns: ClassVar[Columns] = {
        **Parquet.columns,
        "component": Column(pl.String, "The component that it counts in"),
        "tokens": Column(pl.Int64, "Its tokens, with the end token"),
    }

    def describe(self) -> str:
        return (
            "Parquet with `id`, `text`, `category`, `language`, `component`, `tokens` and the "
            "sources' `columns`."
        )

    @property
    def reads(self) -> Mapping[str, Any]:
        return dtypes(Parquet.columns)

    def rows(self, documents: pl.DataFrame) -> pl.DataFrame:
        return super().rows(documents).cast({"tokens": pl.Int64})
