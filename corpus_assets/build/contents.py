"""What an export holds: a row for each document, with hashes in place of its text."""

import polars as pl

from corpus_assets.store.files import Store
from corpus_assets.store.manifest import Manifest, Shard
from corpus_assets.store.shards import survivors
from corpus_assets.text.hashes import hashes_of

CONTENTS = {
    "key": pl.UInt64,
    **dict.fromkeys(["id", "dataset", "category", "language"], pl.String),
    "chars": pl.Int64,
    "text_hash": pl.UInt64,  # of the text as it was read
    "exported_hash": pl.UInt64,
    "validation": pl.Boolean,
}


def hashes_as_read(store: Store, shard: Shard) -> pl.DataFrame:
    """`key` and `text_hash`, for every record of the shard."""
    if "text_hash" in (table := store.read_table(shard.documents, ["key", "text_hash"])):
        return table
    table = store.read_table(shard.texts)  # release 0.1.0 stored no hashes
    return table.select("key", text_hash=hashes_of(table["text"]))


def contents_of(store: Store, shard: Shard) -> pl.DataFrame:
    edits = any("text" in layer.columns for layer in shard.layers)
    names = ["id", "category", "language", "chars", "split", *["text"] * edits]
    table = survivors(store, shard, names)
    table = table.join(hashes_as_read(store, shard), on="key", maintain_order="left")
    return table.with_columns(
        dataset=pl.lit(shard.dataset, pl.String),
        exported_hash=hashes_of(table["text"]) if edits else "text_hash",
        validation=pl.col("split").eq_missing("validation") if "split" in table else False,
    ).select(*CONTENTS)


def exported_contents(store: Store, export: Manifest) -> pl.DataFrame:
    """From the manifest of the `export` step. A mixture's has the table ready."""
    tables = [*map(store.read_table, export.spare), *(contents_of(store, s) for s in export.shards)]
    return pl.concat([pl.DataFrame(schema=CONTENTS), *tables])
