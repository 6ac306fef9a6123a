"""One document's way through the stages: what each measured, decided and edited."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import polars as pl

from corpus_assets.build.history import StageView, stage_views
from corpus_assets.build.marks import Revision, Revisions
from corpus_assets.core.columns import DECISIONS, DUPLICATE_OF, carried
from corpus_assets.store.files import Store
from corpus_assets.store.manifest import Bound, File, Shard
from corpus_assets.store.shards import survivors
from corpus_assets.text.masking import masked_name, masked_names, masked_quotes, masked_values

NOT_MEASUREMENTS = ("key", "chars_after", "own_reason", "own_detail", *DECISIONS, *DUPLICATE_OF)
PLACE = ["id", "chars", "category", "language", "source_file", "line", "pages"]


def dataset_of(store: Store, shard: Shard) -> str | None:
    """Its name as it is shown. By default that is the source's path, which may be personal."""
    return _masked_dataset(shard.dataset) if store.masks and shard.dataset else shard.dataset


_masked_dataset = lru_cache(2**12)(masked_name)


class Measurement(NamedTuple):
    name: str
    value: Any
    bounds: list[Bound]
    # Why the stage dropped the document. It tells which bound a missing or masked value failed.
    reason: str | None = None

    def meets(self, bound: Bound) -> bool:
        if isinstance(self.value, int | float):
            return bound.holds(self.value)
        faults = ("null", "not_a_number", "low" if bound.side == "min" else "high")
        return self.reason not in [f"{self.name}_{fault}" for fault in faults]


class Visit(NamedTuple):
    stage: str
    reason: str | None
    detail: str | None
    chars: int
    chars_after: int | None  # None if the stage did not edit it
    measurements: list[Measurement]
    duplicate_of: str | None = None
    duplicate_of_key: int | None = None


@dataclass(frozen=True)
class Story:
    """All of it is masked if the store is, but for the texts in `revisions`, which mask as they are
    shown."""

    store: Store
    shard: Shard
    key: int

    def _row(self, table: pl.DataFrame) -> pl.DataFrame:
        return table.filter(pl.col("key") == pl.lit(self.key, pl.UInt64))

    @cached_property
    def place(self) -> dict[str, Any]:
        """Its row of the `documents` step."""
        names = ["key", *PLACE, *DECISIONS, "stage", *DUPLICATE_OF]
        row = self._row(self.store.read_table(self.shard.documents, names))
        if self.store.masks:
            row = row.with_columns(masked_names(row["id"]), masked_names(row["source_file"]))
        return dict.fromkeys(names) | row.row(0, named=True)

    @property
    def dataset(self) -> str | None:
        return dataset_of(self.store, self.shard)

    @property
    def columns(self) -> dict[str, str]:
        names = list(self.shard.carried)
        row = self._row(self.store.read_table(self.shard.documents, ["key", *map(carried, names)]))
        cells = {name: row[carried(name)] for name in names}
        if self.store.masks:
            cells = {name: masked_values(cell, name) for name, cell in cells.items()}
        return {name: cell[0] for name, cell in cells.items() if cell[0]}

    @cached_property
    def visits(self) -> list[Visit]:
        """Up to the stage that dropped it, if one did."""
        place = self.place
        # A version's documents are stored with their final fate.
        visits = [self._visit(place["stage"] or "documents", place, [])]
        for view in stage_views(self.store, self.shard):
            if visits[-1].reason:
                break
            row = self._row(view.table()).row(0, named=True)
            visits.append(self._visit(view.name, row, list(self._measurements(view, row))))
        return visits

    def _visit(self, stage: str, row: dict[str, Any], measurements: list[Measurement]) -> Visit:
        survivor = row.get("duplicate_of")
        if survivor and self.store.masks:
            survivor = masked_name(survivor)
        told = row["reason"], self._quoted(row["detail"]), row["chars"], row.get("chars_after")
        return Visit(stage, *told, measurements, survivor, row.get("duplicate_of_key"))

    def _quoted(self, words: str | None) -> str | None:
        return masked_quotes(pl.Series([words]))[0] if words and self.store.masks else words

    def _measurements(self, view: StageView, row: dict[str, Any]) -> Iterator[Measurement]:
        for name, value in row.items():
            bounds = [bound for bound in view.layers[-1].bounds if bound.column == name]
            # An empty or zero value is not worth showing, unless a bound applies to it.
            silent = name == "chars" or value is None or (value in (0, []) and value is not False)
            is_added = value is not None and name.removesuffix("_") in view.layers[-1].adds
            if name not in NOT_MEASUREMENTS and (bounds or is_added or not silent):
                words = ", ".join(map(str, value)) if isinstance(value, list) else value
                if value is None:
                    words = self._as_given(view, name)
                words = self._quoted(words) if isinstance(words, str) else words
                yield Measurement(name, words, bounds, row["reason"])

    def _as_given(self, view: StageView, name: str) -> str | None:
        """A source's column that has a bound and shows no number: it is masked, or is words."""
        if name in view.layers[-1].columns:
            return None
        row = self._row(survivors(self.store, view.before, [carried(name)]))
        if carried(name) not in row:
            return None
        cell = row[carried(name)]
        return (masked_values(cell, name) if self.store.masks else cell)[0] or None

    @cached_property
    def revisions(self) -> Revisions | None:
        """None if it was dropped on reading, which stores no text."""
        if (text := self._cell(self.shard.texts, "text")[0]) is None:
            return None
        edited = [visit.stage for visit in self.visits if visit.chars_after is not None]
        found = [Revision("documents", text)]
        for layer in self.shard.layers:
            if layer.stage in edited and "text" in layer.columns:
                audit = None
                if "audit" in layer.columns:
                    entries = self._cell(layer.measurements, "audit")[0]
                    audit = entries.struct.unnest() if entries is not None else None
                text = self._cell(layer.measurements, "text")[0]
                found.append(Revision(layer.stage, text, audit, layer.masks))
        return Revisions(found, self.store.masks)

    def _cell(self, file: File, column: str) -> pl.Series:
        return self.store.read_cells(file, column, [self.key])[column]

    def edit_by(self, stage: str) -> Revisions | None:
        """The text before and after one stage, if it edited it."""
        every = self.revisions.all if self.revisions else []
        at = next((n for n, each in enumerate(every) if n and each.stage == stage), None)
        return self.revisions.between(at - 1, at) if at and self.revisions else None

    def seen_by(self, stage: str | None) -> Revisions | None:
        """The text as it came to a stage, or as it is in the end."""
        if not self.revisions:
            return None
        names = [visit.stage for visit in self.visits]
        earlier = names[: names.index(stage)] if stage in names[1:] else names
        at = max(n for n, each in enumerate(self.revisions.all) if not n or each.stage in earlier)
        return self.revisions.between(at, at)
