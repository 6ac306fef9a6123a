"""The base classes of stages whose decisions depend on the whole corpus."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Protocol

import polars as pl

from corpus_assets.core.columns import DECISIONS, Columns
from corpus_assets.core.context import Context
from corpus_assets.core.counts import Check
from corpus_assets.core.partitions import Scope
from corpus_assets.core.stage import Stage


class OtherFiles(Protocol):
    """Some files of another corpus that a stage compares with. They are measured as one task."""

    @property
    def size(self) -> int: ...

    @property
    def stamp(self) -> Any:
        """Changes whenever the documents may have, and is known without reading the files."""

    def identity(self) -> Any:
        """All that the documents depend on. Finding it may read the files."""

    def documents(self) -> Iterator[pl.DataFrame]: ...


class Batch(Protocol):
    """Some neighbouring shards, as one task's share of a fit. It can be sent to any machine."""

    @property
    def rows(self) -> int: ...

    @property
    def chars(self) -> int: ...

    @property
    def scopes(self) -> Sequence[Scope]: ...

    def scan(self, columns: list[str]) -> Iterator[tuple[Scope, pl.DataFrame]]: ...

    def keep(self, table: pl.DataFrame) -> Any:
        """Stores the fitted rows of these shards. What it returns goes in `Fit.parts`."""


@dataclass(frozen=True)
class Measurements:
    """What a corpus-wide stage fits on: the measurements of every document that reached it."""

    rows: int
    # The stage as it is set for each scope, with the recipe's overrides applied.
    settings: Mapping[Scope, Any]
    context: Callable[[Scope], Context]
    # Yields the named columns shard by shard, in the same order on every call.
    scan: Callable[[list[str]], Iterator[tuple[Scope, pl.DataFrame]]]
    # Each `source_file`, in source order, with the data set that it belongs to.
    datasets: Mapping[str, str]
    scratch: Path
    # Gives each document's `key` and its `anchor`: a number that stays with the document wherever
    # it is moved in the sources.
    anchors: Callable[[], pl.DataFrame]
    # For each scope: a function to read each table that `measure_others` made of its `other_files`.
    others: Mapping[Scope, tuple[Callable[[], pl.DataFrame], ...]]
    # The same shards as `scan` gives, for a fit that is made of tasks.
    batches: Sequence[Batch]
    # Works like the built-in `map`, but each call is a task of the engine.
    spread: Callable[..., Iterator[Any]]
    # The `Exchange` through which those tasks pass tables to one another.
    exchange: Any


@dataclass(frozen=True)
class Fit:
    table: pl.DataFrame
    checks: list[Check] = field(default_factory=list)
    figures: Mapping[str, float] = field(default_factory=dict)
    # The number of answers that the fit had to do without. If any, the next build fits again.
    pending: int = 0
    # In place of a `table` that grows with the corpus: what each batch's `keep` returned. `apply`
    # is then given only the rows of its shard's batch.
    parts: Sequence[Any] = ()


class CorpusStage(Stage):
    """Measures each partition, fits once over all of them, then decides each partition."""

    # The names of the assets that measure and that fit.
    summary_name: ClassVar[str]
    fit_name: ClassVar[str]
    # The columns of the fitted table, the fit's checks, and the columns that `apply` returns.
    fit_columns: ClassVar[Columns]
    fit_checks: ClassVar[Mapping[str, str]] = {}
    applied_columns: ClassVar[Columns] = DECISIONS

    def other_files(self, context: Context) -> Sequence[OtherFiles]:
        """The files of other corpora that the fit compares with. Each is measured only once."""
        return []

    def measure_others(self, documents: pl.DataFrame) -> pl.DataFrame:
        """Measures documents of `other_files`. It may depend on no setting."""
        raise NotImplementedError

    def fit(self, measurements: Measurements) -> Fit:
        raise NotImplementedError

    def apply(self, measured: pl.DataFrame, fitted: pl.DataFrame, context: Context) -> pl.DataFrame:
        """Returns `reason` and `detail` for each row, as `decide` does, using the fitted table."""
        raise NotImplementedError

    @property
    def all_columns(self) -> Columns:
        applied = {name: c for name, c in self.applied_columns.items() if name not in DECISIONS}
        return {**self.columns, **applied}


class TwoPassStage(CorpusStage):
    """A corpus-wide stage that reads the text again once it has its fit."""

    # The columns that `measure_again` is given, besides `key` and `dataset`.
    reads_again: ClassVar[tuple[str, ...]] = ("category", "text")

    @property
    def second_columns(self) -> Columns:
        """The columns that `measure_again` returns. If there are none, the text is not reread."""
        raise NotImplementedError

    def measure_again(
        self, documents: pl.DataFrame, fitted: pl.DataFrame, context: Context
    ) -> pl.DataFrame:
        """The columns that this returns are passed to `apply`."""
        raise NotImplementedError

    @property
    def all_columns(self) -> Columns:
        return {**super().all_columns, **self.second_columns}
