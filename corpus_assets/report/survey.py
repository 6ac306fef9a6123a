"""Reads a build's measurements once, and keeps a limited number of rows for the report to show."""

from collections import defaultdict
from dataclasses import dataclass, field

import polars as pl

from corpus_assets.build.audit import audit_of
from corpus_assets.build.history import StageView, stage_views
from corpus_assets.build.story import dataset_of
from corpus_assets.core.partitions import Partition
from corpus_assets.store.files import Store
from corpus_assets.store.manifest import Bound, Shard

FOR_EACH_REASON, EITHER_SIDE, EDITS, CLUSTERS = 4, 2, 4, 10
FOR_EACH_DATASET = 8
VALUES = 20_000
COMMONEST, COUNTED = 20, 20_000
# A function of the user's own may give any number of reasons.
MOST_REASONS = 25


class Lowest:
    """The rows with the lowest `order` so far, in each group."""

    def __init__(self, count: int) -> None:
        self.count = count
        self.groups: dict[tuple, pl.DataFrame] = {}

    def offer(self, group: tuple, rows: pl.DataFrame) -> None:
        if len(rows):
            held = [self.groups[group]] if group in self.groups else []
            self.groups[group] = (
                pl.concat([*held, rows])
                .bottom_k(self.count, by=["order", "key"])
                .sort("order", "key")
            )

    def rows(self, *group: object) -> list[dict]:
        return self.groups[group].to_dicts() if group in self.groups else []


@dataclass
class Survey:
    """The rows that the report shows, each of which names a document by `shard` and `key`. Keys are
    hashes, so the rows with the lowest keys are a fair sample."""

    dropped: Lowest = field(default_factory=lambda: Lowest(FOR_EACH_REASON))  # by stage and reason
    # Dropped documents, by data set.
    of_dataset: Lowest = field(default_factory=lambda: Lowest(FOR_EACH_DATASET))
    values: Lowest = field(default_factory=lambda: Lowest(VALUES))  # by stage, column and language
    # The documents nearest to a bound, by stage, column, language, side and whether they meet it.
    near: Lowest = field(default_factory=lambda: Lowest(EITHER_SIDE))
    edits: Lowest = field(default_factory=lambda: Lowest(EDITS))  # by stage
    # By stage, column and language: each side and value, with its categories and data sets.
    bounds: dict[tuple, dict[tuple[str, float], set[tuple[str, str]]]] = field(
        default_factory=lambda: defaultdict(lambda: defaultdict(set))
    )
    copies: list[pl.DataFrame] = field(default_factory=list)
    # By stage: the lines removed most often so far, each with its number of `documents`.
    removed: dict[str, pl.DataFrame] = field(default_factory=dict)

    def count_removed(self, stage: str, audit: pl.DataFrame) -> None:
        text = pl.col("text")
        lines = audit.filter(pl.col("kind") != "flagged", text.str.contains(r"\S"))
        counts = lines.group_by(text.str.head(400)).agg(documents=pl.col("key").n_unique())
        held = [self.removed[stage]] if stage in self.removed else []
        counts = pl.concat([*held, counts]).group_by("text").sum()
        self.removed[stage] = counts.sort("documents", "text", descending=[True, False])[:COUNTED]

    def commonest(self, stage: str) -> list[tuple[str, int]]:
        rows = self.removed[stage][:COMMONEST].rows() if stage in self.removed else []
        return [(text, documents) for text, documents in rows if documents > 1]

    def bounds_in_words(self, group: tuple) -> list[tuple[str, float, str]]:
        """Each bound's side and value, and whose it is if that side has several."""
        found = []
        for (side, value), scopes in sorted(self.bounds[group].items(), reverse=True):
            rivals = [
                s for (other, _), s in self.bounds[group].items() if other == side and s != scopes
            ]
            theirs = {category for each in rivals for category, _ in each}
            at = 1 if theirs & {category for category, _ in scopes} else 0
            names = sorted({scope[at] for scope in scopes}) if rivals else []
            found.append(
                (
                    side,
                    value,
                    ", ".join(names[:3]) + f" and {len(names) - 3} more" * (len(names) > 3),
                )
            )
        return found

    def clusters(self) -> list[dict]:
        """The kept documents that had the most copies, each with one copy as an example."""
        if not self.copies:
            return []
        sizes = pl.concat(self.copies).group_by("duplicate_of_key", "duplicate_of")
        table = sizes.agg(pl.col("copies").sum(), pl.col("shard", "key", "stage").first())
        return table.sort("copies", "duplicate_of_key", descending=True).head(CLUSTERS).to_dicts()


