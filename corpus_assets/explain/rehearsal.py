"""Runs a recipe's stages without changing its store, and without asking an LLM.

If a stage is not allowed to measure, the documents that are new to it are set aside, and it stays
unknown whether they would be kept.
"""

from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from corpus_assets.build.contents import hashes_as_read
from corpus_assets.build.fit import FitStep
from corpus_assets.build.handover import HandoverStep
from corpus_assets.build.pipeline import Pipeline, named
from corpus_assets.build.runtime import Runtime
from corpus_assets.build.shard_tasks import known_measurements
from corpus_assets.build.stage import SecondPassStep, ShardStep, SummaryStep
from corpus_assets.build.step import CorpusStep, Inputs, PartitionStep, Step
from corpus_assets.core.columns import dtypes
from corpus_assets.core.errors import CorpusError
from corpus_assets.core.partitions import Partition
from corpus_assets.core.places import shown
from corpus_assets.core.traits import Trait
from corpus_assets.stages.rewrite import Rewrite
from corpus_assets.store.files import Store
from corpus_assets.store.manifest import Layer, Manifest, Shard
from corpus_assets.store.paths import AnyPath
from corpus_assets.store.shards import survivors, texts_at

DOCUMENT = {
    "key": pl.UInt64,
    "category": pl.String,
    "language": pl.String,
    "chars": pl.Int64,
    "dataset": pl.String,
    "text_hash": pl.UInt64,
}


@dataclass(frozen=True)
class ScratchStore(Store):
    """Every write goes to a scratch folder, which is read before the store itself."""

    folder: Path = Path()

    def _to_write(self, name: str) -> AnyPath:
        return self.folder / name

    def _to_read(self, name: str) -> AnyPath:
        return self.folder / name if (self.folder / name).exists() else self.output / name


def documents_in(store: Store, shard: Shard) -> pl.DataFrame:
    table = survivors(store, shard, ["category", "language", "chars"])
    table = table.with_columns(dataset=pl.lit(shard.dataset, pl.String))
    return table.join(hashes_as_read(store, shard), on="key", maintain_order="left")


@dataclass
class Rehearsal:
    pipeline: Pipeline  # on a `ScratchStore`
    runtime: Runtime  # with `StoredVerdicts`
    measure: bool  # whether stages that ask no LLM may measure
    # The documents that were set aside, each with the stage that would have had to measure it.
    unknown: list[pl.DataFrame] = field(default_factory=list)
    failing: list[str] = field(default_factory=list)

    def through(self, last: Step) -> list[Shard]:
        pipeline = self.pipeline
        made: dict[tuple[str, Partition | None], Manifest] = {}
        rerun: set[tuple[str, Partition | None]] = set()
        for step in pipeline.steps[: pipeline.steps.index(last) + 1]:
            if step.workspace is not pipeline.workspace:
                continue
            if isinstance(step, HandoverStep) and not pipeline.state(step, None).done:
                raise CorpusError(
                    f"The documents of `{step.giver.recipe.name}` are out of date. First run: "
                    f"corpus build {shown(pipeline.recipe.path)} --until {step.name}"
                )
            for partition in step.partitions:
                needs = [(need.name, each) for need, each in step.needs(partition)]
                state = pipeline.state(step, partition)
                if state.done and state.manifest and rerun.isdisjoint(needs):
                    made[step.name, partition] = state.manifest
                    continue
                manifest = self._run(step, partition, {need: made[need] for need in needs})
                made[step.name, partition] = manifest
                rerun.add((step.name, partition))
                blocking = (check for check in manifest.checks if check.blocks)
                self.failing += [f"{named(step, partition)}: {c.message}" for c in blocking]
        return last.shards(made)

    def _run(self, step: Step, partition: Partition | None, inputs: Inputs) -> Manifest:
        if isinstance(step, FitStep):
            return self._fit(step, inputs)
        if isinstance(step, CorpusStep):
            raise CorpusError("The archive has to be searched first: corpus build --until harvest")
        assert isinstance(step, PartitionStep) and partition
        if isinstance(step, ShardStep | SummaryStep):
            [(name, came)] = inputs.items()
            shards = [self._only_measured(step, partition, shard) for shard in came.shards]
            inputs = {name: came.model_copy(update={"shards": shards})}
        manifest = step.run(partition, inputs, self.runtime)
        if isinstance(step, SecondPassStep):
            for shard in filter(lambda shard: shard.counts.pending, manifest.shards):
                self._note_unanswered(shard)
        return manifest

    def _only_measured(
        self, step: ShardStep | SummaryStep, partition: Partition, shard: Shard
    ) -> Shard:
        """Adds a layer that drops the documents which the stage would have to measure."""
        if (stage := step.entry.stage_for(partition, shard.dataset)) is None:
            return shard
        # A stage that asks an LLM may measure only in a `SummaryStep`, which comes before it asks.
        # Any other stage may measure if `measure` is set.
        if isinstance(step, SummaryStep) if Trait.ASKS_LLM in stage.traits else self.measure:
            return shard
        task = step.task(step.entry.scope_of(partition, shard.dataset), shard, self.runtime)
        documents = documents_in(task.store, shard)
        new = ~documents["key"].is_in(known_measurements(task)[1]["key"].implode())
        if not new.any():
            return shard
        self._set_aside(documents.filter(new), shard, task.name)
        reason, detail = pl.when(new).then(pl.lit("unmeasured")), pl.lit(None, pl.String)
        file = task.store.write_table(documents.select("key", reason=reason, detail=detail))
        layer = Layer(stage=task.name, measuring="", measurements=file, columns=[], decisions=file)
        counts = shard.counts.model_copy(update={"rows_out": int((~new).sum())})
        return shard.with_layer(layer, counts)

    def _fit(self, step: FitStep, inputs: Inputs) -> Manifest:
        """A fit that learns from an LLM needs every document and every verdict. If any is missing,
        an empty fit stands in, which leaves every document to the LLM."""
        if Trait.ASKS_LLM not in step.entry.base.traits:
            return step.run(inputs, self.runtime)
        if not self.unknown and not (manifest := step.run(inputs, self.runtime)).counts.pending:
            return manifest
        empty = pl.DataFrame(schema=dtypes(step.columns))
        return Manifest(files=[step.workspace.store.write_table(empty)])

    def _note_unanswered(self, shard: Shard) -> None:
        store, last = self.pipeline.workspace.store, shard.layers[-1]
        errors = store.read_table(last.measurements, ["key", "error"]).drop_nulls()
        before = shard.model_copy(update={"layers": shard.layers[:-1]})
        unanswered = documents_in(store, before).join(errors, on="key", how="semi")
        self._set_aside(unanswered, before, last.stage)

    def _set_aside(self, documents: pl.DataFrame, shard: Shard, stage: str) -> None:
        """Notes too how many `pieces` a `rewrite` would make of each."""
        every = (s for entry in self.pipeline.recipe.stages for s in entry.by_scope.values())
        pieces = pl.repeat(1, len(documents), dtype=pl.Int64, eager=True)
        if rewrites := [each for each in every if isinstance(each, Rewrite)]:
            finest = min(rewrites, key=lambda each: each.piece_chars)
            texts = texts_at(self.pipeline.workspace.store, shard, documents["key"])
            pieces = pl.Series(map(finest.requests_for, texts), dtype=pl.Int64)
        self.unknown.append(documents.with_columns(stage=pl.lit(stage), pieces=pieces))
