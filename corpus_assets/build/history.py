"""Finds the latest build in the store, and reads its shards stage by stage."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import polars as pl

from corpus_assets.build.snapshot import Snapshot
from corpus_assets.build.workspace import Workspace
from corpus_assets.core.columns import carried
from corpus_assets.core.errors import CorpusError
from corpus_assets.core.places import shown
from corpus_assets.core.tables import graded
from corpus_assets.recipe.model import Recipe
from corpus_assets.store.files import Store
from corpus_assets.store.manifest import Layer, Manifest, Shard
from corpus_assets.store.shards import survivors
from corpus_assets.text.masking import masked_openings, masked_values
from corpus_assets.text.numbers import number


def is_legible(dtype: Any) -> bool:
    """Whether a column of this type is worth showing to a person, unlike a hash or packed array."""
    return dtype not in (pl.Binary, pl.UInt64) and getattr(dtype, "inner", None) != pl.Struct


def latest_shards(workspace: Workspace) -> list[Shard]:
    """The shards of the published export, or else those of the build as far as it came."""
    if published := workspace.store.read_json("manifests/export/corpus", Manifest):
        return published.shards
    if shards := Snapshot.of(workspace).shards:
        return shards
    raise nothing_built(workspace.recipe)


def nothing_built(recipe: Recipe) -> CorpusError:
    return CorpusError(f"Nothing has been built yet. Run: corpus build {shown(recipe.path)}")


@dataclass(frozen=True)
class StageView:
    """What one stage did to one shard."""

    store: Store
    before: Shard
    layers: list[Layer]

    @property
    def name(self) -> str:
        return self.layers[-1].stage

    @property
    def edits(self) -> bool:
        return any("text" in layer.columns for layer in self.layers)

    @property
    def after(self) -> Shard:
        """The shard after the stage's edits, but still with the documents that it dropped."""
        undecided = [layer.model_copy(update={"decisions": None}) for layer in self.layers]
        return self.before.model_copy(update={"layers": self.before.layers + undecided})

    def table(self) -> pl.DataFrame:
        """A row for each document that reached the stage, with the stage's measurements, every
        other column that has a bound, and the decision. A value that is masked is null."""
        last = self.layers[-1]
        given = [
            name
            for name in (b.column for b in last.bounds)
            if name not in last.columns + last.decided
        ]
        table = survivors(self.store, self.before, ["chars", *map(carried, given)])
        table = table.with_columns(
            number(pl.lit(self._unless_masked(table[carried(n)], n))).alias(n)
            for n in set(given)
            if carried(n) in table
        )
        for layer in self.layers:
            hidden = {"text", *map(carried, self.before.columns)}
            names = [name for name in layer.columns if name not in hidden]
            measured = self.store.read_table(
                layer.measurements, ["key", *names], of_type=is_legible
            )
            table = table.join(measured, on="key", how="left", suffix="_after")
        table = table.join(self.store.read_table(last.files[-1]), on="key", how="left")
        return graded(table.drop(map(carried, given), strict=False))

    def _unless_masked(self, values: pl.Series, name: str) -> pl.Series:
        if not self.store.masks:
            return values
        return pl.select(pl.when(masked_values(values, name) == values).then(values)).to_series()


def stage_views(store: Store, shard: Shard) -> Iterator[StageView]:
    start = 0
    for index, layer in enumerate(shard.layers, 1):
        if layer.decisions:
            before = shard.model_copy(update={"layers": shard.layers[:start]})
            yield StageView(store, before, shard.layers[start:index])
            start = index


def texts_of(store: Store, shard: Shard, keys: list[int], chars: int) -> dict[int, str]:
    """The first `chars` characters of these documents, with the shard's edits applied, and with
    personal details masked if the recipe masks them."""
    wanted = pl.Series(keys, dtype=pl.UInt64).implode()
    table = survivors(store, shard, ["text"]).filter(pl.col("key").is_in(wanted))
    texts = masked_openings(table["text"], chars) if store.masks else table["text"].str.head(chars)
    return dict(zip(table["key"], texts, strict=True))
