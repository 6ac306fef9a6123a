"""Validates a table against its declared columns, with pandera."""

from functools import cache
from typing import Any

import polars as pl

from corpus_assets.core.columns import Column, Columns
from corpus_assets.core.errors import CorpusError
from corpus_assets.store.without_pandas import without_pandas


class SchemaError(CorpusError):
    pass


@cache
def pandera() -> Any:
    """Imports pandera on first use: that is slow, and an idle build validates nothing.

    Call this before starting threads, which could otherwise see one another's imports half done.
    """
    with without_pandas():
        import pandera.polars as pa

        schema = pa.DataFrameSchema({"a": pa.Column(int, pa.Check.isin([1]))})
        schema.validate(pl.DataFrame({"a": 1}))
    return pa


def validated(table: pl.DataFrame, columns: Columns) -> pl.DataFrame:
    pa = pandera()

    def checks(column: Column) -> list[Any]:
        bounds = [pa.Check.in_range(*column.between)] if column.between else []
        return bounds + ([pa.Check.isin(column.one_of)] if column.one_of else [])

    # pandera runs a query for each column to look for nulls, which polars has counted already.
    whole = {each.name for each in table if not (each.has_nulls() or each.dtype.is_float())}
    schema = pa.DataFrameSchema(
        {
            name: pa.Column(
                each.dtype,
                checks(each),
                nullable=each.nullable or name in whole,
                unique=each.unique,
            )
            for name, each in columns.items()
        },
        strict=True,
    )
    try:
        schema.validate(table)
    except (pa.errors.SchemaError, pa.errors.SchemaErrors) as error:
        raise SchemaError(str(error)[:500]) from None
    return table.select(pl.nth(table.columns.index(name)) for name in columns)
