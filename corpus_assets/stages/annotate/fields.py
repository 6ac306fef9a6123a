"""The typed fields that the LLM fills in: their schema, their words, and the check of a reply."""

from typing import Annotated, Any, Literal, Self

import polars as pl
from pydantic import Field, PositiveInt, TypeAdapter, model_validator

from corpus_assets.core.columns import Column
from corpus_assets.core.numerals import written
from corpus_assets.core.settings import Settings, Words

# Each type's name among carried columns, its type in a table, and its type in Python.
TYPES: dict[str, tuple[str, Any, type]] = {
    "integer": ("integer", pl.Int64, int),
    "number": ("float", pl.Float64, float),
    "boolean": ("boolean", pl.Boolean, bool),
    "string": ("string", pl.String, str),
}
OTHER_NAMES = {"int": "integer", "float": "number", "bool": "boolean", "str": "string"}
LARGEST = 2**53  # a float holds every integer up to this


class AskedField(Settings):
    type: Literal["integer", "number", "boolean", "string"]
    description: str | None = None
    min: float | None = None
    max: float | None = None
    one_of: Annotated[list[Words], Field(min_length=1)] | None = None
    # Every string is bounded, or a model can run on until its reply is cut.
    max_chars: PositiveInt = 300

    @model_validator(mode="before")
    @classmethod
    def _short_forms(cls, given: Any) -> Any:
        if isinstance(given, str | list):
            given = {"type": given} if isinstance(given, str) else {"one_of": given}
        if isinstance(given, dict) and isinstance(type := given.get("type"), str):
            return given | {"type": OTHER_NAMES.get(type, type)}
        return (
            {"type": "string"} | given if isinstance(given, dict) and "one_of" in given else given
        )

    @model_validator(mode="after")
    def _suits_its_type(self) -> Self:
        for names, suits in (
            ({"min", "max"}, self.is_number),
            ({"one_of", "max_chars"}, self.type == "string"),
        ):
            if (stray := names & self.model_fields_set) and not suits:
                raise ValueError(f"`{min(stray)}` does not go with the type `{self.type}`.")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError("`min` is above `max`.")
        if self.type == "integer" and any(each and each % 1 for each in (self.min, self.max)):
            raise ValueError("an integer's `min` and `max` are whole numbers.")
        return self

    @property
    def is_number(self) -> bool:
        return self.type in ("integer", "number")

    @property
    def carried_type(self) -> str:
        return TYPES[self.type][0]

    @property
    def column(self) -> Column:
        words = self.description or "The LLM's answer"
        return Column(TYPES[self.type][1], words, nullable=True, charted=self.is_number)

    @property
    def json_schema(self) -> dict[str, Any]:
        if self.type == "string":
            bound = {"enum": self.one_of} if self.one_of else {"maxLength": self.max_chars}
            return {"type": self.type, **bound}
        bounds = {"minimum": self.min, "maximum": self.max}.items()
        return {"type": self.type} | {k: TYPES[self.type][2](v) for k, v in bounds if v is not None}

    @property
    def in_words(self) -> str:
        kinds = {"integer": "a whole number", "number": "a number", "boolean": "true or false"}
        words = kinds.get(self.type, f"a text of up to {self.max_chars} characters")
        if self.one_of:
            words = f"one of {', '.join(self.one_of)}"
        words += "" if self.min is None else f", at least {written(self.min)}"
        words += "" if self.max is None else f", at most {written(self.max)}"
        return f"{words}. {self.description}" if self.description else words

    def adapter(self) -> TypeAdapter:
        """Checks a value. A server that ignores schemas may send "4" for 4, which passes."""
        if self.one_of:
            return TypeAdapter(Literal[tuple(self.one_of)])  # type: ignore[arg-type]
        if not self.is_number:
            return TypeAdapter(TYPES[self.type][2])
        low, high = (
            (-LARGEST if self.min is None else self.min),
            (LARGEST if self.max is None else self.max),
        )
        kind = TYPES[self.type][2]
        return TypeAdapter(Annotated[kind, Field(ge=kind(low), le=kind(high))])  # type: ignore[arg-type]
