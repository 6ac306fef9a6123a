"""Reads a shard as a stage sees it: the documents still kept, with their latest columns."""

import polars as pl

from corpus_assets.store.files import Store
from corpus_assets.store.manifest import Shard


def survivors(store: Store, shard: Shard, columns: list[str]) -> pl.DataFrame:
    """`key` and the named columns, in source order. A column that no table has is left out.

    `edited` may be named too: whether a stage has changed the document's text. So may `original`,
    the text before any did. `audit` has the entries of every stage.
    """
    if "edited" in columns or "original" in columns:
        columns = [*columns, "text"]
    table = store.read_table(shard.documents, ["key", "reason", *columns])
    table = table.filter(pl.col("reason").is_null()).drop("reason").with_columns(edited=False)
    if "original" in columns:
        table = table.with_columns(original="text")
    decided = [layer.decisions for layer in shard.layers if layer.decisions]
    if decided:
        # A stage decides only on what the earlier ones kept, so the last one says it all.
        kept = store.read_table(decided[-1], ["key", "reason"]).filter(pl.col("reason").is_null())
        table = table.join(kept, on="key", how="semi", maintain_order="left")
    for layer in shard.layers:
        if names := [name for name in layer.columns if name in columns]:
            table = _overlaid(table, store.read_table(layer.measurements, ["key", *names]))
        if layer.decisions and (names := [name for name in layer.decided if name in columns]):
            table = _overlaid(table, store.read_table(layer.decisions, ["key", *names]))
    return table.select([name for name in dict.fromkeys(["key", *columns]) if name in table])


def _overlaid(table: pl.DataFrame, newer: pl.DataFrame) -> pl.DataFrame:
    newer = table.select("key").join(newer, on="key", how="left", maintain_order="left").drop("key")
    if "audit" in newer and "audit" in table:
        newer = newer.with_columns(table["audit"].list.concat(newer["audit"]))
    if "text" in newer:
        table = table.with_columns(edited=table["edited"] | newer["text"].is_not_null())
    return table.with_columns(
        column.zip_with(column.is_not_null(), table[column.name])
        if column.name in table
        else column
        for column in newer
    )
