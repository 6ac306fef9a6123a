"""The columns that go with a document: a source's `columns`, and those that stages add. They are
read as text, and given back with their own type."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import Any

import polars as pl

from corpus_assets.core.columns import carried
from corpus_assets.store.manifest import Shard

DTYPES: dict[str, Any] = {
    "string": pl.String,
    "integer": pl.Int64,
    "float": pl.Float64,
    "boolean": pl.Boolean,
    "null": pl.String,  # a column that has had no value yet
}


def common_type(types: Iterable[str | None]) -> str:
    found = {each for each in types if each and each != "null"}
    if len(found) > 1:
        return "float" if found == {"integer", "float"} else "string"
    return found.pop() if found else "null"


def carried_types(shards: Iterable[Shard]) -> dict[str, str]:
    """Every column that one of the shards carries, with a type that fits them all."""
    types = defaultdict(set)
    for shard in shards:
        for name, type in shard.columns.items():
            types[name].add(type)
    return {name: common_type(each) for name, each in types.items()}


def typed_name(name: str) -> str:
    """The name of a carried column with its original type. `carried(name)` names its text form."""
    return f"column.{name}"


def with_typed(table: pl.DataFrame, shard: Shard, types: Mapping[str, str]) -> pl.DataFrame:
    """Adds each carried column with its original type, under its `typed_name`. The column is null
    if the shard's source does not list it in `columns`, even if the source's files have it."""

    def typed(name: str, type: str) -> pl.Expr:
        column = pl.col(carried(name)) if name in shard.columns else pl.lit(None, pl.String)
        # Not strict: a number that `redact` has replaced becomes null.
        return column == "true" if type == "boolean" else column.cast(DTYPES[type], strict=False)

    return table.with_columns(typed(*each).alias(typed_name(each[0])) for each in types.items())


def outward_names(types: Mapping[str, str], taken: Collection[str]) -> dict[str, str]:
    """Each carried column's name in an export. A name that is `taken` gets the prefix `source_`."""
    names: dict[str, str] = {}
    for name in types:
        names[name] = name
        while names[name] in taken or (names[name] != name and names[name] in types):
            names[name] = f"source_{names[name]}"
    return names
