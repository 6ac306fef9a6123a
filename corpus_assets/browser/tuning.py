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
from corpus_assets.browser.forecasting import extremes, limits_of, merged, stage_of
from corpus_assets.browser.library import Library, each_of
from corpus_assets.browser.parts import Part
from corpus_assets.browser.query import Query
from corpus_assets.core.columns import carried
from corpus_assets.core.corpus_stage import CorpusStage
from corpus_assets.core.errors import CorpusError
from corpus_assets.core.stage import Stage
from corpus_assets.report.histogram import Histogram
from corpus_assets.store.shards import survivors
from corpus_assets.text.numbers import not_a_number, number

SCOPE = ("corpus", "dataset", "category", "language")
NEAREST = 5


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
        return selected(self.library, Query(**self.scope.model_dump(include=set(SCOPE))))

    @cached_property
    def rows(self) -> pl.DataFrame:
        """The documents that the stage measured, each with its `value`."""
        return self._valued.filter(pl.col("value").is_finite())

    @cached_property
    def _valued(self) -> pl.DataFrame:
        values = self.library.values(self.scope.column).gather(self._in_scope["row"])
        here = pl.col("stage").eq_missing(self.stage)
        return self._in_scope.with_columns(value=values, here=here)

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
                values = self._compared(dropped, column)
                bound = pl.col("part").replace_strict(
                    by_part, default=None, return_dtype=pl.Float64
                )
                fail = _breaks(side, bound) | (bound.is_not_null() & pl.col("lacking"))
                fails[column, side] = values.select(fail).to_series()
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

    def _compared(self, dropped: pl.DataFrame, column: str) -> pl.DataFrame:
        """Each document's `value`, and whether it fails for `lacking` one."""
        values = self.library.values(f"{self.stage}.{column}").gather(dropped["row"])
        rows = dropped.select("part", "key", value=values, lacking=False)
        given = (
            each_of(lambda part: self._given(part, column), self.parts)
            if values.has_nulls()
            else []
        )
        if tables := [each for each in given if each is not None]:
            rows = rows.update(pl.concat(tables), on=["part", "key"], maintain_order="left")
        return rows

    def _given(self, part: Part, column: str) -> pl.DataFrame | None:
        """As `_compared`, for a source's column. It is not masked, since only counts are shown."""
        view, raw = part.views[self.stage], pl.col(carried(column))
        last = view.layers[-1]
        if column in ("chars", *last.columns, *last.decided):
            return None
        table = survivors(part.store, view.before, [carried(column)])
        if carried(column) not in table:
            return None
        reasons = part.store.read_table(last.files[-1], ["key", "reason"])["reason"]
        drops_null = (
            getattr(stage_of(part, self.stage), "on_null", None) == "drop"
            or (reasons == f"{column}_null").any()
        )
        lacking = number(raw).is_null() if drops_null else not_a_number(raw)
        return table.select(
            "key", part=pl.lit(part.number, pl.UInt32), value=number(raw), lacking=lacking
        )

    @cached_property
    def _stages(self) -> dict[Part, Stage]:
        """Empty unless the recipe has the stage for every part."""
        found = {part: stage for part in self.parts if (stage := stage_of(part, self.stage))}
        return found if len(found) == len(self.parts) else {}

    @cached_property
    def obstacle(self) -> str | None:
        """Why the bound cannot be moved, if it cannot."""
        if not self.parts:
            return f"None of these documents has been through `{self.stage}`."
        if not self._stages:
            return f"The recipe no longer has `{self.stage}` for all of these documents."
        movable = [
            not isinstance(stage, CorpusStage) and stage.setting_for(self.column, self.side, 0)
            for stage in self._stages.values()
        ]
        if not any(movable):
            return f"No setting of the stage puts a {self.side} on this."
        if not all(movable):
            return "Only some documents have this bound. Choose their data set or language above."
        return None

    @cached_property
    def _limits(self) -> dict[int, dict[tuple[str, str], float]]:
        return {part.number: limits_of(part, stage) for part, stage in self._stages.items()}

    def written(self, side: str) -> dict[int, float | None]:
        """The recipe's bound for each part."""
        return {number: each.get((self.column, side)) for number, each in self._limits.items()}

    @property
    def start(self) -> float | None:
        """The recipe's bound, or the outermost value if it has none. None if it has several."""
        if len(bounds := set(self.written(self.side).values())) > 1:
            return None
        edge = self.rows["value"].min() if self.side == "min" else self.rows["value"].max()
        return next((each for each in (*bounds, edge) if isinstance(each, int | float)), 0.0) + 0.0

    def _extremes(self, part: Part) -> pl.DataFrame:
        known = self.library.remembered("extremes", self.scope.column, self.side)
        if part.number not in known:
            known[part.number] = extremes(part, self.stage, self.column, self.side)
        return known[part.number]

    def require_possible(self, value: float) -> None:
        column = self._stages[self.parts[0]].all_columns.get(self.column)
        low, high = column.between if column and column.between else (-math.inf, math.inf)
        if not low <= value <= high:
            raise CorpusError(f"`{self.column}` is never below {low:g} or above {high:g}.")
        written = self.written("max" if self.side == "min" else "min").values()
        others = [each for each in written if each is not None]
        if any(value > other if self.side == "min" else value < other for other in others):
            raise CorpusError(f"No document could meet both bounds of `{self.column}`.")

    def forecast(self, value: float | None) -> dict[str, Any]:
        """What a build would change. With no value, each document keeps the recipe's bound."""
        decided = pl.concat(each_of(self._extremes, self.parts))
        rows = self._valued.join(decided, on=["part", "key"], maintain_order="left")
        bound, then = pl.lit(value), pl.col("as_written")
        # The documents whose fate at this stage hangs on this bound alone.
        hangs, has_value = ~pl.col("anyway") & pl.col("at_most"), pl.col("value").is_not_null()
        if value is None:
            bound = pl.col("part").replace_strict(self.written(self.side), return_dtype=pl.Float64)
            bound = bound if self.start is None else pl.lit(self.start)
        else:
            moved = pl.when(has_value).then(_breaks(self.side, bound)).otherwise(then)
            then = pl.when(hangs).then(moved).otherwise("anyway")
        rows = rows.with_columns(gained=pl.col("here") & ~then, lost=then & ~pl.col("here"))
        sums = [
            total
            for name in ("gained", "lost")
            for total in (pl.sum(name), pl.col("size").filter(name).sum().alias(f"{name}_chars"))
        ]
        by_dataset = rows.group_by(pl.col("dataset").cast(pl.String)).agg(pl.len(), *sums)
        changed = by_dataset.filter(pl.col("gained") + pl.col("lost") > 0)
        hanging = rows.filter(hangs, has_value, bound.is_not_null())
        distance = (pl.col("value") - bound).abs()
        built = {part.number: part.views[self.stage].layers[-1].bounds for part in self.parts}
        moved_in_recipe = any(
            self._limits[number] != {(b.column, b.side): b.value for b in bounds}
            for number, bounds in built.items()
        )
        return {
            "is_edited": moved_in_recipe or (rows["as_written"] != rows["here"]).any(),
            "masked": len(rows.filter(hangs, ~has_value)),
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
                    ("pass", ~_breaks(self.side, bound)),
                    ("fail", _breaks(self.side, bound)),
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
            bound = int(value) if value.is_integer() else value
            where = {name: chosen for name in SCOPE[1:] if (chosen := getattr(self.scope, name))}
            if where.get("dataset", part.shard.dataset) != part.shard.dataset:
                raise CorpusError(
                    "This data set's name is masked, so no override can be written for it. "
                    "Give its source a `dataset`."
                )
            stage = entry.stage_for(part.partition, part.shard.dataset) if where else entry.base
            new = (stage or entry.base).setting_for(self.column, self.side, bound) or {}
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
