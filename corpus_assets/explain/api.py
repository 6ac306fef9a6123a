"""The Python API: a built corpus as polars lazy frames."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import polars as pl
from polars.io.plugins import register_io_source

from corpus_assets.build.history import is_legible, latest_shards
from corpus_assets.build.ledger import LEDGER, ledger_of
from corpus_assets.build.workspace import Workspace
from corpus_assets.core.columns import DOCUMENTS, DUPLICATE_OF, carried, dtypes, stored_name
from corpus_assets.core.errors import CorpusError, suggest
from corpus_assets.recipe.load import load_recipe
from corpus_assets.recipe.mixture import Mixture
from corpus_assets.store.carried import DTYPES, carried_types, outward_names, typed_name, with_typed
from corpus_assets.store.manifest import Shard
from corpus_assets.store.shards import survivors
from corpus_assets.text.hashes import hexadecimal

DOCUMENT_COLUMNS = ("id", "text", "chars", "category", "language", "source_file", "line")


class Corpus:
    """The latest build of a recipe. Its frames read shard by shard, and only the columns in use."""

    def __init__(self, recipe: str | Path) -> None:
        self._workspace = Workspace.of(load_recipe(recipe))
        if isinstance(self._workspace.recipe, Mixture):
            raise CorpusError("Open a component's recipe. A mixture's ledger is in its export.")
        self._shards = latest_shards(self._workspace)

    @property
    def stages(self) -> list[str]:
        return ["documents", *(entry.name for entry in self._workspace.recipe.stages)]

    def ledger(self) -> pl.LazyFrame:
        """A row for every record, as in the export's ledger."""
        return _lazy(
            self._shards, dtypes(LEDGER), lambda shard, _: ledger_of(self._workspace.store, shard)
        )

    def survivors(self, stage: str | None = None) -> pl.LazyFrame:
        """The documents left after a stage (by default the last), with the text as it stood then,
        all that had been measured, and the sources' `columns`."""
        if (stage := stage or self.stages[-1]) not in self.stages:
            raise CorpusError(f"The recipe has no stage `{stage}`. {suggest(stage, self.stages)}")
        entries = self._workspace.recipe.stages[: self.stages.index(stage)]
        names = {entry.name for entry in entries}
        expected = {
            entry.name
            for entry in entries
            if len(entry.by_scope)
            == len(self._workspace.recipe.partitions) * (len(entry.datasets) + 1)
        }
        for shard in self._shards:
            if lacking := expected - {layer.stage for layer in shard.layers if layer.decisions}:
                raise CorpusError(
                    f"The latest build has not been through `{min(lacking)}`. Build again."
                )
        schema = {"key": pl.String} | {name: DOCUMENTS[name].dtype for name in DOCUMENT_COLUMNS}
        for entry in entries:
            # An added column comes below, with the sources' own.
            added = set(map(stored_name, entry.base.adds))
            columns = {n: t for n, t in dtypes(entry.base.all_columns).items() if n not in added}
            schema |= {n: t for n, t in columns.items() if is_legible(t) and n not in DUPLICATE_OF}
        schema["dataset"] = pl.String

        def as_then(shard: Shard) -> Shard:
            layers = [layer for layer in shard.layers if layer.stage in names]
            return shard.model_copy(update={"layers": layers})

        types = carried_types(map(as_then, self._shards))
        outward = outward_names(types, schema)
        schema |= {outward[name]: DTYPES[type] for name, type in types.items()}

        def read(shard: Shard, columns: list[str]) -> pl.DataFrame:
            then = as_then(shard)
            own = {name: type for name, type in types.items() if outward[name] in columns}
            table = survivors(self._workspace.store, then, [*columns, *map(carried, own)])
            table = with_typed(table, then, own)
            return table.with_columns(
                hexadecimal(table["key"]),
                *(table[typed_name(name)].alias(outward[name]) for name in own),
                dataset=pl.lit(shard.dataset, pl.String),
            )

        return _lazy(self._shards, schema, read)


def _lazy(
    shards: list[Shard], schema: dict[str, Any], read: Callable[[Shard, list[str]], pl.DataFrame]
) -> pl.LazyFrame:
    def batches(
        columns: list[str] | None, predicate: pl.Expr | None, rows: int | None, _: int | None
    ) -> Iterator[pl.DataFrame]:
        shown = columns or list(schema)
        needed = [
            *dict.fromkeys([*shown, *([] if predicate is None else predicate.meta.root_names())])
        ]
        for shard in shards:
            if rows == 0:
                return
            table = read(shard, needed)
            table = table.with_columns(
                pl.lit(None, schema[c]).alias(c) for c in needed if c not in table
            )
            if rows is not None:
                table, rows = table.head(rows), max(0, rows - len(table))
            yield (table if predicate is None else table.filter(predicate)).select(shown)

    return register_io_source(batches, schema=pl.Schema(schema))
