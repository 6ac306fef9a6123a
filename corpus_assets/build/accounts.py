"""The steps that account for the documents: the ledger and the audit."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice

import polars as pl

from corpus_assets.build import checks
from corpus_assets.build.audit import AUDIT_ROWS, audit_of
from corpus_assets.build.ledger import LEDGER, ledger_of
from corpus_assets.build.ordering import in_source_order
from corpus_assets.build.runtime import Runtime
from corpus_assets.build.step import CorpusStep, Inputs, Step
from corpus_assets.build.workspace import Workspace
from corpus_assets.core.columns import dtypes
from corpus_assets.core.counts import Check, Counts
from corpus_assets.core.keys import cache_key
from corpus_assets.core.partitions import Partition
from corpus_assets.exports.files import write_parquet
from corpus_assets.store.files import Store
from corpus_assets.store.manifest import Manifest, Shard
from corpus_assets.store.publishing import store_folder

FILE_BYTES = 256 * 2**20


class _AccountStep(CorpusStep):
    def is_native(self, partition: Partition | None) -> bool:
        return True

    def made_from(self, inputs: Inputs) -> dict[str, str]:
        return {
            "its columns": cache_key(list(self.columns)),
            "the order of the sources": cache_key(list(self.workspace.datasets)),
        }

    def _written(
        self, table_of: Callable[[Store, Shard], pl.DataFrame], inputs: Inputs, runtime: Runtime
    ) -> Manifest:
        store, shards, counts = self.workspace.store, self.upstream[-1].shards(inputs), Counts()

        def frames() -> Iterator[pl.DataFrame]:
            last, done = self.upstream[-1], 0
            tables = runtime.engine.in_threads(partial(table_of, store), shards)
            for mine in (inputs[last.name, partition].shards for partition in last.partitions):
                for frame in in_source_order(
                    mine, islice(tables, len(mine)), self.workspace.places
                ):
                    runtime.progress(done := done + 1, len(shards))
                    yield frame
                    counts.rows_out += len(frame)

        name, types = self.name, dtypes(self.columns)
        files = store_folder(
            store, name, lambda to: write_parquet(frames(), types, to, name, FILE_BYTES)
        )
        return Manifest(files=files, counts=counts, checks=[checks.SCHEMA_HOLDS])


class LedgerStep(_AccountStep):
    def __init__(self, workspace: Workspace, first: Step, last: Step) -> None:
        description = "What became of every record: kept, or the stage and reason that dropped it."
        names = checks.SCHEMA | {"complete": "There is one row for every record read."}
        super().__init__(
            workspace, "ledger", description, LEDGER, names, [*dict.fromkeys([first, last])]
        )

    def run(self, inputs: Inputs, runtime: Runtime) -> Manifest:
        marked: list[int] = []

        def table_of(store: Store, shard: Shard) -> pl.DataFrame:
            marked.append(int((table := ledger_of(store, shard))["kept"].sum()))
            return table

        manifest = self._written(table_of, inputs, runtime)
        rows, records = manifest.counts.rows_out, self.upstream[0].total(inputs).rows_in
        kept = self.upstream[-1].total(inputs).rows_out
        found = sum(marked)
        message = f"{rows:,} rows for {records:,} records; {found:,} of {kept:,} marked as kept."
        passed = (rows, found) == (records, kept)
        manifest.checks.append(
            Check(name="complete", passed=passed, blocking=True, message=message)
        )
        manifest.counts.rows_in = records
        return manifest


class AuditStep(_AccountStep):
    def __init__(self, workspace: Workspace, last: Step) -> None:
        description = "Every removed line and every term found, with its document and context."
        super().__init__(workspace, "audit", description, AUDIT_ROWS, checks.SCHEMA, [last])

    def run(self, inputs: Inputs, runtime: Runtime) -> Manifest:
        return self._written(audit_of, inputs, runtime)
