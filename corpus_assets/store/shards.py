"""Reads a shard as a stage sees it: the documents still kept, with their latest columns."""

from collections.abc import Iterator

import polars as pl

from corpus_assets.core.columns import carried
from corpus_assets.store.files import Store
from corpus_assets.store.manifest import File, Layer, Shard

DERIVED = ("edited", "original", "audit")


def survivors(store: Store, shard: Shard, columns: list[str]) -> pl.DataFrame:
    """The documents still kept, in source order, with `key` and the named columns. A column that no
    table has is left out.

    Three derived columns can be named too. `edited` says whether any stage changed the text,
    `original` is the text before any change, and `audit` has the entries of every stage.

    `carried(NAME)` also finds a column that a stage has added, and `carried("STAGE.COLUMN")` any
    measurement. Both come as text, as a source's own columns do.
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
    settled = set(DERIVED)

    def fill(older: pl.Series) -> None:
        newer = found.get(older.name, older)
        found[older.name] = newer if newer is older else newer.fill_null(older)

    # Newest first, so that an older column is read only if some document still lacks a value.
    for file, has, offered in _tables(shard):
        lacking = [name for name in columns if name not in found or found[name].has_nulls()]
        lacking = [name for name in lacking if name not in settled]
        if names := [name for name in lacking if not has or name in has]:
            for older in read(file, names):
                fill(older)
        for name in filter(offered.__contains__, lacking):
            fill(read(file, [offered[name]]).to_series().cast(pl.String).alias(name))
            settled.add(name)  # a null here is the stage's answer, and no gap to fill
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
    """The latest texts of a few documents. Only the pages that hold them are decoded."""
    found = keys.to_frame().with_columns(text=pl.lit(None, pl.String))
    edits = [layer.measurements for layer in shard.layers if "text" in layer.columns]
    for file in [shard.texts, *edits]:
        table = store.read_cells(file, "text", keys.to_list())
        found = found.update(table, on="key", maintain_order="left")
    return found["text"]


def _tables(shard: Shard) -> Iterator[tuple[File, list[str] | None, dict[str, str]]]:
    """The shard's tables, newest first. Each comes with its columns, or None if they are not known,
    and with the columns that it offers under a carried name."""
    for layer in reversed(shard.layers):
        if layer.decisions and layer.decided:
            yield layer.decisions, layer.decided, _qualified(layer, layer.decided)
        added = {carried(n): f"{n}_" if f"{n}_" in layer.columns else n for n in layer.adds}
        yield layer.measurements, layer.columns, _qualified(layer, layer.columns) | added
    yield shard.texts, ["text"], {}
    yield shard.documents, None, {}


def _qualified(layer: Layer, columns: list[str]) -> dict[str, str]:
    return {carried(f"{layer.stage}.{name}"): name for name in columns}
