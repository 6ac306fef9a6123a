"""The steps of a stage: one for the per-shard shape, three for the corpus-wide."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import polars as pl

from corpus_assets.engine.threads import while_open
from corpus_assets.recipe.model import StageEntry
from corpus_assets.recipe.partitions import Partition
from corpus_assets.stages.base import Context, Corpus, CorpusStage, Stage
from corpus_assets.steps import checks, shard_tasks
from corpus_assets.steps.base import CorpusStep, Inputs, PartitionStep, Runtime, Site, Step
from corpus_assets.steps.samples import samples
from corpus_assets.store.manifest import Counts, Manifest, Shard, fingerprint
from corpus_assets.store.schemas import DECISIONS, KEY, validated
from corpus_assets.store.shards import survivors


def stage_steps(site: Site, entry: StageEntry, before: Step) -> list[Step]:
    stage, description = entry.base, entry.base.describe()
    if any(each.describe() != description for each in entry.by_partition.values()):
        description += " Some partitions have overrides."
    pool = "gpu" if stage.uses_judge else None
    names = {**checks.DECIDED, **stage.own_checks}
    if not isinstance(stage, CorpusStage):
        columns = {**KEY, **stage.columns, **DECISIONS}
        return [ShardStep(entry, site, entry.name, description, columns, names, [before], pool)]
    first, second, third = entry.step_names
    about = f"What `{entry.name}` measures of each document."
    summary = SummaryStep(
        entry, site, first, about, {**KEY, **stage.columns}, checks.SCHEMA, [before]
    )
    about = f"What `{entry.name}` finds over the whole corpus."
    fit_checks = {**checks.SCHEMA, **stage.fit_checks}
    fit = FitStep(entry, site, second, about, stage.fit_columns, fit_checks, [summary], pool)
    columns = {**KEY, **stage.consulted_columns, **stage.applied_columns}
    return [
        summary,
        fit,
        ApplyStep(entry, site, third, description, columns, names, [summary, fit], pool),
    ]


def _context(site: Site, stage: Stage, runtime: Runtime, partition: Partition) -> Context:
    context = site.context(partition, runtime.judges if stage.uses_judge else None)
    return replace(context, may_ask=runtime.may_measure(stage))


class _StageStep(PartitionStep):
    def __init__(self, entry: StageEntry, *arguments: object) -> None:
        super().__init__(*arguments)  # type: ignore[arg-type]
        self.entry = entry

    def prepare(self) -> None:
        for partition, stage in self.entry.by_partition.items():
            stage.prepare(self.site.context(partition))

    def is_native(self, partition: Partition | None) -> bool:
        return self.entry.base.is_native

    def made_from(self, partition: Partition, inputs: Inputs) -> dict[str, str]:
        stage = self.entry.by_partition.get(partition)
        measuring = stage and (
            stage.kind,
            stage.version,
            stage.measuring(self.site.context(partition)),
        )
        return {"its settings": fingerprint(measuring, stage and self._other_settings(stage))}

    def _other_settings(self, stage: Stage) -> object:
        return stage.deciding(), stage.checking()

    def _each_shard(
        self,
        work: Callable[[shard_tasks.Task], Shard],
        partition: Partition,
        came: Manifest,
        runtime: Runtime,
    ) -> list[Shard]:
        if (stage := self.entry.by_partition.get(partition)) is None:
            return [shard.passed_on() for shard in came.shards]
        context = _context(self.site, stage, runtime, partition)
        task = partial(shard_tasks.Task, self.site.store, name=self.entry.name, stage=stage)
        tasks = [task(shard=shard, context=context) for shard in came.shards]
        # A stage that consults has its cost there, and sets documents aside there.
        if not context.may_ask and not (isinstance(stage, CorpusStage) and stage.consulted_columns):
            tasks = list(map(shard_tasks.without_unmeasured, tasks))
        elif tasks:
            stage.prepare(context)
        size = sum(shard.texts.size for shard in came.shards)
        engine = runtime.engine
        shards: list[Shard] = []
        runtime.progress(self.name, 0, len(tasks))
        for shard in (
            engine.overlap(work, tasks)
            if stage.uses_judge
            else engine.map(work, tasks, size, stage.is_native)
        ):
            shards.append(shard)
            runtime.progress(self.name, len(shards), len(tasks))
        return shards

    def _decided(self, partition: Partition, came: Manifest, shards: list[Shard]) -> Manifest:
        counts = Counts.total(shard.counts for shard in shards)
        counts.rows_in = came.counts.rows_out
        applies = partition in self.entry.by_partition
        stage = self.entry.by_partition.get(partition, self.entry.base)
        rate = checks.keep_rate(counts if applies else Counts(), stage.keep_rate)
        return Manifest(
            shards=shards,
            counts=counts,
            checks=[checks.SCHEMA_HOLDS, checks.adds_up(counts), rate, *stage.checks(counts)],
            samples=samples(self.site.store, shards) if applies else [],
        )


class ShardStep(_StageStep):
    def run(self, partition: Partition, inputs: Inputs, runtime: Runtime) -> Manifest:
        came = inputs[self.upstream[0].name, partition]
        shards = self._each_shard(shard_tasks.measure_and_decide, partition, came, runtime)
        return self._decided(partition, came, shards)


class SummaryStep(_StageStep):
    def _other_settings(self, stage: Stage) -> object:
        return None

    def run(self, partition: Partition, inputs: Inputs, runtime: Runtime) -> Manifest:
        came = inputs[self.upstream[0].name, partition]
        shards = self._each_shard(shard_tasks.measure, partition, came, runtime)
        return Manifest(shards=shards, counts=came.counts.passed_on(), checks=[checks.SCHEMA_HOLDS])


class FitStep(CorpusStep):
    def __init__(self, entry: StageEntry, *arguments: object) -> None:
        super().__init__(*arguments)  # type: ignore[arg-type]
        self.entry = entry

    def made_from(self, inputs: Inputs) -> dict[str, str]:
        settings = [(each, stage.deciding()) for each, stage in self.entry.by_partition.items()]
        base = self.entry.base
        return {
            "its settings": fingerprint(
                base.version, base.deciding(), settings, self.site.recipe.seed
            ),
            "the order or data sets of the sources": fingerprint(self.site.datasets),
        }

    def run(self, inputs: Inputs, runtime: Runtime) -> Manifest:
        site, store, stage = self.site, self.site.store, self.entry.base
        assert isinstance(stage, CorpusStage)
        settings = self.entry.by_partition
        came = {each: inputs[self.upstream[0].name, each] for each in settings}

        def scan(columns: list[str]) -> Iterator[tuple[Partition, pl.DataFrame]]:
            for partition, manifest in came.items():
                for shard in while_open(manifest.shards):
                    if shard.counts.rows_out:
                        yield partition, survivors(store, shard, columns)

        rows = sum(shard.counts.rows_out for each in came.values() for shard in each.shards)
        layers = (layer for each in came.values() for s in each.shards for layer in s.layers)
        complete = all(layer.measuring != shard_tasks.UNMEASURED for layer in layers)
        context, may_ask = partial(_context, site, stage, runtime), runtime.may_measure(stage)
        with store.scratch() as scratch:
            given = rows, settings, context, scan, site.datasets, scratch, runtime.engine.spread
            fit = stage.fit(Corpus(*given, complete, may_ask))
            file = store.write_table(validated(fit.table, stage.fit_columns))
        return Manifest(
            files=[file],
            counts=Counts(rows_in=rows, rows_out=len(fit.table), pending=fit.pending),
            checks=[checks.SCHEMA_HOLDS, *fit.checks],
            figures=dict(fit.figures),
        )


class ApplyStep(_StageStep):
    def run(self, partition: Partition, inputs: Inputs, runtime: Runtime) -> Manifest:
        summary, fit = self.upstream
        came, store = inputs[summary.name, partition], self.site.store
        stage, shards = self.entry.by_partition.get(partition), came.shards
        if isinstance(stage, CorpusStage) and shards:
            fitted = store.read_table(inputs[fit.name, None].files[0])
            if stage.edits_text:
                shards = [shard_tasks.edit(store, s, stage, fitted) for s in while_open(shards)]
            if stage.consulted_columns:
                shards = self._each_shard(
                    partial(shard_tasks.consult, fitted=fitted),
                    partition,
                    came.model_copy(update={"shards": shards}),
                    runtime,
                )
            context = self.site.context(partition)
            decide = partial(shard_tasks.decide, store, stage=stage, context=context, fitted=fitted)
            shards = list(runtime.engine.in_threads(decide, shards))
        return self._decided(partition, came, shards)
