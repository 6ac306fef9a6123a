"""The steps of a stage: one if it decides shard by shard, three if it is corpus-wide."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial

import polars as pl

from corpus_assets.build import checks, shard_tasks
from corpus_assets.build.batches import fitted_files, read_fitted
from corpus_assets.build.fit import FitStep
from corpus_assets.build.runtime import Runtime
from corpus_assets.build.stage_calls import checked, explained
from corpus_assets.build.step import Inputs, PartitionStep, Step
from corpus_assets.build.workspace import Workspace
from corpus_assets.core.columns import DECISIONS, KEY
from corpus_assets.core.context import Context
from corpus_assets.core.corpus_stage import CorpusStage, TwoPassStage
from corpus_assets.core.counts import Check, Counts
from corpus_assets.core.keys import Affects, cache_key, settings_identity
from corpus_assets.core.partitions import Partition, Scope
from corpus_assets.core.stage import Stage, measuring_key
from corpus_assets.core.traits import Trait
from corpus_assets.llm.settings import LlmSettings
from corpus_assets.recipe.model import StageEntry
from corpus_assets.store.files import Store
from corpus_assets.store.manifest import File, Layer, Manifest, Shard
from corpus_assets.store.shards import survivors


def stage_steps(workspace: Workspace, entry: StageEntry, before: Step) -> list[Step]:
    stage, description = entry.base, entry.base.describe()
    if any(each.describe() != description for each in entry.by_scope.values()):
        description += " Some documents have overrides."
    on_gpu = Trait.ASKS_LLM | Trait.USES_GPU
    pool = "gpu" if any(on_gpu & each.traits for each in entry.by_scope.values()) else None
    names = {**checks.DECIDED, **stage.own_checks}
    if not isinstance(stage, CorpusStage):
        columns = {**KEY, **stage.columns, **DECISIONS}
        return [
            ShardStep(entry, workspace, entry.name, description, columns, names, [before], pool)
        ]
    first, second, third = entry.step_names
    about = f"What `{entry.name}` measures of each document."
    summary = SummaryStep(
        entry, workspace, first, about, {**KEY, **stage.columns}, checks.SCHEMA, [before]
    )
    about = f"What `{entry.name}` finds over the whole corpus."
    fit_checks = {**checks.SCHEMA, **stage.fit_checks}
    fit = FitStep(entry, workspace, second, about, stage.fit_columns, fit_checks, [summary], pool)
    later = {
        name: column for name, column in stage.all_columns.items() if name not in stage.columns
    }
    apply = SecondPassStep if isinstance(stage, TwoPassStage) else ApplyStep
    columns = {**KEY, **later, **DECISIONS}
    return [
        summary,
        fit,
        apply(entry, workspace, third, description, columns, names, [summary, fit], pool),
    ]


def _settings_key(workspace: Workspace, stage: Stage, marked: Affects) -> str:
    return cache_key(settings_identity(stage, workspace.recipe.folder, marked))


class _StageStep(PartitionStep):
    def __init__(self, entry: StageEntry, *arguments: object) -> None:
        super().__init__(*arguments)  # type: ignore[arg-type]
        self.entry = entry
        # Cached, so that the manifest and every shard's receipt get the same cache keys.
        self.keys = cache(self._keys)

    def _keys(self, scope: Scope) -> tuple[str, str, str]:
        """The three cache keys of the stage's settings: for measuring, deciding and checking."""
        stage = self.entry.by_scope[scope]
        return (
            measuring_key(stage, self.workspace.context(scope.partition)),
            _settings_key(self.workspace, stage, Affects.DECISIONS),
            _settings_key(self.workspace, stage, Affects.CHECKS),
        )

    def task(self, scope: Scope, shard: Shard, runtime: Runtime) -> shard_tasks.Task:
        stage = self.entry.by_scope[scope]
        context = self.workspace.context_of(stage, runtime.judges, scope)
        given = self.workspace.store, shard, self.entry.name, stage, context
        return shard_tasks.Task(*given, *self.keys(scope)[:2])

    def prepare(self) -> None:
        for scope, stage in self.entry.by_scope.items():
            stage.prepare(self.workspace.context(scope.partition))

    def is_native(self, partition: Partition | None) -> bool:
        stages = self.entry.base, *self.entry.by_scope.values()
        return all(Trait.NATIVE in stage.traits for stage in stages)

    @property
    def is_all_tasks(self) -> bool:
        return not (
            self.pool or any(Trait.JUDGES in s.traits for s in self.entry.by_scope.values())
        )

    @property
    def shares_a_server(self) -> bool:
        # With overrides, partitions may need different models, and only one fits the GPU.
        stages = (s for s in self.entry.by_scope.values() if Trait.ASKS_LLM in s.traits)
        servers = {s.server if isinstance(s, LlmSettings) else id(s) for s in stages}
        return self.pool is not None and len(servers) == 1

    def made_from(self, partition: Partition, inputs: Inputs) -> dict[str, str]:
        keys = [(scope, self._relevant(self.keys(scope))) for scope in self.entry.within(partition)]
        return {
            "its settings, its code or a file that it uses": cache_key(keys, self.entry.datasets)
        }

    def stamp(self) -> object:
        return list(map(self.keys, self.entry.by_scope))

    def _relevant(self, keys: tuple[str, ...]) -> tuple[str, ...]:
        return keys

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
        manifest = self._manifest(came, shards, done)
        manifest.unsettled = any(
            self._keys(scope) != self.keys(scope) or any(s.layers[-1].unsettled for s in mine)
            for scope, mine in done.items()
        )
        return manifest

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
        fitted: list[File] | None = None,
    ) -> list[Shard]:
        stage = self.entry.by_scope[scope]
        tasks = [self.task(scope, shard, runtime) for shard in came]
        if fitted:
            tasks = [replace(task, fitted=file) for task, file in zip(tasks, fitted, strict=True)]
        stage.prepare(tasks[0].context)
        size = sum(shard.texts.size for shard in came)
        engine = runtime.engine
        shards: list[Shard] = []
        runtime.progress(0, len(tasks))
        for shard in (
            engine.overlap(work, tasks)
            if Trait.JUDGES in stage.traits
            else engine.map(work, tasks, size, Trait.NATIVE in stage.traits)
        ):
            shards.append(shard)
            runtime.progress(len(shards), len(tasks))
        return shards

    def _manifest(
        self, came: Manifest, shards: list[Shard], done: dict[Scope, list[Shard]]
    ) -> Manifest:
        counts = Counts.total(shard.counts for shard in shards)
        counts.rows_in = came.counts.rows_out
        store, stages = self.workspace.store, self.entry.by_scope
        by_scope = {each.dataset: _checks(store, stages[each], mine) for each, mine in done.items()}
        found = checks.worst(by_scope) or _checks(store, self.entry.base, [])
        return Manifest(
            shards=shards,
            counts=counts,
            checks=[checks.SCHEMA_HOLDS, checks.adds_up(counts), *found],
        )


