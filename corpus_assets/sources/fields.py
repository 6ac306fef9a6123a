"""Picks the fields that a recipe needs out of a record, whatever their letter case."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

import polars as pl
import pyarrow as pa
from pydantic_core import to_json

from corpus_assets.recipe.source import Source
from corpus_assets.store.schemas import carried

ID_FIELDS = ("id", "_id", "raw_id", "meta._id")
T = TypeVar("T")


@dataclass(frozen=True)
class Wanted:
    text: str
    ids: tuple[str, ...]
    others: tuple[str, ...]
    text_may_be_number: bool = False

    @classmethod
    def of(cls, source: Source, others: Iterable[str]) -> "Wanted":
        ids = (source.id,) if source.id else ID_FIELDS
        return cls(source.text, ids, tuple(dict.fromkeys([*others, *source.named_columns])))

    @property
    def columns(self) -> dict[str, tuple[str, ...]]:
        """Each column of a frame, and the fields that can fill it, best first."""
        others = {carried(name): (name,) for name in self.others}
        return {"text": (self.text,), "id": self.ids, **others}

    @property
    def schema(self) -> dict[str, Any]:
        """Of the frames that every reader yields."""
        return {"line": pl.Int64} | dict.fromkeys([*self.columns, "reason", "detail"], pl.String)


def path_to(
    name: str, fields: Mapping[str, T], inside: Callable[[T], Mapping[str, T] | None]
) -> tuple[str, ...] | None:
    """The keys that lead to a field. `meta.url` is a field of that name, or `url` in `meta`."""
    spellings = {key.strip().lower(): key for key in fields}
    if key := name if name in fields else spellings.get(name.lower()):
        return (key,)
    head, _, rest = name.partition(".")
    if rest and (key := spellings.get(head.lower())) and (inner := inside(fields[key])):
        deeper = path_to(rest, inner, inside)
        return deeper and (key, *deeper)
    return None


def in_dict(value: Any) -> dict | None:
    return value if isinstance(value, dict) else None


def in_arrow(fields: pa.Schema | pa.DataType) -> dict[str, pa.DataType] | None:
    nested = isinstance(fields, pa.Schema | pa.StructType)
    return {field.name: field.type for field in fields} if nested else None


def names_in(fields: Mapping[str, T], inside: Callable[[T], Mapping[str, T] | None]) -> list[str]:
    names = []
    for key, value in fields.items():
        names += [key, *(f"{key}.{name}" for name in names_in(inside(value) or {}, inside))]
    return names


def as_text(value: Any) -> str | None:
    """7, 7.0 and "7" are one id."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, float):
        return None if value != value else repr(value).removesuffix(".0")
    return to_json(value).decode()
