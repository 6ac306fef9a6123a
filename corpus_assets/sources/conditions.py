"""A source's `where`: what it can ask of a column, and which rows meet it."""

from pathlib import Path
from typing import Annotated, Any, Literal

import polars as pl
from pydantic import AfterValidator, Field, model_validator

from corpus_assets.core.places import shown
from corpus_assets.core.settings import OneOrMore, RecipePath, Settings, Words
from corpus_assets.readers.fields import as_text
from corpus_assets.text.numbers import no_value, number


def _is_file(path: Path) -> Path:
    if not path.is_file():
        raise ValueError(f"{shown(path)} is no file. Name one that has a domain on each line.")
    return path


DomainLists = OneOrMore[Annotated[RecipePath, AfterValidator(_is_file)]]


class Condition(Settings):
    """What `where` asks of one column. A bare value or list stands for `is`."""

    one_of: OneOrMore[Any] | None = Field(None, alias="is")
    min: float | None = None
    max: float | None = None
    starts_with: OneOrMore[Words] | None = None
    contains: OneOrMore[Words] | None = None
    in_domains: DomainLists | None = None
    not_in_domains: DomainLists | None = None
    excluded: "Condition | None" = Field(None, alias="not")
    # Unless it is set, a row without a value is kept by a condition that only rules rows out.
    on_null: Literal["drop", "keep"] | None = None

    @model_validator(mode="before")
    @classmethod
    def _bare_value(cls, value: Any) -> Any:
        return value if isinstance(value, dict) else {"is": value}

    @model_validator(mode="after")
    def _asks_something(self) -> "Condition":
        if not self._asked:
            raise ValueError(
                "give a value, a list of values, `min`, `max`, `starts_with`, `contains`, `not`, "
                "`in_domains` or `not_in_domains`."
            )
        return self

    @property
    def _asked(self) -> set[str]:
        return set(self.model_dump(exclude_none=True, exclude={"on_null"}))

    def meets(self, values: pl.Series) -> pl.Series:
        column = pl.lit(values)
        meets = pl.all_horizontal(self._tests(values)).fill_null(False)
        only_rules_out = self._asked <= {"excluded", "not_in_domains"}
        if self.on_null == "keep" or (only_rules_out and not self.on_null):
            meets |= no_value(column)
        elif only_rules_out:
            meets &= ~no_value(column)
        return pl.select(meets).to_series()

    def _tests(self, values: pl.Series) -> list[pl.Expr]:
        from corpus_assets.sources.domains import is_listed

        column = pl.lit(values)
        tests = [] if self.one_of is None else [_is_one_of(column, self.one_of)]
        # A date is compared by its year.
        year = column.str.extract(r"^\s*(\d{4})-\d\d(?:-\d\d|$)")
        figure = number(column).fill_null(number(year))
        if self.min is not None:
            tests.append(figure >= self.min)
        if self.max is not None:
            tests.append(figure <= self.max)
        lower = column.str.strip_chars().str.to_lowercase()
        if self.starts_with:
            starts = (lower.str.starts_with(words.lower()) for words in self.starts_with)
            tests.append(pl.any_horizontal(starts))
        if self.contains:
            tests.append(lower.str.contains_any([words.lower() for words in self.contains]))
        if self.in_domains is not None:
            tests.append(pl.lit(is_listed(values, self.in_domains)))
        if self.not_in_domains is not None:
            tests.append(pl.lit(~is_listed(values, self.not_in_domains)))
        if self.excluded:
            tests.append(pl.lit(~self.excluded.meets(values)))
        return tests


def _is_one_of(column: pl.Expr, values: list[Any]) -> pl.Expr:
    plain = [str(value) if hasattr(value, "isoformat") else value for value in values]
    words = [(as_text(value) or "").strip().lower() for value in plain]
    numbers = [float(value) for value in values if isinstance(value, int | float)]
    numbers = [each for each in numbers if abs(each) < 2**53]  # beyond, floats merge ids
    as_words = column.fill_null("").str.strip_chars().str.to_lowercase().is_in(words)
    return as_words | number(column).is_in(pl.Series(numbers, dtype=pl.Float64).implode())
