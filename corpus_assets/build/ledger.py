"""The ledger: what became of each record, joined from the stages' decisions."""

import polars as pl

from corpus_assets.core.columns import DECISIONS, DOCUMENTS, DUPLICATE_OF, Column, dtypes
from corpus_assets.store.files import Store
from corpus_assets.store.manifest import Shard
from corpus_assets.store.validation import validated
from corpus_assets.text.hashes import hexadecimal
from corpus_assets.text.masking import masked_quotes

LEDGER = {
    "key": Column(pl.String, DOCUMENTS["key"].description, unique=True),
    **{name: DOCUMENTS[name] for name in ("id", "category", "language", "source_file", "line")},
    "kept": Column(pl.Boolean, "Whether the document is in the exports"),
    "stage": Column(pl.String, "The stage that dropped it", nullable=True),
    **DECISIONS,
    "duplicate_of": DUPLICATE_OF["duplicate_of"],
    "duplicate_of_key": Column(pl.String, "The key of the copy that survives", nullable=True),
    "split": Column(pl.String, "Null without a `split` stage", nullable=True),
    "pages": DOCUMENTS["pages"],
    "judge": Column(pl.String, "The last judge that saw the document", nullable=True),
}


def ledger_of(store: Store, shard: Shard) -> pl.DataFrame:
    dropped = pl.col("reason").is_not_null()
    table = store.read_table(shard.documents, list(LEDGER))
    table = table.with_columns(stage=pl.when(dropped).then(pl.lit("documents")))
    absent = dtypes({**LEDGER, **DUPLICATE_OF})
    table = table.with_columns(pl.lit(None, absent[c]).alias(c) for c in absent if c not in table)
    for layer in shard.layers:
        if not layer.decisions:
            continue
        decided = store.read_table(layer.decisions)
        decided = decided.with_columns(stage=pl.when(dropped).then(pl.lit(layer.stage)))
        if noted := [name for name in layer.columns if name in LEDGER]:
            # Join onto the decisions, since the measurements may also cover documents that reached
            # this stage only in an earlier build.
            measured = store.read_table(layer.measurements, ["key", *noted])
            decided = decided.join(measured, on="key", how="left")
        table = table.update(
            decided.select(c for c in decided if c.name in LEDGER), on="key", maintain_order="left"
        )
    survivor = table["duplicate_of_key"]
    table = table.with_columns(
        key=hexadecimal(table["key"]),
        kept=~dropped,
        duplicate_of_key=pl.when(survivor.is_not_null()).then(hexadecimal(survivor.fill_null(0))),
    )
    if store.masks:
        table = table.with_columns(masked_quotes(table["detail"]))
    return validated(table, LEDGER)
