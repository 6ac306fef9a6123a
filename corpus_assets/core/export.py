"""An export writes the kept documents in one format."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, ClassVar, Self

import polars as pl
from pydantic import PositiveFloat, PrivateAttr

from corpus_assets.core.columns import Column, Columns, dtypes
from corpus_assets.core.context import Context
from corpus_assets.core.counts import Counts
from corpus_assets.core.settings import Settings, first_paragraph

Rows = Iterator[pl.DataFrame]


class Export(Settings):
    """Its fields are its settings in the recipe. An export needs only `folder` and `write`."""

    # Its folder in `export/`, and the files in there, for the dataset card.
    folder: ClassVar[str]
    pattern: ClassVar[str] = "*"
    # Whether `datasets.load_dataset` opens them.
    loadable: ClassVar[bool] = False
    # Raise it when the same settings come to give other files.
    version: ClassVar[int] = 1
    # The columns that `write` is given.
    columns: ClassVar[Columns] = {
        "id": Column(pl.String, "The source's id, or else the key"),
        "text": Column(pl.String, "The document"),
    }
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

    @property
    def reads(self) -> Mapping[str, Any]:
        """The documents' columns that `rows` is given, with their types; null where no stage made
        one. It is also given `category`, `category_name` and `dataset`."""
        return dtypes(self.columns)

    @classmethod
    def in_mixture(cls) -> type["Export"]:
        """The format as a mixture writes it."""
        return cls

    def describe(self) -> str:
        """What the files hold, in Markdown. It goes into the dataset card."""
        return first_paragraph(self)

    def command(self, folder: str, tokenizer: str, validation: bool) -> str | None:
        """How to train on the files in `folder`."""
        return None

    def size_of(self, counts: Counts) -> int:
        """A bound on the bytes of all rows."""
        each = 4 * counts.tallies["tokens"] if self.needs_tokens else 3 * counts.chars_out
        return each + 200 * counts.rows_out

    def pieces(self, documents: pl.DataFrame, context: Context) -> pl.DataFrame:
        """A row for each piece, in a format that splits long documents."""
        return documents

    def rows(self, documents: pl.DataFrame) -> pl.DataFrame:
        return documents.select(list(self.columns))

    @property
    def shape(self) -> list[pl.Expr]:
        """The fields in the files, made from `columns`."""
        return [pl.all()]

    def files_of(self, paths: list[str], validation: bool) -> list[str]:
        """Of the files written, those that hold one side's rows, in order, for `corpus why`."""
        mine = [path for path in paths if path.startswith("validation/") == validation]
        holding = [path for path in mine if path.endswith((".txt", ".bin", ".ds"))] or mine
        return holding if len(holding) == 1 and not self.only_validation else []

    def write(self, rows: Rows, folder: Path, context: Context) -> None:
        """`rows` are frames of `columns`, in the export's order. With a `split` stage it is called
        again for the held-out documents, with the folder `validation` inside the first."""
        raise NotImplementedError

    def write_all(
        self, train: Rows, validation: Rows | None, folder: Path, context: Context
    ) -> None:
        self.write(train, folder, context)
        if validation is not None:
            (folder / "validation").mkdir()
            self.write(validation, folder / "validation", context)


class ManyFiles(Export):
    """JSON Lines or Parquet, in numbered files of bounded size."""

    loadable: ClassVar = True

    file_mb: PositiveFloat = 256

    def files_of(self, paths: list[str], validation: bool) -> list[str]:
        return [path for path in paths if path.startswith("validation/") == validation]

    @property
    def file_bytes(self) -> int:
        return max(1, int(self.file_mb * 1e6))
