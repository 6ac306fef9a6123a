"""A few kept and dropped documents of a partition, for the UI."""

from collections.abc import Callable

import polars as pl

from corpus_assets.store.manifest import Sample, Shard

KEPT, FOR_EACH_REASON, DROPPED = 3, 2, 8
CHARS = 300


def samples(shards: list[Shard], read: Callable[[Shard], pl.DataFrame]) -> list[Sample]:
    """Reads two shards at most. `read` gives `key` and a sample's fields."""
    if not shards:
        return []
    most_varied = max(shards, key=lambda shard: len(shard.counts.reasons))
    with_kept = [shard for shard in [most_varied, *shards] if shard.counts.rows_out]
    chosen = {shard.documents.path: shard for shard in [most_varied, *with_kept[:1]]}
    head = pl.col("text").str.head(CHARS)
    rows = pl.concat(
        read(shard).select("key", "id", head, "reason", "detail") for shard in chosen.values()
    ).sort("key")
    turn = pl.int_range(pl.len()).over("reason")
    dropped = rows.filter(pl.col("reason").is_not_null() & (turn < FOR_EACH_REASON))
    picked = [
        rows.filter(pl.col("reason").is_null())[:KEPT],
        dropped.sort(turn, "reason")[:DROPPED],
    ]
    return [Sample(**row) for row in pl.concat(picked).iter_rows(named=True)]