def _checks(store: Store, stage: Stage, shards: list[Shard]) -> list[Check]:
    counts = Counts.total(shard.counts for shard in shards)
    # A partition that holds nothing but copies has lost nothing.
    copies = Trait.DEDUPLICATES in stage.traits and not counts.reasons.keys() <= {"empty"}
    rate = checks.keep_rate(counts, stage.keep_rate, stage.remedy, may_empty=copies)
    surveyed = stage.survey(lambda columns: (survivors(store, each, columns) for each in shards))
    return [rate, *stage.checks(counts), *surveyed]


class ShardStep(_StageStep):
    def _work(
        self, scope: Scope, shards: list[Shard], inputs: Inputs, runtime: Runtime
    ) -> list[Shard]:
        return self._each_shard(shard_tasks.measure_and_decide, scope, shards, runtime)


class SummaryStep(_StageStep):
    def _relevant(self, keys: tuple[str, ...]) -> tuple[str, ...]:
        return keys[:1]  # this step only measures, so the other two keys do not affect it

    def _work(
        self, scope: Scope, shards: list[Shard], inputs: Inputs, runtime: Runtime
    ) -> list[Shard]:
        return self._each_shard(shard_tasks.measure, scope, shards, runtime)

    def _manifest(
        self, came: Manifest, shards: list[Shard], done: dict[Scope, list[Shard]]
    ) -> Manifest:
        return Manifest(shards=shards, counts=came.counts.passed_on(), checks=[checks.SCHEMA_HOLDS])


class ApplyStep(_StageStep):
    def _work(
        self, scope: Scope, shards: list[Shard], inputs: Inputs, runtime: Runtime
    ) -> list[Shard]:
        stage, context = self.entry.by_scope[scope], self.workspace.context(scope.partition)
        tasks = zip(shards, fitted_files(inputs[self.upstream[1].name, None], shards), strict=True)
        work = partial(_applied, self.workspace.store, stage, context)
        return list(runtime.spreading(shards)(work, list(tasks)))


def _applied(store: Store, stage: Stage, context: Context, task: tuple[Shard, File]) -> Shard:
    shard, file = task
    return shard_tasks.decide(store, shard, stage, context, read_fitted(store, file))


class SecondPassStep(ApplyStep):
    """Has a `TwoPassStage` read the text again before it decides."""

    def _work(
        self, scope: Scope, shards: list[Shard], inputs: Inputs, runtime: Runtime
    ) -> list[Shard]:
        stage = self.entry.by_scope[scope]
        assert isinstance(stage, TwoPassStage)
        if stage.second_columns:
            files = fitted_files(inputs[self.upstream[1].name, None], shards)
            shards = self._each_shard(_measured_again, scope, shards, runtime, files)
        return super()._work(scope, shards, inputs, runtime)


def _measured_again(task: shard_tasks.Task) -> Shard:
    stage = task.stage
    assert isinstance(stage, TwoPassStage) and task.fitted
    fitted = read_fitted(task.store, task.fitted)
    documents = survivors(task.store, task.shard, [*stage.reads_again])
    documents = documents.with_columns(dataset=pl.lit(task.shard.dataset, pl.String))
    with explained(stage, "measure_again", task.store.masks):
        found = stage.measure_again(documents, fitted, task.context)
    found = checked(found, documents, stage.second_columns, stage, "measure_again")
    file = task.store.write_table(found)
    columns = [*stage.second_columns]
    layer = Layer(stage=task.name, measuring=file.checksum, measurements=file, columns=columns)
    layer.adds = shard_tasks.added_among(stage, stage.second_columns)
    return task.shard.with_layer(layer, task.shard.counts)
