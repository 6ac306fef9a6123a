"""Puts rows in source order, whichever files shared a shard."""

from collections.abc import Iterable, Iterator

import polars as pl

from corpus_assets.store.manifest import Shard


def in_source_order(
    shards: list[Shard], tables: Iterable[pl.DataFrame], places: dict[str, int]
) -> Iterator[pl.DataFrame]:
    """Takes one partition's shards and a table for each, and `places`: the number of each source
    file. A file that was added later has a shard of its own, though it may sort among others."""
    waiting: pl.DataFrame | None = None
    starts = [places[shard.first_file or ""] for shard in shards]
    for next_start, table in zip([*starts[1:], len(places)], tables, strict=False):
        mine = {name: places[name] for name in table["source_file"].unique()}
        place = pl.col("source_file").replace_strict(mine).cast(pl.Int64)
        table = table.with_columns(_place=place)
        if waiting is not None and len(waiting):
            table = pl.concat([waiting, table]).sort("_place", maintain_order=True)
        ready = int(table["_place"].search_sorted(next_start, "right"))
        yield table[:ready].drop("_place")
        waiting = table[ready:]
