"""The `documents` step: a partition's share of the source files."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import groupby, islice

from corpus_assets.build import checks, ingest, reading_checks
from corpus_assets.build.last_seen import folder_of, still_there
from corpus_assets.build.parts import Cutter
from corpus_assets.build.runtime import Runtime
from corpus_assets.build.step import Inputs, PartitionStep, Step
from corpus_assets.build.survey import lowest_ranks
from corpus_assets.build.workspace import Workspace
from corpus_assets.core.columns import DOCUMENTS
from corpus_assets.core.counts import Check, Counts
from corpus_assets.core.keys import cache_key
from corpus_assets.core.partitions import Partition
from corpus_assets.engine import Engine
from corpus_assets.sources.documents import Reading, read_documents
from corpus_assets.sources.sampling import draw
from corpus_assets.store.manifest import STILL_THERE, Manifest


class DocumentsStep(PartitionStep):
    def __init__(self, workspace: Workspace, upstream: list[Step]) -> None:
        description = "The source files' records, each with its key, in shards of bounded size."
        names = checks.DECIDED | {
            STILL_THERE: "Warns if a partition or a folder that had documents has no files now.",
            "readable": "Few records and no whole file are unreadable. Warns of scans too.",
            "languages_listed": "Warns if text is dropped that another of `languages` would keep.",
        }
        super().__init__(workspace, "documents", description, DOCUMENTS, names, upstream)
        self._planned: dict[tuple, list[ingest.Task]] = {}

    def made_from(self, partition: Partition, inputs: Inputs) -> dict[str, str]:
        readings = self.workspace.feeding[partition]
        sizes = [[each.source.sample_of(p) for p in each.partitions] for each in readings]
        sampled = any(size is not None for row in sizes for size in row)
        limits = [(reading.source.max_unreadable, reading.source.keep_rate) for reading in readings]
        return {
            "its source files": cache_key([reading.file_identity for reading in readings]),
            "its settings": cache_key(
                ingest.VERSION,
                [reading.identity[1:] for reading in readings],
                sizes,
                sampled and self.workspace.recipe.seed,
                limits,
                [reading.files[0].dataset for reading in readings],
            ),
        }

    def is_native(self, partition: Partition | None) -> bool:
        # Partitions that share a file would each read it, if they ran at once.
        readings = self.workspace.feeding[partition] if partition else []
        return all(each.is_native and len(each.partitions) == 1 for each in readings)

    def size(self, partition: Partition | None, inputs: Inputs) -> int:
        return sum(each.size for each in self.workspace.feeding[partition]) if partition else 0

    def weight(self, partition: Partition | None, inputs: Inputs) -> int:
        return 1 + self.size(partition, inputs)

    def run(self, partition: Partition, inputs: Inputs, runtime: Runtime) -> Manifest:
        by_entry = groupby(
            self.workspace.feeding[partition], lambda reading: reading.files[0].entry
        )
        cutter = Cutter(runtime.engine, self.workspace.feeding[partition])
        tasks = [t for _, each in by_entry for t in self._tasks(list(each), runtime.engine, cutter)]
        self.workspace.remember_sources()
        done, shards, passed_over, expected = [], [], 0, 0
        folders: set[tuple[str, str]] = set()
        for task, receipt in zip(tasks, _receipts(tasks, cutter, runtime), strict=True):
            home = task.reading.partitions.index(partition)
            first = task.reading.files[0]
            named = {"dataset": first.dataset, "corpus": first.corpus, "first_file": first.label}
            shards += [shard.model_copy(update=named) for shard in receipt.shards.get(home, [])]
            folders.update(map(folder_of, task.reading.files) if home in receipt.shards else [])
            expected += receipt.left_for(home)
            passed_over += receipt.passed_over.get(home, 0)
            done.append((task.reading, receipt))
        counts = Counts.total(shard.counts for shard in shards)
        counts.rows_in = expected
        files = sum(len(reading.files) for reading in self.workspace.feeding[partition])
        files_read = sum(len(task.reading.files) for task in tasks)
        return Manifest(
            shards=shards,
            counts=counts,
            checks=[
                checks.SCHEMA_HOLDS,
                checks.adds_up(counts),
                reading_checks.readable(done),
                reading_checks.languages_listed(done),
                reading_checks.keep_rate(counts, self.workspace.feeding[partition]),
            ],
            figures={
                "files_read": files_read,
                "files_passed_over": files - files_read,
                "rows_passed_over": passed_over,
            },
            details=[{"root": root, "folder": folder} for root, folder in sorted(folders)],
        )

    def compared(
        self, partition: Partition | None, manifest: Manifest, previous: Manifest | None
    ) -> list[Check]:
        fed = bool(partition and self.workspace.feeding[partition])
        missing = still_there(previous, fed, *self.workspace.folders)
        return [*super().compared(partition, manifest, previous), missing]

    def _tasks(self, readings: list[Reading], engine: Engine, cutter: Cutter) -> list[ingest.Task]:
        """For one entry. It draws for all the partitions that these files feed, so that the
        first partition's task serves the others too."""
        first, seed = readings[0], self.workspace.recipe.seed
        if (name := (first.files[0].entry, *first.partitions)) not in self._planned:
            ranks = partial(lowest_ranks, self.workspace.store, seed, engine, cutter)
            draws = {
                home: draw(readings, size, seed, partial(ranks, home, size), self._is_broken)
                for home, partition in enumerate(first.partitions)
                if (size := first.source.sample_of(partition)) is not None
            }
            self._planned[name] = []
            for reading in readings:
                sampled = {
                    home: drawn.get(reading.files[0].reached) for home, drawn in draws.items()
                }
                if list(sampled.values()) != [None] * len(first.partitions):
                    self._planned[name].append(
                        ingest.Task(self.workspace.store, reading, seed, sampled)
                    )
        return self._planned[name]

    def _is_broken(self, reading: Reading) -> bool:
        first = next(read_documents(reading, []), None)
        return first is not None and first["reason"][0] == "unreadable_file"


def _receipts(tasks: list[ingest.Task], cutter: Cutter, runtime: Runtime) -> list[ingest.Receipt]:
    """A task with a large file runs in parts, and its receipt is joined from theirs."""
    engine = runtime.engine

    def run(tasks: list[ingest.Task]) -> Iterator[ingest.Receipt]:
        work = partial(ingest.ingest, threads=engine.spare_threads(len(tasks)))
        size = sum(task.reading.size for task in tasks)
        native = all(task.reading.is_native for task in tasks)
        for done, receipt in enumerate(engine.map(work, tasks, size, native), 1):
            runtime.progress(done, len(tasks))
            yield receipt

    large = [index for index, task in enumerate(tasks) if cutter.is_large(task.reading)]
    stored = engine.in_threads(ingest.stored, [tasks[index] for index in large])
    found = {index: each for index, each in zip(large, stored, strict=True) if each}
    to_do = [index for index in range(len(tasks)) if index not in found]
    parts = dict(zip(to_do, cutter.parts([tasks[index].reading for index in to_do]), strict=True))
    receipts = iter(list(run([replace(tasks[n], reading=r) for n in to_do for r in parts[n]])))
    for index, task in ((index, tasks[index]) for index in to_do):
        own = list(islice(receipts, len(parts[index])))
        if len(own) == 1:
            found[index] = own[0]
        elif whole := ingest.joined(list(zip(parts[index], own, strict=True))):
            task.store.write_json(task.name, whole)
            found[index] = whole
    broken = [index for index in to_do if index not in found]
    found.update(zip(broken, run([tasks[index] for index in broken]), strict=True))
    return [found[index] for index in range(len(tasks))]
