"""The documents of an arm, shard by shard: a stage's survivors, or what a phase trains on."""

from dataclasses import dataclass

import polars as pl

from corpus_assets.build.mixture.steps import PlanStep
from corpus_assets.build.step import Inputs, Step
from corpus_assets.core.partitions import Partition
from corpus_assets.store.files import Store
from corpus_assets.store.manifest import Shard
from corpus_assets.store.shards import survivors

# A character of these languages takes three bytes, and is worth as many letters.
DENSE = ("chinese", "japanese", "korean")


@dataclass(frozen=True)
class Holding:
    store: Store
    shard: Shard
    partition: Partition
    component: int = 0  # each keeps its share of a sample
    # For a phase: `key`, and the `chars` of that document which the phase has. Null is all, once.
    planned: pl.DataFrame | None = None

    def read(self, *columns: str) -> pl.DataFrame:
        """With `times`, how often the arm has each document, and `size`, about its bytes in all."""
        table = survivors(self.store, self.shard, ["chars", "split", *columns])
        if "split" in table:
            table = table.filter(pl.col("split").ne_missing("validation"))
        table = table.filter(pl.col("chars") > 0).with_columns(times=1.0)
        if self.planned is not None:
            rows = self.planned.join(table.select("key", whole="chars"), on="key")
            times = rows.group_by("key").agg(
                times=(pl.col("chars") / pl.col("whole")).fill_null(1).sum().round(6)
            )
            table = table.drop("times").join(times, on="key", maintain_order="left")
        weight = 3 if self.partition.language in DENSE else 1
        return table.with_columns(size=pl.col("chars") * pl.col("times") * weight)


def holdings_of(last: Step, phase: str, inputs: Inputs) -> list[Holding]:
    if not isinstance(last, PlanStep):
        return [
            Holding(last.workspace.store, shard, partition)
            for partition in last.workspace.recipe.partitions
            for shard in inputs[last.name, partition].shards
            if shard.counts.rows_out
        ]
    file = inputs[last.name, None].files[list(last.mixture.phases).index(phase)]
    plan = last.workspace.store.read_table(file).filter(validation=False)
    parts, by_shard = last.parts(inputs), plan.partition_by("shard", as_dict=True)
    return [
        Holding(
            part.workspace.store,
            part.shard,
            part.partition,
            part.component,
            rows.select("key", "chars"),
        )
        for number, part in enumerate(parts)
        if (rows := by_shard.get((number,))) is not None
    ]
