"""Turns a shard's kept documents into an export's rows, each with its place in the export."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from corpus_assets.build.sorting import Dealt, slice_of
from corpus_assets.core.categories import Category
from corpus_assets.core.columns import carried, dtypes
from corpus_assets.core.context import Context
from corpus_assets.core.export import Export
from corpus_assets.store.carried import with_typed
from corpus_assets.store.files import Store
from corpus_assets.store.manifest import Shard
from corpus_assets.store.shards import survivors
from corpus_assets.store.validation import validated
from corpus_assets.text.hashes import ranks
from corpus_assets.text.masking import masked_quotes
from corpus_assets.text.source_order import SourceOrder


def documents_for(
    store: Store, categories: Mapping[str, Category], shard: Shard, export: Export
) -> pl.DataFrame:
    """A shard's kept documents, with the columns that the export is promised."""
    reads = export.reads
    names = ["chars", "category", *reads, *map(carried, export.carried)]
    table = with_typed(survivors(store, shard, names), shard, export.carried)
    table = table.with_columns(
        dataset=pl.lit(shard.dataset), category_name=pl.lit(categories[table["category"][0]].name)
    )
    if store.masks and "verdict_reason" in table:
        table = table.with_columns(masked_quotes(table["verdict_reason"]))
    return table.with_columns(pl.lit(None, reads[c]).alias(c) for c in reads if c not in table)


@dataclass(frozen=True)
class ExportRows:
    """The slices of the training rows come first, and then as many for the validation rows."""

    store: Store
    categories: Mapping[str, Category]
    export: Export
    context: Context
    edges: np.ndarray
    order: SourceOrder | None  # None if the export is shuffled

    def __call__(self, shard: Shard) -> Dealt:
        export, counted = self.export, Counter[str]()
        table = documents_for(self.store, self.categories, shard, export)
        table = table.with_columns(rank=self._ranks(table, shard))
        held_out = self._held_out(shard, len(table))
        sides = {True: table.filter(held_out)}
        if export.only_validation:
            counted["train"] = int((~held_out).sum())
        else:
            sides[False] = table.filter(~held_out)
        made = [pl.DataFrame(schema=dtypes(export.all_columns) | {"rank": pl.UInt64})]
        slices = [np.zeros(0, np.int64)]
        for validation, documents in (each for each in sides.items() if len(each[1])):
            pieces = export.pieces(documents, self.context)
            rows = validated(export.rows(pieces), export.all_columns)
            made.append(rows.with_columns(pieces["rank"]))
            slices.append(slice_of(pieces["rank"], self.edges) + validation * (len(self.edges) + 1))
            counted["chars"] += int(documents["chars"].sum())
        return pl.concat(made[1:] or made), np.concatenate(slices), counted

    def _ranks(self, table: pl.DataFrame, shard: Shard) -> pl.Series:
        if self.order is None:
            return ranks(table["key"], self.context.seed, "shuffle")
        places = survivors(self.store, shard, ["source_file", "position"])
        return pl.Series(self.order.ranks(places), dtype=pl.UInt64)

    def _held_out(self, shard: Shard, rows: int) -> pl.Series:
        if not any("split" in (*layer.columns, *layer.decided) for layer in shard.layers):
            return pl.repeat(False, rows, eager=True)
        return survivors(self.store, shard, ["split"])["split"].eq_missing("validation")
