"""Keeps the best documents by one column: a share of them, or as many as fit a budget of tokens."""

import math
from collections import defaultdict
from collections.abc import Iterator
from fractions import Fraction
from functools import partial
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
import polars as pl
from pydantic import Field, PositiveInt, model_validator

from corpus_assets.core.columns import COMPUTED, COUNT, STATISTICS, Column, Columns, carried, dtypes
from corpus_assets.core.context import Context
from corpus_assets.core.corpus_stage import Batch, CorpusStage, Fit, Measurements
from corpus_assets.core.counts import Check
from corpus_assets.core.keys import Affects, cache_key
from corpus_assets.core.numerals import in_digits, written
from corpus_assets.core.partitions import Scope
from corpus_assets.core.settings import KeepRate, Words
from corpus_assets.core.tables import decisions
from corpus_assets.models.tokenizer import TokenizerName
from corpus_assets.stages.select.cutoffs import (
    NO_VALUE,
    Block,
    Contest,
    is_ahead,
    places_of,
    value_at,
)
from corpus_assets.stages.tokens import ids_of
from corpus_assets.store.exchange import Exchange
from corpus_assets.text.hashes import ranks
from corpus_assets.text.numbers import in_words, number

BELOW_CUTOFF = "below_cutoff"
COUNTED = {"counted_tokens": Column(pl.Int64, "With the tokens that frame it", between=COUNT)}
CUTOFFS = {
    "group": Column(pl.String, "A hash that names the documents which compete", unique=True),
    "name": Column(pl.String, "Their language or partition"),
    "documents": Column(pl.Int64, "Their number", between=COUNT),
    "with_value": Column(pl.Int64, "How many of them have a number in the column", between=COUNT),
    "cutoff": Column(pl.Float64, "The worst value that is kept", nullable=True),
    "place": Column(pl.UInt64, "The first that is left out: its value, to sort by", nullable=True),
    "rank": Column(pl.UInt64, "Its seeded rank, which breaks ties", nullable=True),
}


