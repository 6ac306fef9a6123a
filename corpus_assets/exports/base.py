"""The shape of an export format."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, ClassVar

import polars as pl
from pydantic import PositiveFloat

from corpus_assets.recipe.settings import Settings
from corpus_assets.store.schemas import Columns


class Export(Settings):
    kind: ClassVar[str]
    version: ClassVar[int] = 1
    folder: ClassVar[str]
    # The files below the folder, for the dataset card.
    pattern: ClassVar[str]
    # The documents' columns that `rows` is given, null where no stage made one, and those it
    # returns. It is also given `category`, `category_name` and `dataset`.
    reads: ClassVar[Mapping[str, Any]]
    columns: ClassVar[Columns]

    file_mb: PositiveFloat = 256

    @property
    def file_bytes(self) -> int:
        return max(1, int(self.file_mb * 1e6))

    def describe(self) -> str:
        raise NotImplementedError

    def rows(self, documents: pl.DataFrame) -> pl.DataFrame:
        return documents.select(list(self.columns))

    @property
    def shape(self) -> list[pl.Expr]:
        """The fields in the files, made from `columns`."""
        return [pl.all()]

    def write(self, rows: Iterator[pl.DataFrame], folder: Path) -> None:
        raise NotImplementedError
