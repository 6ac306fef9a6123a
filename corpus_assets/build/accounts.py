"""The steps that account for the documents: the ledger and the audit."""

from collections import Counter
from collections.abc import Callable
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from corpus_assets.build import checks, sorting
from corpus_assets.build.audit import AUDIT_ROWS, audit_of
from corpus_assets.build.ledger import LEDGER, ledger_of
from corpus_assets.build.numbered import write_numbered
from corpus_assets.build.runtime import Runtime
from corpus_assets.build.step import CorpusStep, Inputs, Step
from corpus_assets.build.workspace import Workspace
from corpus_assets.core.columns import dtypes
from corpus_assets.core.counts import Check, Counts
from corpus_assets.core.export import Rows
from corpus_assets.core.keys import cache_key
from corpus_assets.core.partitions import Partition
from corpus_assets.exports.files import write_parquet
from corpus_assets.store.exchange import exchanging
from corpus_assets.store.files import Store
from corpus_assets.store.manifest import Manifest, Shard
from corpus_assets.text.hashes import hexadecimal
from corpus_assets.text.source_order import SourceOrder

FILE_BYTES = 256 * 2**20
TableOf = Callable[[Store, Shard], pl.DataFrame]


class _AccountStep(CorpusStep):
    def is_native(self, partition: Partition | None) -> bool:
        return True

    def made_from(self, inputs: Inputs) -> dict[str, str]:
        return {
            "its columns": cache_key(list(self.columns)),
            "the order of the sources": cache_key(list(self.workspace.datasets)),
        }

    def _written(
        self, table_of: TableOf, bytes_a_char: int, inputs: Inputs, runtime: Runtime
    ) -> tuple[Manifest, Counter[str]]:
        """Partition by partition, in source order. Also returns what `_dealt` counted."""
        store, order, last = self.workspace.store, self.workspace.source_order, self.upstream[-1]
        groups = [mine for each in last.partitions if (mine := inputs[last.name, each].shards)]
        shards = last.shards(inputs)
        edges = sorting.source_edges(store, order, groups, bytes_a_char, runtime.spreading(shards))
        firsts = [0, *accumulate(len(each) + 1 for each in edges)]
        items = [(shard, edges[n], firsts[n]) for n, mine in enumerate(groups) for shard in mine]
        write = partial(_write, dtypes(self.columns), self.name, FILE_BYTES)
        with exchanging(store, runtime.engine.is_remote) as exchange:
            slices, counted = sorting.dealt(
                exchange,
                runtime.spreading(shards, (0, 0.5)),
                partial(_dealt, store, order, table_of),
                items,
                [sorting.most_bytes(shard, bytes_a_char) for shard in shards],
                max(1, firsts[-1]),
            )
            spread = runtime.spreading(shards, (0.5, 1))
            made = write_numbered(store, self.name, slices, FILE_BYTES, write, spread)
        counts = Counts(rows_out=made.rows)
        return Manifest(files=made.files, counts=counts, checks=[checks.SCHEMA_HOLDS]), counted


def _dealt(
    store: Store, order: SourceOrder, table_of: TableOf, item: tuple[Shard, np.ndarray, int]
) -> sorting.Dealt:
    shard, edges, first = item
    table = table_of(store, shard)
    places = store.read_table(shard.documents, ["key", "source_file", "position"])
    ranks = pl.Series("rank", order.ranks(places), pl.UInt64)
    ranked = hexadecimal(places["key"]).to_frame().with_columns(ranks)
    if table["key"].equals(ranked["key"]):
        table = table.with_columns(ranks)
    else:
        table = table.join(ranked, on="key", maintain_order="left")
    counted = Counter(kept=int(table["kept"].sum()) if "kept" in table else 0)
    return table, first + sorting.slice_of(table["rank"], edges), counted


def _write(
    types: dict[str, Any], stem: str, file_bytes: int, rows: Rows, folder: Path, before: int
) -> None:
    write_parquet(rows, types, folder, stem, file_bytes, before)


class LedgerStep(_AccountStep):
    def __init__(self, workspace: Workspace, first: Step, last: Step) -> None:
        description = "What became of every record: kept, or the stage and reason that dropped it."
        names = checks.SCHEMA | {"complete": "There is one row for every record read."}
        super().__init__(
            workspace, "ledger", description, LEDGER, names, [*dict.fromkeys([first, last])]
        )

    def run(self, inputs: Inputs, runtime: Runtime) -> Manifest:
        manifest, counted = self._written(ledger_of, 0, inputs, runtime)
        rows, records = manifest.counts.rows_out, self.upstream[0].total(inputs).rows_in
        kept = self.upstream[-1].total(inputs).rows_out
        found = counted["kept"]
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
        return self._written(audit_of, 1, inputs, runtime)[0]