class Select(CorpusStage):
    summary_name: ClassVar = "candidates"
    fit_name: ClassVar = "cutoffs"
    fit_columns: ClassVar[Columns] = CUTOFFS
    fit_checks: ClassVar = {
        "has_values": "Documents have numbers to be ranked by. It blocks only if none has.",
    }

    by: Annotated[Words, Affects.DECISIONS]
    top: Annotated[Annotated[float, Field(gt=0, le=1)] | None, Affects.DECISIONS] = None
    tokens: Annotated[PositiveInt | None, Affects.DECISIONS] = None
    per: Annotated[Literal["language", "partition", "corpus"], Affects.DECISIONS] = "language"
    best: Annotated[Literal["highest", "lowest"], Affects.DECISIONS] = "highest"
    keep_rate: Annotated[KeepRate, Affects.CHECKS] = KeepRate(min=0)

    @model_validator(mode="after")
    def _has_one_amount(self) -> Self:
        if self.top and self.tokens:
            raise ValueError("has both `top` and `tokens`. In an override, set one to null.")
        if not (self.top or self.tokens):
            raise ValueError("needs either `top`, a share such as 0.2, or `tokens`, a budget.")
        return self

    @property
    def columns(self) -> Columns:  # type: ignore[override]
        statistic = {self.by: STATISTICS[self.by]} if self.by in STATISTICS else {}
        rank = Column(pl.UInt64, "A seeded rank, which breaks ties")
        return {"tie_rank": rank, **statistic, **(COUNTED if self.tokens else {})}

    @property
    def reads(self) -> tuple[str, ...]:  # type: ignore[override]
        return ("text", "pages") if len(self.columns) > 1 else ()

    @property
    def ignores(self) -> tuple[str, ...]:  # type: ignore[override]
        return ("category",) if self.tokens else ("category", "tokenizer")

    def depends_on(self, context: Context) -> Any:
        return list(self.columns)

    def _amount(self) -> str:
        if self.top is None:
            return f"the best {self.tokens:,} tokens"
        return f"the best {written(self.top * 100)}%"

    def describe(self) -> str:
        group = "the corpus" if self.per == "corpus" else f"each {self.per}"
        return f"Keeps {self._amount()} of {group}: the documents with the {self.best} `{self.by}`."

    def remedy(self, reason: str | None) -> str:
        return f"raise `{'tokens' if self.tokens else 'top'}`"

    def source_columns(self) -> dict[str, bool]:
        return {} if self.by in COMPUTED else {self.by: True}

    def prepare(self, context: Context) -> None:
        if self.tokens:
            _ = TokenizerName.of(context).load().end

    def measure(self, documents: pl.DataFrame, context: Context) -> pl.DataFrame:
        table = ranks(documents["key"], context.seed, "select").to_frame("tie_rank")
        if self.by in STATISTICS:
            from corpus_assets.text.statistics import statistics

            table = table.with_columns(statistics(documents["text"])[self.by])
        if self.tokens:
            ids = ids_of(documents["text"], documents["pages"], TokenizerName.of(context).load())
            table = table.with_columns(counted_tokens=pl.Series([len(each) // 4 for each in ids]))
        return table

    @property
    def _value(self) -> pl.Expr:
        if self.by in COMPUTED:
            return pl.col(self.by).cast(pl.Float64)
        return number(pl.col(carried(self.by)))

    def _places(self, table: pl.DataFrame) -> np.ndarray:
        if self.by not in COMPUTED and carried(self.by) not in table:
            return np.full(len(table), NO_VALUE)
        return places_of(table.select(self._value).to_series(), self.best == "highest")

    def _group(self, context: Context) -> str:
        """Documents compete only with those for which the stage has the same settings."""
        unit = {"language": context.language, "partition": (context.language, context.category)}
        return cache_key(unit.get(self.per), self.by, self.top, self.tokens, self.per, self.best)

    def fit(self, measurements: Measurements) -> Fit:
        settings: dict[Scope, Select] = dict(measurements.settings)
        of_scope = {s: stage._group(measurements.context(s)) for s, stage in settings.items()}
        groups: dict[str, tuple[Select, str, Contest]] = {}
        for scope in (scope for batch in measurements.batches for scope in batch.scopes):
            stage, names = settings[scope], {"language": scope.language}
            name = (names | {"partition": str(scope.partition)}).get(stage.per, "corpus")
            groups.setdefault(of_scope[scope], (stage, name, Contest(measurements.spread)))
        enter = partial(_entered, settings, of_scope, measurements.exchange)
        for entries in measurements.spread(enter, measurements.batches):
            for group, block, documents, with_value in entries:
                contest = groups[group][2]
                contest.blocks.append(block)
                contest.documents += documents
                contest.with_value += with_value
        rows = [
            {"group": group, "name": name} | stage._cutoff(contest)
            for group, (stage, name, contest) in groups.items()
        ]
        table = pl.DataFrame(rows, dtypes(CUTOFFS)).sort("name", "group")
        return Fit(table, [_has_values(table, self.by)], dict(_figures(table)))

    def _cutoff(self, contest: Contest) -> dict[str, Any]:
        row: dict[str, Any] = {"documents": contest.documents, "with_value": contest.with_value}
        # In fractions, since 0.07 × 100 is a little over 7 in floats.
        budget = self.tokens or math.ceil(Fraction(str(self.top)) * contest.documents)
        if contest.with_value and (first := contest.first_left_out(budget)):
            worst = value_at(contest.worst_ahead_of(*first), self.best == "highest")
            row |= {"place": first[0], "rank": first[1], "cutoff": worst}
        return row

    def _fitted(self, fitted: pl.DataFrame, context: Context) -> dict[str, Any]:
        mine = fitted.filter(group=self._group(context))
        return mine.row(0, named=True) if len(mine) else dict.fromkeys(CUTOFFS)

    def limits(self, context: Context, fitted: pl.DataFrame | None) -> list[tuple[str, str, float]]:
        cutoff = None if fitted is None else self._fitted(fitted, context)["cutoff"]
        side = "min" if self.best == "highest" else "max"
        return [] if cutoff is None or math.isinf(cutoff) else [(self.by, side, cutoff)]

    def apply(self, measured: pl.DataFrame, fitted: pl.DataFrame, context: Context) -> pl.DataFrame:
        if (row := self._fitted(fitted, context))["place"] is None:
            return decisions(measured, [])
        tie_ranks = measured["tie_rank"].to_numpy()
        out = pl.lit(
            ~pl.Series(is_ahead(self._places(measured), tie_ranks, row["place"], row["rank"]))
        )
        value, among = self._value, f"{self._amount()} of {row['name']}"
        words = pl.lit(f": the best document alone has more than {self.tokens or 0:,} tokens")
        if (cutoff := row["cutoff"]) is not None:
            sign = "<" if self.best == "highest" else ">"
            words = (
                pl.when(value == cutoff)
                .then(pl.lit(f" ties with the last of {among}, and lost the seeded draw"))
                .otherwise(pl.lit(f" {sign} {in_digits(cutoff)}, the last of {among}"))
            )
        detail = pl.concat_str(pl.lit(f"{self.by} "), in_words(value), words)
        without = ("no_value", out & value.is_null(), f"{self.by} has no number")
        return decisions(measured, [without, (BELOW_CUTOFF, out, detail)])


def _entered(
    settings: dict[Scope, Select], groups: dict[Scope, str], exchange: Exchange, batch: Batch
) -> list[tuple[str, Block, int, int]]:
    """For each group of the batch: its block, its documents, and how many of them have a value."""
    named = {each.by if each.by in COMPUTED else carried(each.by) for each in settings.values()}
    parts = defaultdict(list)
    for scope, part in batch.scan(["tie_rank", *COUNTED, *named]):
        stage = settings[scope]
        weight = pl.col("counted_tokens") if stage.tokens else pl.lit(1, pl.Int64)
        table = part.select(place=stage._places(part), rank="tie_rank", weight=weight)
        parts[groups[scope]].append(table)
    entries: list[tuple[str, Block, int, int]] = []
    for group, each in parts.items():
        mail = exchange.collect([exchange.send(table := pl.concat(each))])
        with_value = int((table["place"].to_numpy() != NO_VALUE).sum())
        entries.append((group, mail.read, len(table), with_value))
    return entries


def _has_values(cutoffs: pl.DataFrame, by: str) -> Check:
    lacking = cutoffs.filter(with_value=0)["name"].unique(maintain_order=True)
    nowhere = len(cutoffs) > 0 and not cutoffs["with_value"].sum()
    message = f"{cutoffs['with_value'].sum():,} of {cutoffs['documents'].sum():,} have a number."
    if nowhere:
        message = f"No document has a number in `{by}`. Name a column of numbers."
    elif len(lacking):
        message = f"No document of {', '.join(lacking)} has a number in `{by}`, so all are kept."
    return Check(name="has_values", passed=lacking.is_empty(), blocking=nowhere, message=message)


def _figures(cutoffs: pl.DataFrame) -> Iterator[tuple[str, float]]:
    """Overrides can make several groups of one name. Their cutoffs are only in the table."""
    known = cutoffs.filter(pl.col("name").is_unique() & pl.col("cutoff").is_finite())
    for name, cutoff in known.select("name", "cutoff").iter_rows():
        yield f"{name.replace('/', '_')}_cutoff", cutoff
