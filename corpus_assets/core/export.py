"""An export writes the kept documents in one format."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, ClassVar, Self

import polars as pl
from pydantic import PositiveFloat, PrivateAttr

from corpus_assets.core.columns import Column, Columns, dtypes
from corpus_assets.core.context import Context
from corpus_assets.core.counts import Counts
from corpus_assets.core.languages import LANGUAGES
from corpus_assets.core.settings import Settings, first_paragraph

Rows = Iterator[pl.DataFrame]


class Export(Settings):
    """Its fields are its settings in the recipe. An export needs only `folder` and `write`."""

    # The format's folder in `export/`, and the pattern by which the dataset card finds its files.
    folder: ClassVar[str]
    pattern: ClassVar[str] = "*"
    # Whether `datasets.load_dataset` can open the files.
    loadable: ClassVar[bool] = False
    # Raise this when a change to the code makes the same settings give different files.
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
    # Whether the format can hold the carried columns, which a source lists under `columns`.
    carries: ClassVar[bool] = False

    _carried: dict[str, str] = PrivateAttr({})
    _written: list[Mapping[str, float]] = PrivateAttr([])

    def figures_of(self, folder: Path, validation: bool) -> dict[str, float]:
        """What `describe` and `command` need to know of the files that were written."""
        return {}

    def as_written(self, figures: list[Mapping[str, float]]) -> Self:
        """A copy of this export that knows its `figures_of`: one for each phase, in a mixture."""
        copy = self.model_copy()
        copy._written = list(filter(None, figures))
        return copy

    def carrying(self, types: Mapping[str, str]) -> Self:
        """A copy of this export that knows the carried columns. Their types are known only once the
        sources have been read."""
        copy = self.model_copy()
        copy._carried = dict(types) if self.carries else {}
        return copy

    @property
    def carried(self) -> dict[str, str]:
        """The name and type of each carried column that `rows` is given."""
        return self._carried

    @property
    def all_columns(self) -> Columns:
        """The export's own `columns`, plus any carried columns that it writes."""
        return self.columns

    @property
    def needs_tokens(self) -> bool:
        return "ids" in self.reads

    @property
    def needs_tokenizer(self) -> bool:
        return self.needs_tokens

    @property
    def reads(self) -> Mapping[str, Any]:
        """The name and type of each column that `rows` is given. A column that no stage made is all
        null. `rows` is also given `category`, `category_name` and `dataset`."""
        return dtypes(self.columns)

    @classmethod
    def in_mixture(cls) -> type["Export"]:
        """The class that writes this format in a mixture."""
        return cls

    def describe(self) -> str:
        """What the files hold, in Markdown. It goes into the dataset card."""
        return first_paragraph(self)

    def command(self, folder: str, tokenizer: str, validation: bool) -> str | None:
        """How to train on the files in `folder`."""
        return None

    def size_of(self, counts: Counts, language: str) -> int:
        """Roughly the bytes of the rows, for documents of one language."""
        wide = 1 if LANGUAGES[language].script == "Latin" else 3
        each = 4 * counts.tallies["tokens"] if self.needs_tokens else wide * counts.chars_out
        return each + 200 * counts.rows_out

    def pieces(self, documents: pl.DataFrame, context: Context) -> pl.DataFrame:
        """A format that splits long documents overrides this, to return a row for each piece."""
        return documents

    def rows(self, documents: pl.DataFrame) -> pl.DataFrame:
        return documents.select(list(self.columns))

    @property
    def shape(self) -> list[pl.Expr]:
        """Expressions that turn `columns` into the fields as they appear in the files."""
        return [pl.all()]

    def files_of(self, paths: list[str], validation: bool) -> list[str]:
        """Picks the files that hold the validation rows, or else the training rows, in order.
        `corpus why` uses them to say which file has a document."""
        mine = [path for path in paths if path.startswith("validation/") == validation]
        holding = [path for path in mine if path.endswith((".txt", ".bin", ".ds"))] or mine
        return holding if len(holding) == 1 and not self.only_validation else []

    def write(self, rows: Rows, folder: Path, context: Context) -> None:
        """Writes `rows`, which are frames of `columns` in the export's order. With a `split` stage,
        this is called again for the held-out documents, with the subfolder `validation`."""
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

    def write(self, rows: Rows, folder: Path, context: Context) -> None:
        self.write_after(rows, folder, 0)

    def write_after(self, rows: Rows, folder: Path, before: int) -> None:
        """Writes the rows that follow `before` bytes of others, so tasks can share the work."""
        raise NotImplementedError

    @property
    def file_bytes(self) -> int:
        return max(1, int(self.file_mb * 1e6))
