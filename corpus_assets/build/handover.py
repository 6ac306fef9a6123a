"""The step that hands one recipe's corpus to a recipe that names it as a source."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from corpus_assets.build import checks
from corpus_assets.build.ordering import in_source_order
from corpus_assets.build.runtime import Runtime
from corpus_assets.build.step import CorpusStep, Inputs, Step
from corpus_assets.build.workspace import Workspace
from corpus_assets.core.columns import DERIVED_FROM, Column, carried
from corpus_assets.core.counts import Counts
from corpus_assets.core.keys import cache_key
from corpus_assets.engine.threads import while_open
from corpus_assets.exports.parquet import Parquet
from corpus_assets.sources.handed import Handed, handover_name
from corpus_assets.store.carried import carried_types, outward_names, typed_name, with_typed
from corpus_assets.store.manifest import Manifest, Shard
from corpus_assets.store.shards import survivors
from corpus_assets.store.validation import validated
from corpus_assets.text.ancestry import with_hashes

VERSION = 1
TABLE_BYTES, ROW_BYTES = 24 * 2**20, 300
HANDED = {**Parquet.columns, DERIVED_FROM: Column(pl.String, "Hashes of its earlier texts")}


class HandoverStep(CorpusStep):
    """Its tables follow from the corpus alone, however that is sharded, since keys are made of
    their names and rows."""

    def __init__(self, workspace: Workspace, last: Step) -> None:
        self.giver = last.workspace
        corpus = self.giver.recipe.own_name
        description = f"The documents that `{corpus}` keeps, but for those that it holds out."
        super().__init__(
            workspace, handover_name(corpus), description, HANDED, checks.COUNTED, [last]
        )

    def made_from(self, inputs: Inputs) -> dict[str, str]:
        return {"the order of its sources": cache_key(VERSION, list(self.giver.datasets))}

    def run(self, inputs: Inputs, runtime: Runtime) -> Manifest:
        last, manifest = self.upstream[0], Manifest()
        types = carried_types(last.shards(inputs))
        names = outward_names(
            {n: t for n, t in types.items() if n != DERIVED_FROM}, [*HANDED, "source_file"]
        )
        columns = [*names.values(), *[DERIVED_FROM] * (DERIVED_FROM in types)]
        counts = manifest.counts = last.total(inputs).passed_on()
        counts.rows_out = counts.chars_out = 0
        partitions = self.giver.recipe.partitions
        for done, partition in enumerate(partitions):
            shards = [s for s in inputs[last.name, partition].shards if s.counts.rows_out]
            frames = (self._documents(shard, types, names, counts) for shard in while_open(shards))
            for number, table in enumerate(
                _cut(in_source_order(shards, frames, self.giver.places))
            ):
                validated(table.select(*HANDED), HANDED)
                manifest.files.append(
                    self.workspace.store.write_table(table.select(*HANDED, *names.values()))
                )
                name = f"{partition}/part_{number:05}"
                handed = Handed(name=name, **partition._asdict(), columns=columns)
                manifest.details.append(handed.model_dump())
                counts.rows_out += len(table)
                counts.chars_out += int(table["text"].str.len_chars().sum())
            runtime.progress(done + 1, len(partitions))
        manifest.checks = [checks.SCHEMA_HOLDS, checks.adds_up(counts)]
        self.workspace.look_again()
        return manifest

    def _documents(
        self, shard: Shard, types: dict[str, str], names: dict[str, str], counts: Counts
    ) -> pl.DataFrame:
        """Adds the documents that are held out to `counts`."""
        wanted = [
            *Parquet.columns,
            "source_file",
            "text_hash",
            "split",
            *map(carried, [DERIVED_FROM, *names]),
        ]
        table = with_typed(
            survivors(self.giver.store, shard, list(dict.fromkeys(wanted))), shard, types
        )
        if "split" in table:
            is_held = table["split"].eq_missing("validation")
            if held := int(is_held.sum()):
                counts.reasons["held_out"] = counts.reasons.get("held_out", 0) + held
            table = table.filter(~is_held)
        earlier = table.select(carried(DERIVED_FROM), "text_hash").iter_rows()
        return table.select(
            *Parquet.columns,
            pl.Series(DERIVED_FROM, [with_hashes(*row) for row in earlier], pl.String),
            *(table[typed_name(name)].alias(outward) for name, outward in names.items()),
            "source_file",
        )


def _cut(frames: Iterator[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """The same rows in tables of about `TABLE_BYTES`, wherever the frames ended."""
    waiting: list[pl.DataFrame] = []
    before = current = 0
    for frame in filter(len, frames):
        sizes = frame["text"].str.len_bytes().to_numpy().astype(np.int64) + ROW_BYTES
        numbers = (before + np.cumsum(sizes) - sizes) // TABLE_BYTES
        before += int(sizes.sum())
        for number in np.unique(numbers):
            if number != current and waiting:
                yield pl.concat(waiting, rechunk=True)
                waiting = []
            waiting.append(frame.filter(numbers == number))
            current = number
    if waiting:
        yield pl.concat(waiting, rechunk=True)
