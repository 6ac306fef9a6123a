"""A few kept and dropped documents of a partition, for the UI."""

from collections.abc import Callable

import polars as pl

from corpus_assets.store.files import Store
from corpus_assets.store.manifest import Sample, Shard
from corpus_assets.text.masking import masked_openings, masked_quotes

KEPT, FOR_EACH_REASON, DROPPED = 3, 2, 8
CHARS = 300


def samples(
    store: Store, shards: list[Shard], read: Callable[[Shard], pl.DataFrame]
) -> list[Sample]:
    """Reads two shards at most. `read` gives `key` and a sample's fields."""
    if not shards or store.trial:
        return []
    most_varied = max(shards, key=lambda shard: len(shard.counts.reasons))
    with_kept = [shard for shard in [most_varied, *shards] if shard.counts.rows_out]
    chosen = {shard.documents.path: shard for shard in [most_varied, *with_kept[:1]]}
    head = pl.col("text").str.head(10 * CHARS)
    rows = pl.concat(
        read(shard).select("key", "id", head, "reason", "detail") for shard in chosen.values()
    ).sort("key")
    turn = pl.int_range(pl.len()).over("reason")
    dropped = rows.filter(pl.col("reason").is_not_null() & (turn < FOR_EACH_REASON))
    picked = [
        rows.filter(pl.col("reason").is_null())[:KEPT],
        dropped.sort(turn, "reason")[:DROPPED],
    ]
    rows = pl.concat(picked)
    if store.masks:
        rows = rows.with_columns(
            masked_openings(rows["text"], CHARS), masked_quotes(rows["detail"])
        )
    rows = rows.with_columns(pl.col("text").str.head(CHARS))
    return [Sample(**row) for row in rows.iter_rows(named=True)]
