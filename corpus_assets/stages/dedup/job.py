"""What every task of the search for duplicates is given, and how it reads a batch's documents."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from corpus_assets.core.corpus_stage import Batch
from corpus_assets.core.partitions import Scope
from corpus_assets.stages.fingerprints import PRIORITY, priorities_of
from corpus_assets.store.exchange import Exchange, Mail, Parcel
from corpus_assets.text.source_order import SourceOrder

WAYS = ["id", "text", "near", "scan", "paragraph", "report near", "report paragraph", "report page"]
# A row of a finding: a document that goes has a reason, and one that is only counted has none.
FOUND = {
    "key": pl.UInt64,
    "reason": pl.String,
    "detail": pl.String,
    "duplicate_of": pl.String,
    "duplicate_of_key": pl.UInt64,
}


@dataclass(frozen=True)
class Asked:
    """What the recipe asks for one scope."""

    ways: frozenset[str]
    threshold: float
    global_ids: bool
    against: int  # which of the job's lists of other corpora's tables

    @classmethod
    def of(cls, settings: Any, against: int) -> "Asked":
        ways = frozenset([*settings.by, *(f"report {way}" for way in settings.report)])
        return cls(ways, settings.threshold, settings.id_scope == "global", against)


def asks(*ways: str) -> pl.Expr:
    """Whether a document's scope asks for one of these ways."""
    return pl.col("ways") & _bits(ways) > 0


def _bits(ways: Any) -> int:
    return sum(1 << WAYS.index(way) for way in ways)


@dataclass(frozen=True)
class Share:
    """One batch, with what earlier rounds have found of its documents."""

    batch: Batch
    number: int
    findings: tuple[Mail, ...] = ()

    def with_finding(self, mail: Mail) -> "Share":
        return replace(self, findings=(*self.findings, mail))

    def found(self) -> pl.DataFrame:
        return pl.concat([pl.DataFrame(schema=FOUND), *(m.read(FOUND) for m in self.findings)])


@dataclass(frozen=True)
class Job:
    asked: Mapping[Scope, Asked]
    against: list[tuple[int, ...]]
    order: SourceOrder
    exchange: Exchange
    batches: int

    def wants(self, *ways: str) -> bool:
        return any(each.ways.intersection(ways) for each in self.asked.values())

    def lowest(self, *ways: str) -> float:
        """The lowest threshold of those that ask for these ways. It sets the width of the bands."""
        mine = (each.threshold for each in self.asked.values() if each.ways.intersection(ways))
        return min(mine, default=1)

    def documents(self, share: Share, columns: list[str]) -> pl.DataFrame:
        """The named columns, with `digest`, each document's settings, its `batch`, and whether it
        is `kept` so far. `priority` and `scoped_id` can be named too."""
        read = [*(PRIORITY if "priority" in columns else []), *columns, "digest"]
        if by_id := "scoped_id" in columns and self.wants("id"):
            read += ["id", "source_file"]
        tables = []
        for scope, part in share.batch.scan(list(dict.fromkeys(read))):
            asked = self.asked[scope]
            part = part.with_columns(
                ways=pl.lit(_bits(asked.ways), pl.UInt8),
                threshold=asked.threshold,
                against=pl.lit(asked.against, pl.UInt32),
            )
            if "priority" in columns:
                part = part.with_columns(priority=priorities_of(part, self.order))
            if by_id:
                datasets = self.order.dataset_of(part["source_file"])
                scoped = pl.struct("id", scope=datasets * 0 - 1 if asked.global_ids else datasets)
                part = part.with_columns(id_0=scoped.hash(1), id_1=scoped.hash(2))
            unasked = [name for name in read if name not in (*columns, "digest")]
            tables.append(part.drop(unasked, strict=False))
        dropped = share.found().drop_nulls("reason")["key"].implode()
        return pl.concat(tables).with_columns(
            batch=pl.lit(share.number, pl.UInt32),
            kept=pl.col("digest").is_not_null() & ~pl.col("key").is_in(dropped),
        )

    def answer(self, table: pl.DataFrame) -> Parcel:
        """Sends each row back to its `batch`."""
        return self.exchange.send(table.drop("batch"), table["batch"].to_numpy(), self.batches)


def flags(table: pl.DataFrame, condition: pl.Expr) -> np.ndarray:
    return table.select(condition).to_series().to_numpy(writable=True)
