"""The audit: every line that a stage removed and every term that it found."""

import polars as pl

from corpus_assets.build.ledger import LEDGER
from corpus_assets.core.columns import COUNT, Column, dtypes
from corpus_assets.store.files import Store
from corpus_assets.store.manifest import Shard
from corpus_assets.store.validation import validated
from corpus_assets.text.hashes import hexadecimal
from corpus_assets.text.masking import masked_contexts, masked_quotes

AUDIT_ROWS = {
    "key": Column(pl.String, "The document's key, as in the ledger"),
    **{name: LEDGER[name] for name in ("id", "source_file")},
    "stage": Column(pl.String, "The stage that removed or found it"),
    "kind": Column(pl.String, "What the stage took it for"),
    "line": Column(pl.Int64, "Its line in the stage's input; 0 if all over it", between=COUNT),
    "text": Column(pl.String, "The line or the term"),
    "context": Column(pl.String, "What stood around it"),
}


def audit_of(store: Store, shard: Shard) -> pl.DataFrame:
    documents = store.read_table(shard.documents, ["key", "id", "source_file"]).with_row_index()
    parts = [pl.DataFrame(schema={"index": documents["index"].dtype} | dtypes(AUDIT_ROWS))]
    for layer in shard.layers:
        if "audit" in layer.columns and layer.decisions:
            seen = store.read_table(layer.decisions, ["key"])
            entries = store.read_table(layer.measurements, ["key", "audit"])
            table = seen.join(entries, on="key", maintain_order="left").filter(
                pl.col("audit").list.len() > 0
            )
            table = table.join(documents, on="key", maintain_order="left")
            table = table.with_columns(hexadecimal(table["key"]), stage=pl.lit(layer.stage))
            parts.append(table.explode("audit").unnest("audit").select("index", *AUDIT_ROWS))
    table = pl.concat(parts).sort("index", maintain_order=True).drop("index")
    if store.masks:
        table = table.with_columns(masked_quotes(table["text"]), masked_contexts(table["context"]))
    return validated(table, AUDIT_ROWS)
