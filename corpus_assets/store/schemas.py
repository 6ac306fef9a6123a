"""The declared columns of the store's tables, and their validation by pandera."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import polars as pl

from corpus_assets.errors import CorpusError


@dataclass(frozen=True)
class Column:
    """Becomes a pandera column, and a row of the schema that the UI shows."""

    dtype: Any
    description: str
    nullable: bool = False
    unique: bool = False
    between: tuple[float, float] | None = None
    one_of: tuple[str, ...] | None = None
    # Added up over each partition's documents, for the UI, the account and the stage's checks.
    summed: bool = False


Columns = Mapping[str, Column]
COUNT = (0, float("inf"))

KEY = {"key": Column(pl.UInt64, "A hash of the file's path and the position in it", unique=True)}

DECISIONS = {
    "reason": Column(pl.String, "Why the document was dropped; null where kept", nullable=True),
    "detail": Column(pl.String, "The value and the bound, or the judge's words", nullable=True),
}

DUPLICATE_OF = {
    "duplicate_of": Column(pl.String, "The id of the copy that survives", nullable=True),
    "duplicate_of_key": Column(pl.UInt64, "The key of the copy that survives", nullable=True),
}

AUDIT_ENTRY = pl.Struct(
    {"kind": pl.String, "line": pl.Int64, "text": pl.String, "context": pl.String}
)
AUDIT = {"audit": Column(pl.List(AUDIT_ENTRY), "Each line removed and each term found")}

EDITED = {
    "text": Column(pl.String, "The new text; null where it is unchanged", nullable=True),
    "chars": Column(pl.Int64, "Its length", nullable=True, between=COUNT),
}

DOCUMENTS = {
    **KEY,
    "id": Column(pl.String, "The source's id, or else the key"),
    "text": Column(pl.String, "Null where the record was dropped on reading", nullable=True),
    "chars": Column(pl.Int64, "The text's length in code points", between=COUNT),
    "category": Column(pl.String, "Null where it could not be told", nullable=True),
    "language": Column(pl.String, "Null where it could not be told", nullable=True),
    "source_file": Column(pl.String, "The file, as the recipe reaches it"),
    "line": Column(pl.Int64, "The record's first line; in Parquet, its row", between=COUNT),
    "position": Column(pl.Int64, "The record's number in its file, from 0", between=COUNT),
    "pages": Column(pl.String, "With `format: pages`, its first and last page", nullable=True),
    **DECISIONS,
}


def tally(description: str) -> Column:
    return Column(pl.Int64, description, between=COUNT, summed=True)


def carried(name: str) -> str:
    """The store's name for one of the source's own columns."""
    return f"source.{name}"


def carried_columns(names: list[str]) -> Columns:
    words = "As the source has it"
    return {carried(name): Column(pl.String, words, nullable=True) for name in names}


def dtypes(columns: Columns) -> dict[str, Any]:
    return {name: column.dtype for name, column in columns.items()}


class SchemaError(CorpusError):
    pass


@cache
def pandera() -> Any:
    """Loaded on first use: it takes a second, and a build with nothing to do validates nothing.

    Call it before starting threads, which could see one another's imports half done.
    """
    import pandera.polars as pa

    pa.DataFrameSchema({"a": pa.Column(int, pa.Check.isin([1]))}).validate(pl.DataFrame({"a": 1}))
    return pa


def validated(table: pl.DataFrame, columns: Columns) -> pl.DataFrame:
    pa = pandera()

    def checks(column: Column) -> list[Any]:
        bounds = [pa.Check.in_range(*column.between)] if column.between else []
        return bounds + ([pa.Check.isin(column.one_of)] if column.one_of else [])

    schema = pa.DataFrameSchema(
        {
            name: pa.Column(each.dtype, checks(each), nullable=each.nullable, unique=each.unique)
            for name, each in columns.items()
        },
        strict=True,
    )
    try:
        schema.validate(table)
    except (pa.errors.SchemaError, pa.errors.SchemaErrors) as error:
        raise SchemaError(str(error)[:500]) from None
    return table.select(pl.nth(table.columns.index(name)) for name in columns)
