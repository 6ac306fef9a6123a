"""What moving a bound would gain and lose. The stage itself decides, from its measurements."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import polars as pl
import yaml

from corpus_assets.browser.finding import require_measurement, selected
from corpus_assets.browser.library import Library, each_of
from corpus_assets.browser.parts import Part
from corpus_assets.browser.query import Query
from corpus_assets.build.shard_tasks import to_decide_on
from corpus_assets.core.corpus_stage import CorpusStage
from corpus_assets.core.errors import CorpusError
from corpus_assets.core.stage import Stage
from corpus_assets.report.histogram import Histogram

SCOPE = ("corpus", "dataset", "category", "language")
NEAREST = 5
FAR = 1e300


def merged(old: dict[str, Any], new: dict[str, Any]) -> dict[str, Any]:
    inner = {k: old[k] | v for k, v in new.items() if isinstance(v, dict) and old.get(k)}
    return old | new | inner


def _moved(stage: Stage, column: str, side: str, value: float) -> Stage:
    settings = stage.setting_for(column, side, value) or {}
    return stage.model_copy(
        update=merged({name: getattr(stage, name) for name in settings}, settings)
    )


def _breaks(side: str, bound: float | pl.Expr) -> pl.Expr:
    return (pl.col("value") < bound if side == "min" else pl.col("value") > bound).fill_null(False)


@dataclass
class Tuning:
    library: Library
    scope: Query  # its `column`, and the documents that the bound is for
    side: str

    def __post_init__(self) -> None:
        require_measurement(self.library, self.scope.column or "")
        self.stage, _, self.column = (self.scope.column or "").partition(".")

    @cached_property
    def _in_scope(self) -> pl.DataFrame:
        return selected(self.library, Query(**self.scope.model_dump(include=set(SCOPE))), {})

    @cached_property
    def rows(self) -> pl.DataFrame:
        """The documents that the stage measured, each with its `value`."""
        values = self.library.values(self.scope.column).gather(self._in_scope["row"])
        rows = self._in_scope.with_columns(
            value=values, here=pl.col("stage").eq_missing(self.stage)
        )
        return rows.filter(pl.col("value").is_finite())

    @cached_property
    def parts(self) -> list[Part]:
        parts = (self.library.parts[number] for number in self._in_scope["part"].unique())
        return [part for part in parts if self.stage in part.views]

    @cached_property
    def bounds(self) -> dict[tuple[str, str], dict[int, float]]:
        """The stage's, by column and side, and then by part."""
        found: dict[tuple[str, str], dict[int, float]] = defaultdict(dict)
        for part in self.parts:
            for bound in part.views[self.stage].layers[-1].bounds:
                found[bound.column, bound.side][part.number] = bound.value
        return dict(found)

    def now(self, side: str) -> list[float]:
        return sorted(set(self.bounds.get((self.column, side), {}).values()))

    def histogram(self) -> Histogram:
        values, dropped = self.rows["value"].to_numpy(), self.rows["here"].to_numpy()
        return Histogram.of(values, dropped, self.now("min") + self.now("max"))

    def failures(self) -> list[dict[str, Any]]:
        """How many documents fail each of the stage's bounds, and how many fail no other."""
        known = self.library.remembered(
            "failures", self.stage, *(getattr(self.scope, n) for n in SCOPE)
        )
        if "rows" not in known:
            # A document that fails a bound was dropped here, so the others need no look.
            dropped = self._in_scope.filter(pl.col("stage") == self.stage)
            fails = {}
            for (column, side), by_part in self.bounds.items():
                values = self.library.values(f"{self.stage}.{column}").gather(dropped["row"])
                bound = pl.col("part").replace_strict(
                    by_part, default=None, return_dtype=pl.Float64
                )
                fails[column, side] = (
                    dropped.with_columns(value=values).select(_breaks(side, bound)).to_series()
                )
            how_many = sum(each.cast(pl.UInt32) for each in fails.values())
            known["rows"] = [
                {
                    "column": column,
                    "side": side,
                    "values": sorted(set(self.bounds[column, side].values())),
                }
                | {"failing": mine.sum(), "alone": (mine & (how_many == 1)).sum()}
                for (column, side), mine in fails.items()
            ]
        return known["rows"]

    def _stage_of(self, part: Part) -> Stage | None:
        """As it was built, as far as its bounds tell: the recipe may have been edited since."""
        entries = (each for each in part.built.workspace.recipe.stages if each.name == self.stage)
        stage = next((e.stage_for(part.partition, part.shard.dataset) for e in entries), None)
        for bound in part.views[self.stage].layers[-1].bounds if stage else []:
            stage = stage and _moved(stage, bound.column, bound.side, bound.value)
        return stage

    @cached_property
    def can_move(self) -> bool:
        return bool(self.parts) and all(
            stage
            and not isinstance(stage, CorpusStage)
            and stage.setting_for(self.column, self.side, 0)
            for stage in map(self._stage_of, self.parts)
        )

    def _extremes(self, part: Part) -> pl.DataFrame:
        """Whether the stage drops each document with no bound, and with one that none meets."""
        known = self.library.remembered("extremes", self.scope.column, self.side)
        if part.number not in known:
            stage, view = self._stage_of(part), part.views[self.stage]
            assert stage
            shard = view.before.model_copy(update={"layers": view.before.layers + view.layers})
            table = to_decide_on(part.store, shard, stage)
            context = part.built.workspace.context(part.partition)
            loosest = -FAR if self.side == "min" else FAR
            drops = {
                name: _moved(stage, self.column, self.side, value)
                .decide(table, context)["reason"]
                .is_not_null()
                for name, value in (("anyway", loosest), ("at_most", -loosest))
            }
            known[part.number] = table.select(
                "key", size="chars", part=pl.lit(part.number, pl.UInt32), **drops
            )
        return known[part.number]

    def require_possible(self, value: float) -> None:
        stage = self._stage_of(self.parts[0])
        column = stage.all_columns.get(self.column) if stage else None
        low, high = column.between if column and column.between else (-math.inf, math.inf)
        if not low <= value <= high:
            raise CorpusError(f"`{self.column}` is never below {low:g} or above {high:g}.")
        others = self.now("max" if self.side == "min" else "min")
        if any(value > other if self.side == "min" else value < other for other in others):
            raise CorpusError(f"No document could meet both bounds of `{self.column}`.")

    def forecast(self, value: float) -> dict[str, Any]:
        extremes = pl.concat(each_of(self._extremes, self.parts))
        rows = self.rows.join(extremes, on=["part", "key"], maintain_order="left")
        then = pl.col("anyway") | (pl.col("at_most") & _breaks(self.side, value))
        rows = rows.with_columns(gained=pl.col("here") & ~then, lost=then & ~pl.col("here"))
        sums = [
            total
            for name in ("gained", "lost")
            for total in (pl.sum(name), pl.col("size").filter(name).sum().alias(f"{name}_chars"))
        ]
        by_dataset = rows.group_by(pl.col("dataset").cast(pl.String)).agg(pl.len(), *sums)
        changed = by_dataset.filter(pl.col("gained") + pl.col("lost") > 0)
        # The documents whose fate at this stage hangs on this bound alone.
        hanging = rows.filter(~pl.col("anyway"), "at_most")
        distance = (pl.col("value") - value).abs()
        return {
            "total": rows.select(*sums).row(0, named=True),
            "lost_later": len(rows.filter("lost", pl.col("reason").is_not_null())),
            "datasets": changed.sort(
                pl.col("gained_chars") + pl.col("lost_chars"), "dataset", descending=True
            ).to_dicts(),
            "nearest": {
                name: hanging.filter(test)
                .bottom_k(NEAREST, by=[distance, "key"])
                .sort(distance, "key")
                for name, test in (
                    ("pass", ~_breaks(self.side, value)),
                    ("fail", _breaks(self.side, value)),
                )
            },
        }

    def entries(self, value: float) -> Iterator[tuple[str, str]]:
        """For each recipe, its name and the stage's entry with the bound moved, as one line."""
        for part in {part.built.name: part for part in self.parts}.values():
            recipe = part.built.workspace.recipe
            at = [entry.name for entry in recipe.stages].index(self.stage)
            entry, written = recipe.stages[at], yaml.safe_load(recipe.places.text)["stages"]
            written = written[at] if isinstance(written, list) else written
            settings = dict((written[entry.kind] or {}) if isinstance(written, dict) else {})
            number = int(value) if value.is_integer() else value
            where = {name: chosen for name in SCOPE[1:] if (chosen := getattr(self.scope, name))}
            stage = entry.stage_for(part.partition, part.shard.dataset) if where else entry.base
            new = (stage or entry.base).setting_for(self.column, self.side, number) or {}
            overrides = list(settings.pop("overrides", None) or [])
            if not where:
                settings = merged(settings, new)
                overrides = [_with_any_of(each, new) for each in overrides]
            elif overrides and overrides[-1].get("where") == where:
                overrides[-1] = merged(overrides[-1], new)
            else:
                overrides.append({"where": where, **new})
            settings |= {"overrides": overrides} if overrides else {}
            line = yaml.safe_dump(
                settings, default_flow_style=True, allow_unicode=True, sort_keys=False, width=10**9
            )
            yield recipe.name, f"- {entry.kind}: {line.strip()}"


def _with_any_of(override: dict[str, Any], new: dict[str, Any]) -> dict[str, Any]:
    """An override that sets the bound would keep its old value, so it is given the new one."""
    found = dict(override)
    for name in override.keys() & new.keys():
        old, given = override[name], new[name]
        found[name] = (
            {k: given.get(k, v) for k, v in old.items()} if isinstance(old, dict) else given
        )
    return found
