"""A few kept and dropped documents of a partition, for the UI."""

import polars as pl

from corpus_assets.store.files import Store
from corpus_assets.store.manifest import Sample, Shard
from corpus_assets.store.shards import texts_at
from corpus_assets.text.masking import masked_openings, masked_quotes

KEPT, FOR_EACH_REASON, DROPPED = 3, 2, 8
CHARS = 300


def samples(store: Store, shards: list[Shard], step: str) -> list[Sample]:
    """Samples what the step kept and dropped, reading the start of two shards at most. A step that
    made no decisions has no samples."""
    if not (shards := [shard for shard in shards if _last_decided_by(shard) == step]):
        return []
    most_varied = max(shards, key=lambda shard: len(shard.counts.reasons))
    with_kept = next((s for s in [most_varied, *shards] if s.counts.rows_out), most_varied)
    turn = pl.int_range(pl.len()).over("reason")
    picked = [(with_kept, _fates(store, with_kept).filter(pl.col("reason").is_null())[:KEPT])]
    if most_varied.counts.reasons:
        dropped = _fates(store, most_varied).drop_nulls("reason").filter(turn < FOR_EACH_REASON)
        picked.append((most_varied, dropped.sort(turn, "reason")[:DROPPED]))
    rows = pl.concat(
        part.with_columns(texts_at(store, shard, part["key"]).str.head(10 * CHARS))
        for shard, part in picked
    )
    if store.masks:
        rows = rows.with_columns(
            masked_openings(rows["id"], CHARS),
            masked_openings(rows["text"], CHARS),
            masked_quotes(rows["detail"]),
        )
    rows = rows.with_columns(pl.col("text").str.head(CHARS))
    return [Sample(**row) for row in rows.iter_rows(named=True)]


def _last_decided_by(shard: Shard) -> str | None:
    if not shard.layers:
        return "documents"
    return shard.layers[-1].stage if shard.layers[-1].decisions else None


def _fates(store: Store, shard: Shard) -> pl.DataFrame:
    decided = shard.layers[-1].files[-1] if shard.layers else shard.documents
    fates = store.read_table(decided, ["key", "reason", "detail"])
    ids = store.read_table(shard.documents, ["key", "id"])
    return fates.join(ids, on="key", maintain_order="left")
