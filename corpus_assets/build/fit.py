"""The step in which a corpus-wide stage sees all partitions at once."""

from functools import cache, cached_property, partial

from corpus_assets.build import checks, others
from corpus_assets.build.anchors import anchors
from corpus_assets.build.batches import ShardBatch, batches_of
from corpus_assets.build.runtime import Runtime
from corpus_assets.build.stage_calls import explained
from corpus_assets.build.step import CorpusStep, Inputs
from corpus_assets.core.corpus_stage import CorpusStage, Measurements, OtherFiles
from corpus_assets.core.counts import Counts
from corpus_assets.core.keys import Affects, cache_key, settings_identity
from corpus_assets.core.partitions import Scope
from corpus_assets.recipe.model import StageEntry
from corpus_assets.store.exchange import exchanging
from corpus_assets.store.manifest import File, Manifest


class FitStep(CorpusStep):
    def __init__(self, entry: StageEntry, *arguments: object) -> None:
        super().__init__(*arguments)  # type: ignore[arg-type]
        assert isinstance(entry.base, CorpusStage)
        self.entry, self.stage = entry, entry.base

    @cached_property
    def other_files(self) -> dict[Scope, dict[str, OtherFiles]]:
        """Each scope's, by their stamps. They are listed once for all scopes that are set alike."""
        listed: dict[str, dict[str, OtherFiles]] = {}
        for stage in self.entry.by_scope.values():
            if isinstance(stage, CorpusStage) and repr(stage) not in listed:
                found = stage.other_files(self.workspace.context())
                listed[repr(stage)] = {cache_key(each.stamp): each for each in found}
        return {scope: listed[repr(stage)] for scope, stage in self.entry.by_scope.items()}

    def prepare(self) -> None:
        self.made_from({})

    def made_from(self, inputs: Inputs) -> dict[str, str]:
        recipe = self.workspace.recipe
        stages = [(None, self.entry.base), *self.entry.by_scope.items()]
        keys = [
            (each, settings_identity(s, recipe.folder, Affects.DECISIONS)) for each, s in stages
        ]
        stamps = [(scope, list(files)) for scope, files in self.other_files.items()]
        return {
            "its settings": cache_key(keys, recipe.seed),
            "the order or data sets of the sources": cache_key(self.workspace.datasets),
            "the files that it compares with": cache_key(stamps),
        }

    def run(self, inputs: Inputs, runtime: Runtime) -> Manifest:
        workspace, store, stage = self.workspace, self.workspace.store, self.stage
        came = [
            (scope, shard)
            for partition in workspace.recipe.partitions
            for shard in inputs[self.upstream[0].name, partition].shards
            if (scope := self.entry.scope_of(partition, shard.dataset)) in self.entry.by_scope
        ]

        batches = batches_of(store, came, stage.fit_columns)
        rows = sum(batch.rows for batch in batches)
        tables = self._measured_others(runtime)
        readers = cache(lambda stamp: [partial(store.read_table, file) for file in tables[stamp]])
        with store.scratch() as scratch, exchanging(store, runtime.engine.is_remote) as exchange:
            measurements = Measurements(
                rows=rows,
                settings=self.entry.by_scope,
                context=partial(workspace.context_of, stage, runtime.judges),
                scan=lambda columns: (part for each in batches for part in each.scan(columns)),
                datasets=workspace.datasets,
                scratch=scratch,
                anchors=lambda: anchors(store, self.upstream[0].shards(inputs)),
                others={
                    scope: tuple(read for stamp in files for read in readers(stamp))
                    for scope, files in self.other_files.items()
                },
                batches=batches,
                spread=runtime.spreading(shard for _, shard in came),
                exchange=exchange,
            )
            with explained(stage, "fit", store.masks):
                fit = stage.fit(measurements)
            parts = fit.parts or [ShardBatch(store, [], stage.fit_columns).keep(fit.table)]
        return Manifest(
            files=[part.file for part in parts],
            details=[batch.listed for batch in batches] if fit.parts else [],
            spare=[table for each in tables.values() for table in each],
            counts=Counts(rows_in=rows, rows_out=sum(p.rows for p in parts), pending=fit.pending),
            checks=[checks.SCHEMA_HOLDS, *fit.checks],
            figures=dict(fit.figures),
        )

    def _measured_others(self, runtime: Runtime) -> dict[str, list[File]]:
        every = {
            stamp: each for files in self.other_files.values() for stamp, each in files.items()
        }
        work = partial(others.measured, self.workspace.store, self.stage)
        size, tables = sum(each.size for each in every.values()), {}
        results = runtime.engine.map(work, list(every.values()), size) if every else []
        for stamp, files in zip(every, results, strict=True):
            tables[stamp] = files
            runtime.progress(len(tables), len(every))
        return tables
