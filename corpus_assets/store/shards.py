"""Reads a shard as a stage sees it: the documents still kept, with their latest columns."""

from collections.abc import Iterator

import polars as pl

from corpus_assets.store.files import Store
from corpus_assets.store.manifest import File, Shard

DERIVED = ("edited", "original", "audit")


def survivors(store: Store, shard: Shard, columns: list[str]) -> pl.DataFrame:
    """The documents still kept, in source order, with `key` and the named columns. A column that no
    table has is left out.

    Three derived columns can be named too. `edited` says whether any stage changed the text,
    `original` is the text before any change, and `audit` has the entries of every stage.
    """
    decided = [layer.decisions for layer in shard.layers if layer.decisions]
    # A stage decides only on what earlier ones kept, so the last decisions name the survivors.
    fates = store.read_table([shard.documents, *decided][-1], ["key", "reason"])
    keys = fates.filter(pl.col("reason").is_null()).select("key")

    def read(file: File, names: list[str]) -> pl.DataFrame:
        table = store.read_table(file, ["key", *names])
        if not table["key"].equals(keys["key"]):
            table = keys.join(table, on="key", how="left", maintain_order="left")
        return table.drop("key")

    found: dict[str, pl.Series] = {"key": keys["key"]}
    # Newest first, so that an older column is read only if some document still lacks a value.
    for file, has in _tables(shard):
        lacking = [name for name in columns if name not in found or found[name].has_nulls()]
        if names := [name for name in lacking if name not in DERIVED and (not has or name in has)]:
            for older in read(file, names):
                newer = found.get(older.name, older)
                found[older.name] = newer if newer is older else newer.fill_null(older)
    if "edited" in columns:
        found["edited"] = pl.repeat(False, len(keys), eager=True)
        for file in (layer.measurements for layer in shard.layers if "text" in layer.columns):
            found["edited"] |= read(file, ["chars"])["chars"].is_not_null()
    if "original" in columns:
        found["original"] = read(shard.texts, ["text"])["text"]
    audited = [layer.measurements for layer in shard.layers if "audit" in layer.columns]
    if "audit" in columns and audited:
        audits = [read(file, ["audit"])["audit"] for file in audited]
        found["audit"] = audits[0].list.concat(audits[1:]) if audits[1:] else audits[0]
    return pl.DataFrame({name: found[name] for name in ["key", *columns] if name in found})


def texts_at(store: Store, shard: Shard, keys: pl.Series) -> pl.Series:
    """The latest texts of a few documents. Each table is decoded only up to the last of them."""
    found = keys.to_frame().with_columns(text=pl.lit(None, pl.String))
    edits = [layer.measurements for layer in shard.layers if "text" in layer.columns]
    for file in [shard.texts, *edits]:
        last = store.read_table(file, ["key"])["key"].is_in(keys.implode()).arg_true().last()
        if isinstance(last, int):
            table = store.read_table(file, ["key", "text"], rows=last + 1)
            found = found.update(table, on="key", maintain_order="left")
    return found["text"]


def _tables(shard: Shard) -> Iterator[tuple[File, list[str] | None]]:
    """The shard's tables, newest first, each with its columns, or None if they are not known."""
    for layer in reversed(shard.layers):
        if layer.decisions and layer.decided:
            yield layer.decisions, layer.decided
        yield layer.measurements, layer.columns
    yield shard.texts, ["text"]
    yield shard.documents, None
