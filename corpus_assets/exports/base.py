"""The shape of an export format."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Self

import polars as pl
from pydantic import PositiveFloat, PrivateAttr

from corpus_assets.recipe.settings import Settings
from corpus_assets.store.manifest import Counts
from corpus_assets.store.schemas import Columns
from corpus_assets.text.tokens import TokenizerName

Rows = Iterator[pl.DataFrame]


@dataclass(frozen=True)
class Surroundings:
    """What a format may know besides its rows."""

    tokenizer: TokenizerName
    # Each step's counts, for a format with `reports_figures`.
    figures: Mapping[str, Mapping[str, float]]


class Export(Settings):
    kind: ClassVar[str]
    version: ClassVar[int] = 1
    folder: ClassVar[str]
    # The files below the folder, for the dataset card, and whether `datasets` opens them.
    pattern: ClassVar[str]
    loadable: ClassVar[bool] = True
    # The documents' columns that `rows` is given, null where no stage made one, and those it
    # returns. It is also given `category`, `category_name` and `dataset`.
    reads: ClassVar[Mapping[str, Any]]
    columns: ClassVar[Columns]
    shuffled: ClassVar[bool] = True
    needs_split: ClassVar[bool] = False
    only_validation: ClassVar[bool] = False
    reports_figures: ClassVar[bool] = False
    # Whether its rows have room for the sources' own `columns`.
    carries: ClassVar[bool] = False

    _carried: dict[str, str] = PrivateAttr({})

    def carrying(self, types: Mapping[str, str]) -> Self:
        """The format for a corpus that carries these columns, whose types only a build can tell."""
        copy = self.model_copy()
        copy._carried = dict(types) if self.carries else {}
        return copy

    @property
    def carried(self) -> dict[str, str]:
        """The name and type of each carried column that `rows` is given."""
        return self._carried

    @property
    def all_columns(self) -> Columns:
        """`columns`, with the carried ones."""
        return self.columns

    @property
    def needs_tokens(self) -> bool:
        return "ids" in self.reads

    @property
    def needs_tokenizer(self) -> bool:
        return self.needs_tokens

    def describe(self) -> str:
        raise NotImplementedError

    def command(self, folder: str, tokenizer: str, validation: bool) -> str | None:
        """How to train on the files in `folder`."""
        return None

    def size_of(self, counts: Counts) -> int:
        """A bound on the bytes of all rows."""
        each = 4 * counts.tallies["tokens"] if self.needs_tokens else 3 * counts.chars_out
        return each + 200 * counts.rows_out

    def pieces(self, documents: pl.DataFrame, around: Surroundings) -> pl.DataFrame:
        """A row for each piece, in a format that splits long documents."""
        return documents

    def rows(self, documents: pl.DataFrame) -> pl.DataFrame:
        return documents.select(list(self.columns))

    @property
    def shape(self) -> list[pl.Expr]:
        """The fields in the files, made from `columns`."""
        return [pl.all()]

    def files_of(self, paths: list[str], validation: bool) -> list[str]:
        """Of the files written, those that hold one side's rows, in order."""
        holding = (
            path for path in paths if path.endswith((".jsonl", ".parquet", ".txt", ".bin", ".ds"))
        )
        return [
            path
            for path in holding
            if path.startswith("validation/") == validation and not self.only_validation
        ]

    def write(self, rows: Rows, folder: Path, around: Surroundings) -> None:
        raise NotImplementedError

    def write_all(
        self, train: Rows, validation: Rows | None, folder: Path, around: Surroundings
    ) -> None:
        self.write(train, folder, around)
        if validation is not None:
            (folder / "validation").mkdir()
            self.write(validation, folder / "validation", around)


class ManyFiles(Export):
    file_mb: PositiveFloat = 256

    @property
    def file_bytes(self) -> int:
        return max(1, int(self.file_mb * 1e6))
