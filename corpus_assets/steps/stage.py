"""The steps of a stage: one for the per-shard shape, three for the corpus-wide."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import polars as pl

from corpus_assets.engine.threads import while_open
from corpus_assets.recipe.model import StageEntry
from corpus_assets.recipe.partitions import Partition, Scope
from corpus_assets.stages.base import Context, Corpus, CorpusStage, Stage
from corpus_assets.steps import checks, shard_tasks
from corpus_assets.steps.base import CorpusStep, Inputs, PartitionStep, Runtime, Site, Step
from corpus_assets.steps.samples import samples
from corpus_assets.store.manifest import Check, Counts, Manifest, Shard, fingerprint
from corpus_assets.store.schemas import DECISIONS, KEY, validated
from corpus_assets.store.shards import survivors


def stage_steps(site: Site, entry: StageEntry, before: Step) -> list[Step]:
    stage, description = entry.base, entry.base.describe()
    if any(each.describe() != description for each in entry.by_scope.values()):
        description += " Some documents have overrides."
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


def _context(site: Site, stage: Stage, runtime: Runtime, scope: Scope) -> Context:
    context = site.context(scope.partition, runtime.judges if stage.uses_judge else None)
    return replace(context, may_ask=runtime.may_measure(stage))


class _StageStep(PartitionStep):
    def __init__(self, entry: StageEntry, *arguments: object) -> None:
        super().__init__(*arguments)  # type: ignore[arg-type]
        self.entry = entry

    def prepare(self) -> None:
        for scope, stage in self.entry.by_scope.items():
            stage.prepare(self.site.context(scope.partition))

    def is_native(self, partition: Partition | None) -> bool:
        return self.entry.base.is_native

    def made_from(self, partition: Partition, inputs: Inputs) -> dict[str, str]:
        context = self.site.context(partition)
        settings = [
            (scope, each.kind, each.version, each.measuring(context), self._other_settings(each))
            for scope, each in self.entry.within(partition).items()
        ]
        return {"its settings": fingerprint(settings, self.entry.datasets)}

    def _other_settings(self, stage: Stage) -> object:
        return stage.deciding(), stage.checking()

    def run(self, partition: Partition, inputs: Inputs, runtime: Runtime) -> Manifest:
        came = inputs[self.upstream[0].name, partition]
        places = defaultdict(list)
        for place, shard in enumerate(came.shards):
            places[self.entry.scope_of(partition, shard.dataset)].append(place)
        shards = [shard.passed_on() for shard in came.shards]
        done: dict[Scope, list[Shard]] = {}
        for scope in filter(self.entry.by_scope.__contains__, places):
            mine = [came.shards[place] for place in places[scope]]
            done[scope] = self._work(scope, mine, inputs, runtime)
            for place, shard in zip(places[scope], done[scope], strict=True):
                shards[place] = shard
        return self._manifest(came, shards, done)

    def _work(
        self, scope: Scope, shards: list[Shard], inputs: Inputs, runtime: Runtime
    ) -> list[Shard]:
        raise NotImplementedError

    def _each_shard(
        self,
        work: Callable[[shard_tasks.Task], Shard],
        scope: Scope,
        came: list[Shard],
        runtime: Runtime,
    ) -> list[Shard]:
        stage = self.entry.by_scope[scope]
        context = _context(self.site, stage, runtime, scope)
        task = partial(shard_tasks.Task, self.site.store, name=self.entry.name, stage=stage)
        tasks = [task(shard=shard, context=context) for shard in came]
        # A stage that consults has its cost there, and sets documents aside there.
        if not context.may_ask and not (isinstance(stage, CorpusStage) and stage.consulted_columns):
            tasks = list(map(shard_tasks.without_unmeasured, tasks))
        else:
            stage.prepare(context)
        size = sum(shard.texts.size for shard in came)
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

    def _manifest(
        self, came: Manifest, shards: list[Shard], done: dict[Scope, list[Shard]]
    ) -> Manifest:
        counts = Counts.total(shard.counts for shard in shards)
        counts.rows_in = came.counts.rows_out
        by_scope = {
            scope.dataset: _checks(self.entry.by_scope[scope], mine) for scope, mine in done.items()
        }
        found = checks.worst(by_scope) or _checks(self.entry.base, [])
        return Manifest(
            shards=shards,
            counts=counts,
            checks=[checks.SCHEMA_HOLDS, checks.adds_up(counts), *found],
            samples=samples(self.site.store, [shard for mine in done.values() for shard in mine]),
        )


def _checks(stage: Stage, shards: list[Shard]) -> list[Check]:
    counts = Counts.total(shard.counts for shard in shards)
    return [checks.keep_rate(counts, stage.keep_rate, stage.remedy), *stage.checks(counts)]


class ShardStep(_StageStep):
    def _work(
        self, scope: Scope, shards: list[Shard], inputs: Inputs, runtime: Runtime
    ) -> list[Shard]:
        return self._each_shard(shard_tasks.measure_and_decide, scope, shards, runtime)


class SummaryStep(_StageStep):
    def _other_settings(self, stage: Stage) -> object:
        return None

    def _work(
        self, scope: Scope, shards: list[Shard], inputs: Inputs, runtime: Runtime
    ) -> list[Shard]:
        return self._each_shard(shard_tasks.measure, scope, shards, runtime)

    def _manifest(
        self, came: Manifest, shards: list[Shard], done: dict[Scope, list[Shard]]
    ) -> Manifest:
        return Manifest(shards=shards, counts=came.counts.passed_on(), checks=[checks.SCHEMA_HOLDS])


class FitStep(CorpusStep):
    def __init__(self, entry: StageEntry, *arguments: object) -> None:
        super().__init__(*arguments)  # type: ignore[arg-type]
        self.entry = entry

    def made_from(self, inputs: Inputs) -> dict[str, str]:
        settings = [(each, stage.deciding()) for each, stage in self.entry.by_scope.items()]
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
        settings = self.entry.by_scope
        came = [
            (scope, shard)
            for partition in site.recipe.partitions
            for shard in inputs[self.upstream[0].name, partition].shards
            if (scope := self.entry.scope_of(partition, shard.dataset)) in settings
        ]

        def scan(columns: list[str]) -> Iterator[tuple[Scope, pl.DataFrame]]:
            for scope, shard in while_open(came):
                if shard.counts.rows_out:
                    yield scope, survivors(store, shard, columns)

        rows = sum(shard.counts.rows_out for _, shard in came)
        layers = (layer for _, shard in came for layer in shard.layers)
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
    def _work(
        self, scope: Scope, shards: list[Shard], inputs: Inputs, runtime: Runtime
    ) -> list[Shard]:
        store, stage = self.site.store, self.entry.by_scope[scope]
        assert isinstance(stage, CorpusStage)
        fitted = store.read_table(inputs[self.upstream[1].name, None].files[0])
        if stage.edits_text:
            shards = [shard_tasks.edit(store, s, stage, fitted) for s in while_open(shards)]
        if stage.consulted_columns:
            consult = partial(shard_tasks.consult, fitted=fitted)
            shards = self._each_shard(consult, scope, shards, runtime)
        context = self.site.context(scope.partition)
        decide = partial(shard_tasks.decide, store, stage=stage, context=context, fitted=fitted)
        return list(runtime.engine.in_threads(decide, shards))
