"""From the components' shards to the plan's tables, which say what each phase holds."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np
import polars as pl

from corpus_assets.build.anchors import anchors
from corpus_assets.build.mixture.pieces import PIECE, splitting_of
from corpus_assets.build.mixture.relatives import with_relatives
from corpus_assets.build.workspace import Workspace
from corpus_assets.core.columns import COUNT, Column
from corpus_assets.core.partitions import Partition
from corpus_assets.mixture.figures import PlanFigures, measure_plan
from corpus_assets.mixture.planner import (
    ImpossiblePlanError,
    Terms,
    Units,
    plan_training,
    plan_validation,
    validation_budgets,
)
from corpus_assets.recipe.mixture import Mixture
from corpus_assets.store.manifest import Shard
from corpus_assets.store.shards import survivors
from corpus_assets.text.hashes import as_matrix

PLAN = {
    "shard": Column(pl.Int32, "The shard's number, over all components", between=COUNT),
    "key": Column(pl.UInt64, "The document's key"),
    "component": Column(pl.UInt16, "The component's number"),
    "start": Column(pl.Int32, "A piece's first character; null for a document", nullable=True),
    "chars": Column(pl.Int32, "The piece's length", nullable=True),
    "tokens": Column(pl.Int32, "With the end token", between=(1, float("inf"))),
    "validation": Column(pl.Boolean, "Whether it is held out"),
}


@dataclass(frozen=True)
class Part:
    """One shard of one component."""

    component: int
    workspace: Workspace
    partition: Partition
    shard: Shard

    def read(self, *columns: str) -> pl.DataFrame:
        return survivors(self.workspace.store, self.shard, list(columns))


@dataclass(frozen=True)
class Layout:
    """The plan for the exports that split documents in one way, or not at all."""

    figures: PlanFigures
    units: pl.DataFrame
    training: dict[str, np.ndarray]
    validation: dict[str, np.ndarray]

    def table(self, phase: str) -> pl.DataFrame:
        sides = [(self.training[phase], False), (self.validation[phase], True)]
        return pl.concat(
            self.units[order].with_columns(validation=held) for order, held in sides
        ).select(list(PLAN))


def ways_of(mixture: Mixture) -> list[int | None]:
    """The distinct ways in which the exports split documents, by number and in the exports' order.
    None stands for whole documents."""
    return list(
        dict.fromkeys(splitting_of(export, mixture.exports) for export in mixture.exports.values())
    )


def documents_of(parts: list[Part]) -> pl.DataFrame:
    """A row for each document. A text that is in several components counts only in the first of
    them, which `first_in` gives."""
    schema = {"shard": pl.Int32, "component": pl.UInt16, "key": pl.UInt64, "tokens": pl.Int32}
    tables = [pl.DataFrame(schema=schema | {"digest": pl.UInt64, "marked": pl.Boolean})]
    for number, part in enumerate(parts):
        table = part.read("tokens", "text_digest", "split")
        digests = as_matrix(table["text_digest"].fill_null(bytes(20)), 20)[:, :8].copy()
        marked = pl.col("split").eq_missing("validation") if "split" in table else pl.lit(False)
        table = table.with_columns(shard=number, component=part.component, marked=marked)
        table = table.with_columns(digest=digests.view(np.uint64).ravel())
        tables.append(table.select(tables[0].columns).cast(schema))  # type: ignore[arg-type]
    return pl.concat(tables).with_columns(
        first_in=pl.col("component").min().over("digest"),
        marked=pl.col("marked").any().over("digest"),
    )


def _anchored(documents: pl.DataFrame, parts: list[Part]) -> pl.DataFrame:
    tables = [pl.DataFrame(schema={"key": pl.UInt64, "anchor": pl.UInt64, "component": pl.UInt16})]
    for component, group in groupby(parts, lambda part: part.component):
        mine = list(group)
        table = anchors(mine[0].workspace.store, [part.shard for part in mine])
        tables.append(table.with_columns(component=pl.lit(component, pl.UInt16)))
    return documents.join(pl.concat(tables), on=["component", "key"], maintain_order="left")


def lay_out(mixture: Mixture, every_part: list[Part]) -> list[Layout]:
    """A layout for each way of splitting in `ways_of`. They all hold out the same documents."""
    parts = [part for part in every_part if part.shard.counts.rows_out]
    documents = _anchored(documents_of(parts), every_part)
    epochs = {component.name: component.max_epochs for component in mixture.components}
    terms = Terms(epochs, mixture.phases, mixture.seed)
    try:
        return list(_layouts(mixture, parts, documents, terms, mixture.validation))
    except ImpossiblePlanError:
        if mixture.validation is not None:
            raise
    # The recipe did not ask for validation and training needs the text, so plan without the default
    # validation budget.
    return list(_layouts(mixture, parts, documents, terms, 0))


def _layouts(
    mixture: Mixture, parts: list[Part], documents: pl.DataFrame, terms: Terms, amount: float | None
) -> Iterator[Layout]:
    counted = (documents["component"] == documents["first_in"]).to_numpy()
    marked, budgets = documents["marked"].to_numpy(), validation_budgets(terms, amount)
    # Ranked by their anchors, so that a document is held out wherever it stands in its source.
    anchored = _units(documents.with_columns(key=_distinct_anchors(documents)))
    whole = plan_validation(anchored, counted, marked, terms, budgets)
    held = documents["digest"].gather(np.concatenate(list(whole.values())))
    is_held = marked | documents["digest"].is_in(held.implode()).to_numpy()
    usable = counted & ~with_relatives(is_held, parts)
    shares = {name: terms.shares(phase) for name, phase in terms.phases.items()}
    for way in ways_of(mixture):
        if way is None:
            nothing = pl.lit(None, pl.Int32)
            table, of = (
                documents.with_columns(start=nothing, chars=nothing),
                np.arange(len(documents)),
            )
        else:
            table, of = _pieces(parts, documents, way)
        units = _units(table)
        exports = [
            kind for kind, e in mixture.exports.items() if splitting_of(e, mixture.exports) == way
        ]
        try:
            training = plan_training(units, usable[of], terms)
        except ImpossiblePlanError as error:
            if len(exports) == len(mixture.exports):
                raise
            raise ImpossiblePlanError(f"In {', '.join(exports)}: {error}") from None
        validation = (
            whole
            if way is None
            else {p: _fairly(units, of, order, shares[p]) for p, order in whole.items()}
        )
        sizes = np.bincount(
            units.component[usable[of]], units.tokens[usable[of]], len(terms.max_epochs)
        )
        available = dict(zip(terms.max_epochs, map(int, sizes), strict=True))
        figures = measure_plan(
            units.component, units.tokens, training, validation, shares, available
        )
        figures.exports = exports
        yield Layout(figures, table.select(list(PLAN)[:-1]), training, validation)


def _distinct_anchors(documents: pl.DataFrame) -> pl.Series:
    """Copies of a text share an anchor, and so do documents of two data sets with the same id. All
    but one of them get a number added, so that their order does not depend on their shards."""
    among = pl.int_range(pl.len(), dtype=pl.UInt64)
    number = among.over("component", "anchor", order_by=["digest", "key"])
    return documents.select(pl.col("anchor") + number).to_series()


def _units(table: pl.DataFrame) -> Units:
    # Adding its start gives each piece its own key, so that pieces are shuffled separately.
    key = table["key"].to_numpy()
    if "start" in table:
        key = key + table["start"].fill_null(0).to_numpy().astype(np.uint64)
    return Units(table["component"].to_numpy(), key, table["tokens"].to_numpy())


def _pieces(
    parts: list[Part], documents: pl.DataFrame, way: int
) -> tuple[pl.DataFrame, np.ndarray]:
    """Returns a row for each piece, and for each piece the index of its row in `documents`."""
    found, owners, first = [np.zeros(0, PIECE)], [np.zeros(0, np.int64)], 0
    for part in parts:
        stored = part.read("pieces")["pieces"]
        pieces = np.frombuffer(b"".join(stored), PIECE)
        counts = stored.bin.size().to_numpy() // PIECE.itemsize
        mine = pieces["splitting"] == way
        found.append(pieces[mine])
        owners.append(np.repeat(np.arange(first, first := first + len(stored)), counts)[mine])
    every: Any = np.concatenate(found)
    of = np.concatenate(owners)
    columns = {name: every[name].copy() for name in ("start", "chars", "tokens")}
    return documents.select("shard", "key", "component")[of].with_columns(**columns), of


def _fairly(units: Units, of: np.ndarray, documents: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The pieces of these documents, interleaved so that each component keeps to its share."""
    pieces, turns = np.flatnonzero(np.isin(of, documents)), np.argsort(documents)
    turn = turns[np.searchsorted(documents, of[pieces], sorter=turns)]
    pieces = pieces[np.argsort(turn, kind="stable")]
    due = np.zeros(len(pieces))
    for c in np.flatnonzero(shares):
        mine = units.component[pieces] == c
        due[mine] = np.cumsum(units.tokens[pieces[mine]]) / shares[c]
    return pieces[np.argsort(due, kind="stable")]
