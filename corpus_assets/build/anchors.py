"""A document's anchor decides its side of a split. It stays the same when the document moves.

It is a hash of the document's id. Where that is missing, or stands for several texts in one data
set, it is a hash of the text as it was read. The data set's name is not in it, since renaming a
folder changes that.
"""

import polars as pl

from corpus_assets.store.files import Store
from corpus_assets.store.manifest import Shard
from corpus_assets.text.hashes import hash_of, hashes_of, hexadecimal

NAMES = {"key": pl.UInt64, "dataset": pl.UInt32} | dict.fromkeys(
    ["text_hash", "id", "short_id"], pl.UInt64
)


def anchors(store: Store, shards: list[Shard]) -> pl.DataFrame:
    """`key` and `anchor`, for every document that was read. Those that a stage has dropped count
    too, so that moving a bound changes no anchor."""
    datasets = {name: n for n, name in enumerate(dict.fromkeys(each.dataset for each in shards))}
    tables = [pl.DataFrame(schema=NAMES)]
    tables += [_names(store, shard, datasets[shard.dataset]) for shard in shards]

    def if_unique(name: str) -> pl.Expr:
        text = pl.col("text_hash")
        return pl.when(text.min().over("dataset", name) == text.max().over("dataset", name)).then(
            name
        )

    anchor = pl.coalesce(if_unique("short_id"), if_unique("id"), "text_hash")
    return pl.concat(tables).select("key", anchor=anchor)


def _names(store: Store, shard: Shard, dataset: int) -> pl.DataFrame:
    table = store.read_table(shard.documents, ["key", "id", "source_file", "text_hash", "reason"])
    table = table.filter(pl.col("reason").is_null())
    id, given = pl.col("id"), table["id"] != hexadecimal(table["key"])
    # A whole file's id is its path. Its name alone outlasts the renaming of a folder.
    is_path = ("/" + pl.col("source_file")).str.ends_with("/" + id)
    if shard.corpus:
        # An export gives these two kinds of id to documents that had none, and both tell a place.
        given = ~table["id"].str.contains("^[0-9a-f]{16}$")
        is_path = id.str.contains(r"\.\w+$")
    short = table.select(pl.when(is_path).then(id.str.extract("([^/]*)$")).otherwise(id))
    # What another corpus held out has not been read. With its hashes, none would be held out here.
    salt = pl.lit(hash_of(shard.corpus) if shard.corpus else 0, pl.UInt64)
    return table.select(
        "key",
        dataset=pl.lit(dataset, pl.UInt32),
        text_hash=pl.col("text_hash") ^ salt,
        id=pl.when(given).then(pl.lit(hashes_of(table["id"])) ^ salt),
        short_id=pl.when(given).then(pl.lit(hashes_of(short.to_series())) ^ salt),
    )