def survey(store: Store, shards: list[Shard], shown_reasons: set[tuple[str, str]]) -> Survey:
    found = Survey()
    for number, shard in enumerate(shards):
        documents = store.read_table(
            shard.documents, ["key", *Partition._fields, "reason", "detail"]
        )
        tables: list[tuple[str, pl.DataFrame, StageView | None]] = [("documents", documents, None)]
        tables += [(each.name, each.table(), each) for each in stage_views(store, shard)]
        kept = documents.filter(pl.col("reason").is_null())
        category, language = (str(kept[name].first() or "") for name in Partition._fields)
        for (stage,), audit in audit_of(store, shard).partition_by("stage", as_dict=True).items():
            found.count_removed(stage, audit)
        for stage, table, view in tables:
            table = table.with_columns(shard=pl.lit(number), order="key")
            survivor = (
                pl.col("duplicate_of_key")
                if "duplicate_of_key" in table
                else pl.lit(None, pl.UInt64)
            )
            picked = table.select(
                "shard", "key", "order", "reason", "detail", duplicate_of_key=survivor
            )
            picked = picked.drop_nulls("reason")
            lost = picked.filter(pl.col("reason") != "not_selected")
            found.of_dataset.offer((shard.dataset,), lost.with_columns(stage=pl.lit(stage)))
            for (reason,), rows in picked.partition_by("reason", as_dict=True).items():
                if (stage, reason) in shown_reasons:
                    found.dropped.offer((stage, reason), rows)
            if view and language:
                for bound in view.layers[-1].bounds:
                    _note_bound(found, group := (stage, bound.column, language), bound, table)
                    found.bounds[group][bound.side, bound.value].add(
                        (category, dataset_of(store, shard) or "")
                    )
                for column in {bound.column for bound in view.layers[-1].bounds} | set(
                    view.layers[-1].charted
                ):
                    value = pl.col(column).cast(pl.Float64)
                    rows = table.filter(value.is_finite()).select(
                        "key", "order", value=value, dropped=pl.col("reason").is_not_null()
                    )
                    found.values.offer((stage, column, language), rows)
            if "chars_after" in table:
                edited = table.drop_nulls("chars_after")
                found.edits.offer(
                    (stage,), edited.select("shard", "key", "order", "chars", "chars_after")
                )
            if "duplicate_of_key" in table:
                copies = table.drop_nulls("duplicate_of_key").sort("key")
                by_survivor = copies.group_by("duplicate_of_key", "duplicate_of")
                found.copies.append(
                    by_survivor.agg(pl.col("shard", "key").first(), copies=pl.len()).with_columns(
                        stage=pl.lit(stage)
                    )
                )
    return found


def _note_bound(found: Survey, group: tuple, bound: Bound, table: pl.DataFrame) -> None:
    value = pl.col(bound.column).cast(pl.Float64)
    rows = table.filter(value.is_finite()).select(
        "shard",
        "key",
        value=value,
        bound=pl.lit(float(bound.value)),
        order=(value - bound.value).abs(),
    )
    meets = (
        pl.col("value") >= bound.value if bound.side == "min" else pl.col("value") <= bound.value
    )
    found.near.offer((*group, bound.side, True), rows.filter(meets))
    found.near.offer((*group, bound.side, False), rows.filter(~meets))
