"""Picks the fields that a recipe needs out of a record, whatever their letter case."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, TypeVar

import polars as pl
import pyarrow as pa
from pydantic_core import to_json

from corpus_assets.core.columns import REWRITTEN, carried
from corpus_assets.readers.chats import dialogue
from corpus_assets.readers.templates import fields_in, part
from corpus_assets.readers.web_pages import Extractor

ID_FIELDS = ("id", "_id", "raw_id", "meta._id")
T = TypeVar("T")
# What a field is read as: the document, a part of it, any other value, or that value's type.
Form = Literal["text", "part", "value", "type"]


@dataclass(frozen=True)
class Wanted:
    text: str  # a column, or a template
    ids: tuple[str, ...]
    others: tuple[str, ...]
    text_may_be_number: bool = False
    typed: tuple[str, ...] = ()  # those of `others` whose type is wanted too
    html: tuple[str, ...] = ()  # those of the text's columns that hold HTML
    extractor: Extractor = "careful"

    @cached_property
    def parts(self) -> list[str]:
        """The columns of a template."""
        return fields_in(self.text)

    @property
    def text_fields(self) -> list[str]:
        return self.parts or [self.text]

    @property
    def columns(self) -> dict[str, tuple[str, ...]]:
        """Each column of a frame, and the fields that can fill it, best first."""
        texts = {part(name): (name,) for name in self.parts} or {"text": (self.text,)}
        # `raw_text` has a rewrite's columns in its `meta`.
        others = {carried(n): (n, *[f"meta.{n}"] * (n in REWRITTEN)) for n in self.others}
        types = {type_column(name): (name,) for name in self.typed}
        return {**texts, "id": self.ids, **others, **types}

    @property
    def schema(self) -> dict[str, Any]:
        """Of the frames that every reader yields."""
        names = ["text", *self.columns, "reason", "detail"]
        return {"line": pl.Int64} | dict.fromkeys(names, pl.String)

    def form(self, column: str) -> Form:
        if column == "text":
            return "value" if self.text_may_be_number else "text"
        if column.startswith(part("")):
            return "part"
        return "type" if column.startswith(type_column("")) else "value"


def type_column(name: str) -> str:
    return f"type.{name}"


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


def as_part(value: Any) -> str | None:
    """A chat is a dialogue, and any other list or mapping has an item on each line."""
    if isinstance(value, list):
        text = dialogue(value)
        return "\n".join(filter(None, map(as_part, value))) if text is None else text
    if isinstance(value, dict):
        items = ((key, as_part(item)) for key, item in value.items())
        return "\n".join(f"{key}: {item}" for key, item in items if item)
    return as_text(value)


def type_of(value: Any) -> str:
    if isinstance(value, bool):
        return "boolean"
    if isinstance(value, int) and abs(value) < 2**63:
        return "integer"
    return "float" if isinstance(value, float) else "string"


def converted(value: Any, form: Form) -> Any:
    """A string, unless `form` is text and the value is none."""
    if form == "text":
        text = dialogue(value) if isinstance(value, list) else None
        return value if text is None else text
    return CONVERTERS[form](value)


CONVERTERS = {"part": as_part, "value": as_text, "type": type_of}


def types_in(array: pa.Array | pa.ChunkedArray) -> pl.Series:
    """As `type_of` for each value, and null for a null."""
    kind = array.type
    name = "float" if pa.types.is_floating(kind) else "boolean" if kind == pa.bool_() else "string"
    if pa.types.is_integer(kind) and kind != pa.uint64():
        name = "integer"
    return pl.select(pl.when(pl.Series(array.is_valid())).then(pl.lit(name))).to_series()
