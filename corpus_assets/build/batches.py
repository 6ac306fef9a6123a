"""Divides a fit's shards among tasks, and finds each shard's part of the result again."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import polars as pl

from corpus_assets.build.sorting import grouped
from corpus_assets.core.columns import Columns
from corpus_assets.core.partitions import Scope
from corpus_assets.engine.threads import while_open
from corpus_assets.store.files import Store
from corpus_assets.store.manifest import File, Manifest, Shard
from corpus_assets.store.shards import survivors
from corpus_assets.store.validation import validated

BATCH_ROWS = 2**17
# A shard counts as at least this many documents, since each costs a few requests.
SHARD_ROWS = 2**11


@dataclass(frozen=True)
class Part:
    file: File
    rows: int


@dataclass(frozen=True)
class ShardBatch:
    """Implements `Batch`."""

    store: Store
    shards: list[tuple[Scope, Shard]]
    fit_columns: Columns

    @property
    def rows(self) -> int:
        return sum(shard.counts.rows_out for _, shard in self.shards)

    @property
    def chars(self) -> int:
        return sum(shard.counts.chars_out for _, shard in self.shards)

    @property
    def scopes(self) -> list[Scope]:
        return list(dict.fromkeys(scope for scope, _ in self.shards))

    def scan(self, columns: list[str]) -> Iterator[tuple[Scope, pl.DataFrame]]:
        for scope, shard in while_open(self.shards):
            yield scope, survivors(self.store, shard, columns)

    def keep(self, table: pl.DataFrame) -> Part:
        return Part(self.store.write_table(validated(table, self.fit_columns)), len(table))

    @property
    def listed(self) -> dict[str, list[str]]:
        """Its entry in the `details` of the fit's manifest."""
        return {"shards": [shard.documents.checksum for _, shard in self.shards]}


def batches_of(
    store: Store, shards: list[tuple[Scope, Shard]], fit_columns: Columns
) -> list[ShardBatch]:
    filled = [each for each in shards if each[1].counts.rows_out]
    runs = grouped(filled, (max(s.counts.rows_out, SHARD_ROWS) for _, s in filled), BATCH_ROWS)
    return [ShardBatch(store, run, fit_columns) for run in runs]


def fitted_files(fit: Manifest, shards: list[Shard]) -> list[File]:
    """The table that each shard is decided by. A fit that is not in parts has one for all."""
    listed = zip(fit.files, fit.details, strict=False)
    own = {checksum: file for file, entry in listed for checksum in entry["shards"]}
    return [own.get(shard.documents.checksum, fit.files[0]) for shard in shards]


def read_fitted(store: Store, file: File) -> pl.DataFrame:
    return _read(store, file.model_dump_json())


@lru_cache(maxsize=1)  # a worker's next shard mostly needs the same table
def _read(store: Store, file: str) -> pl.DataFrame:
    return store.read_table(File.model_validate_json(file))
