"""What the four filter sets share: rules in a fixed order, with bounds that go by language."""

from collections.abc import Iterable, Mapping
from typing import Any, ClassVar, NamedTuple

import numpy as np
import polars as pl
from pydantic import ValidationInfo, field_validator

from corpus_assets.core.columns import COUNT, Column, dtypes
from corpus_assets.core.context import Context
from corpus_assets.core.errors import suggest
from corpus_assets.core.numerals import written
from corpus_assets.core.tables import Drop, decisions
from corpus_assets.stages.published.fineweb2 import published
from corpus_assets.stages.rules import Bounded, beyond, bounds_in_words

ENGLISH = "english"


class Rule(NamedTuple):
    reason: str
    column: str
    side: str
    english: float  # the published bound


def ratio(description: str) -> Column:
    # Some can exceed 1, as when overlapping n-grams are counted.
    return Column(pl.Float64, description, between=COUNT, charted=True)


def count(description: str, nullable: bool = False) -> Column:
    return Column(pl.Int64, description, nullable=nullable, between=COUNT)


class FilterSet(Bounded):
    title: ClassVar[str]
    # In the order in which they are tried.
    rules: ClassVar[tuple[Rule, ...]]

    def changes_for(self, language: str) -> Mapping[str, float | None]:
        """The bounds that differ from the English ones, by reason. None turns a rule off."""
        raise NotImplementedError

    @field_validator("min", "max")
    @classmethod
    def _have_rules(cls, bounds: dict, info: ValidationInfo) -> dict:
        known = [rule.column for rule in cls.rules if rule.side == info.field_name]
        for name in bounds:
            if name not in known and any(rule.column == name for rule in cls.rules):
                raise ValueError(
                    f"`{name}` has a `{'max' if info.field_name == 'min' else 'min'}` only."
                )
            if name not in known:
                raise ValueError(f"this stage has no rule on `{name}`. {suggest(name, known)}")
        return bounds

    def in_force(self, language: str) -> list[tuple[Rule, float]]:
        """The rules that are on, each with the recipe's bound or else the language's."""
        changes = {} if language == ENGLISH else self.changes_for(language)
        found = []
        for rule in self.rules:
            own = self.min if rule.side == "min" else self.max
            bound = own.get(rule.column, changes.get(rule.reason, rule.english))
            if bound is not None:
                found.append((rule, bound))
        return found

    def bounds(self, language: str) -> list[tuple[str, str, float]]:
        return [(rule.column, rule.side, bound) for rule, bound in self.in_force(language)]

    def limits(self, context: Context, fitted: pl.DataFrame | None) -> list[tuple[str, str, float]]:
        return self.bounds(context.language)

    def drops(self, language: str) -> list[Drop]:
        return [
            beyond(rule.reason, rule.column, pl.col(rule.column), rule.side, bound)
            for rule, bound in self.in_force(language)
        ]

    def setting_for(self, column: str, side: str, value: float) -> dict[str, Any] | None:
        known = any((rule.column, rule.side) == (column, side) for rule in self.rules)
        return {side: {column: value}} if known else None

    def decide(self, measured: pl.DataFrame, context: Context) -> pl.DataFrame:
        return decisions(measured, self.drops(context.language))

    def describe(self) -> str:
        english, chinese = (self.in_words(language) for language in (ENGLISH, "chinese"))
        own = [
            f"`{side}` of `{name}`: {'off' if bound is None else written(bound)}"
            for side, bounds in (("min", self.min), ("max", self.max))
            for name, bound in bounds.items()
        ]
        apart = f", apart from the recipe's own ({'; '.join(own)})" if own else ""
        return (
            f"{self.title}. Keeps English documents with {english}, and Chinese ones with "
            f"{chinese}. {len(published()) - 1} other languages have bounds from FineWeb-2, and "
            f"the rest have loose ones{apart}."
        )

    def in_words(self, language: str) -> str:
        return bounds_in_words(self.bounds(language)) or "any values"

    def remedy(self, reason: str | None) -> str:
        for rule in self.rules:
            if rule.reason == reason:
                return (
                    f"move that bound, or lift it with `{rule.side}: {{{rule.column}: null}}`, for "
                    "one language or data set with `overrides`"
                )
        return super().remedy(reason)

    def table_of(self, batches: Iterable[np.ndarray]) -> pl.DataFrame:
        """Joins a kernel's results, which have a value for each of `columns`, in their order."""
        values = np.concatenate(list(batches)).T
        return pl.DataFrame(dict(zip(self.columns, values, strict=True))).cast(
            pl.Schema(dtypes(self.columns))
        )
