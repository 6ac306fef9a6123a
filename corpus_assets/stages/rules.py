"""Drops documents whose statistics or source columns are out of bounds."""

from collections.abc import Iterator
from typing import Annotated, Any, ClassVar, Literal, Self

import polars as pl
from pydantic import model_validator

from corpus_assets.core.columns import COMPUTED, SCORES, STATISTICS, Columns, carried
from corpus_assets.core.context import Context
from corpus_assets.core.counts import Check, Counts
from corpus_assets.core.keys import Affects
from corpus_assets.core.numerals import in_digits, written
from corpus_assets.core.stage import WHOLE_CONTEXT, Stage
from corpus_assets.core.tables import Drop, decisions
from corpus_assets.core.traits import Trait
from corpus_assets.text.numbers import in_words, not_a_number, number

LOOSE = {"min": {"chars": 1, "alnum_ratio": 0.25}, "max": {"word_rep_ratio": 0.8}}
DOMINANT_SHARE = 0.3


class Bounded(Stage):
    """A stage that decides by `min` and `max`, so moving a bound measures nothing again."""

    ignores: ClassVar = WHOLE_CONTEXT
    traits: ClassVar = Trait.NATIVE
    own_checks: ClassVar = {
        "no_dominant_rule": "Warns if one rule removes over 30% of a partition."
    }

    # An override can remove a bound by setting it to null.
    min: Annotated[dict[str, float | None], Affects.DECISIONS] = {}
    max: Annotated[dict[str, float | None], Affects.DECISIONS] = {}

    @model_validator(mode="after")
    def _can_be_met(self) -> Self:
        for name, least in self.min.items():
            if least is not None and (most := self.max.get(name)) is not None and least > most:
                raise ValueError(
                    f"no `{name}` is at least {written(least)} and at most {written(most)}."
                )
        return self

    def checks(self, counts: Counts) -> list[Check]:
        dominant = [
            f"`{reason}` removes {rows / counts.rows_in:.0%}"
            for reason, rows in counts.reasons.items()
            if rows > DOMINANT_SHARE * counts.rows_in
        ]
        message = f"No rule removes over {DOMINANT_SHARE:.0%}."
        if dominant:
            message = f"{' and '.join(dominant)} of the partition. Does that bound suit this text?"
        return [
            Check(name="no_dominant_rule", passed=not dominant, blocking=False, message=message)
        ]


def bounds_in_words(bounds: list[tuple[str, str, float]]) -> str:
    signs = {"min": "≥", "max": "≤"}
    return ", ".join(f"`{name}` {signs[side]} {written(bound)}" for name, side, bound in bounds)


def beyond(reason: str, name: str, value: pl.Expr, side: str, bound: float) -> Drop:
    """Drops a document whose value breaks a bound, and gives both in the detail."""
    low = side == "min"
    words = pl.concat_str(
        pl.lit(f"{name} "), in_words(value), pl.lit(f" {'<' if low else '>'} {in_digits(bound)}")
    )
    return reason, value < bound if low else value > bound, words


class Rules(Bounded):
    reads: ClassVar = ("text", "edited", *map(carried, STATISTICS))
    columns: ClassVar[Columns] = STATISTICS
    version: ClassVar = 2

    on_null: Annotated[Literal["drop", "keep"], Affects.DECISIONS] = "drop"

    def bounds(self) -> list[tuple[str, str, float]]:
        """Each bound as (column, min or max, value). Lengths come first, because a document is
        dropped for the first bound that it breaks."""
        sides = {"min": self.min, "max": self.max} if self.min or self.max else LOOSE
        found = [
            (name, side, bound)
            for side, bounds in sides.items()
            for name, bound in bounds.items()
            if bound is not None
        ]
        order = {name: place for place, name in enumerate(COMPUTED)}
        return sorted(found, key=lambda each: (order.get(each[0], len(order)), each[0]))

    def describe(self) -> str:
        nulls = "passes" if self.on_null == "keep" else "drops the document"
        note = f" A missing value {nulls}." if self.source_columns() else ""
        return f"Keeps documents with {bounds_in_words(self.bounds()) or 'any statistics'}.{note}"

    def remedy(self, reason: str | None) -> str:
        if (reason or "").endswith("_null"):
            return "set `on_null: keep`"
        return "move that bound or lift it with `null`, for one data set with `overrides`"

    def source_columns(self) -> dict[str, bool]:
        names = [name for name, _, _ in self.bounds() if name not in COMPUTED]
        return {name: name not in SCORES or self.on_null == "drop" for name in names}

    def measure(self, documents: pl.DataFrame, context: Context) -> pl.DataFrame:
        from corpus_assets.text.statistics import statistics

        if not any(documents[carried(name)].count() for name in STATISTICS):
            return statistics(documents["text"])
        # Statistics that came with the source are used, unless a stage has edited the text since.
        figures = {name: number(pl.col(carried(name))) for name in STATISTICS}
        given = documents.select(
            pl.when(~pl.col("edited") & (figure >= 0)).then(figure).alias(name)
            for name, figure in figures.items()
        )
        if not any(column.has_nulls() for column in given):
            return given
        computed = statistics(documents["text"])
        return given.select(pl.col(name).fill_null(computed[name]) for name in STATISTICS)

    def limits(self, context: Context, fitted: pl.DataFrame | None) -> list[tuple[str, str, float]]:
        return self.bounds()

    def setting_for(self, column: str, side: str, value: float) -> dict[str, Any] | None:
        if column not in (*COMPUTED, *self.source_columns()):
            return None
        # The first bound that is given replaces the loose ones, so they are written out.
        given = {} if self.min or self.max else LOOSE
        return {**given, side: {**given.get(side, {}), column: value}}

    def decide(self, measured: pl.DataFrame, context: Context) -> pl.DataFrame:
        return decisions(measured, list(self._drops()))

    def _drops(self) -> Iterator[Drop]:
        for name, side, bound in self.bounds():
            value = pl.col(name)
            if name not in COMPUTED:
                raw = pl.col(carried(name))
                value = number(raw)
                words = pl.concat_str(pl.lit(f"{name} is not a number: "), raw.str.head(80))
                yield f"{name}_not_a_number", not_a_number(raw), words
                if self.on_null == "drop":
                    yield f"{name}_null", value.is_null(), pl.lit(f"{name} has no value")
            yield beyond(f"{name}_{'low' if side == 'min' else 'high'}", name, value, side, bound)
