"""How a stage decides on one shard with a bound at its extremes. Between them, a document's own
value tells its fate, so a bound can be moved without asking the stage again."""

from typing import Any

import polars as pl

from corpus_assets.browser.parts import Part
from corpus_assets.build.shard_tasks import Task, to_decide_on, with_named
from corpus_assets.core.columns import carried
from corpus_assets.core.errors import CorpusError
from corpus_assets.core.places import shown
from corpus_assets.core.stage import Stage, measuring_key
from corpus_assets.recipe.model import columns_given_by

FAR = 1e300


def merged(old: dict[str, Any], new: dict[str, Any]) -> dict[str, Any]:
    inner = {k: old[k] | v for k, v in new.items() if isinstance(v, dict) and old.get(k)}
    return old | new | inner


def stage_of(part: Part, name: str) -> Stage | None:
    """As the recipe now has it, which may differ from what was built."""
    entries = (each for each in part.built.workspace.recipe.stages if each.name == name)
    return next((each.stage_for(part.partition, part.shard.dataset) for each in entries), None)


def limits_of(part: Part, stage: Stage) -> dict[tuple[str, str], float]:
    limits = stage.limits(part.built.workspace.context(part.partition), None)
    return {(column, side): value for column, side, value in limits}


def extremes(part: Part, name: str, column: str, side: str) -> pl.DataFrame:
    """Whether the stage drops each document `as_written`, `anyway` with no such bound, and
    `at_most` with one that none meets."""
    stage, view, workspace = stage_of(part, name), part.views[name], part.built.workspace
    assert stage
    context = workspace.context(part.partition)
    shard = view.before.model_copy(update={"layers": view.before.layers + view.layers})
    task = Task(part.store, view.before, name, stage, context, measuring_key(stage, context), "")
    is_measured = task.measuring == view.layers[-1].measuring
    table = to_decide_on(part.store, shard, stage) if is_measured else None
    added = columns_given_by(workspace.recipe.stages)
    read = (each for each in stage.source_columns() if each not in added)
    if table is None or any(carried(each) not in table for each in read):
        raise CorpusError(
            f"`{name}` has changed since this build, and has to measure again. "
            f"Run: corpus build {shown(workspace.recipe.path)}"
        )
    table = with_named(table, stage)
    loosest = -FAR if side == "min" else FAR
    stages = {
        "as_written": stage,
        "anyway": _moved(stage, column, side, loosest),
        "at_most": _moved(stage, column, side, -loosest),
    }
    drops = {n: each.decide(table, context)["reason"].is_not_null() for n, each in stages.items()}
    return table.select("key", size="chars", part=pl.lit(part.number, pl.UInt32), **drops)


def _moved(stage: Stage, column: str, side: str, value: float) -> Stage:
    settings = stage.setting_for(column, side, value) or {}
    return stage.model_copy(
        update=merged({name: getattr(stage, name) for name in settings}, settings)
    )
