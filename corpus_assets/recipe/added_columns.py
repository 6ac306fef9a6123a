"""Checks the names of the columns that stages add, and finds what a `select` goes by."""

from dataclasses import replace
from itertools import combinations

from corpus_assets.core.columns import COMPUTED, REWRITTEN
from corpus_assets.core.stage import Stage
from corpus_assets.recipe.model import Recipe, StageEntry, columns_given_by
from corpus_assets.stages.select import Select


def check_added_columns(recipe: Recipe) -> None:
    """Refuses a column that would hide another of its name."""
    listed = {name for source in recipe.sources for name in source.columns}
    for index, entry in enumerate(recipe.stages):
        for name in sorted(_added(entry) & {*COMPUTED, *listed}):
            whose = "a statistic" if name in COMPUTED else "among a source's `columns`"
            problem = f"`{name}` is {whose}. Give the new column another name."
            raise recipe.places.error(("stages", index), problem)
    for first, second in combinations(recipe.stages, 2):
        meet = {s.partition for s in first.by_scope} & {s.partition for s in second.by_scope}
        for name in sorted(_added(first) & _added(second)) if meet else []:
            problem = f"`{first.name}` adds a column `{name}` too. Give one another name."
            raise recipe.places.error(("stages", recipe.stages.index(second)), problem)


def _added(entry: StageEntry) -> set[str]:
    # A second rewrite replaces the first one's columns, as it does its text.
    return {name for stage in entry.by_scope.values() for name in stage.adds} - {*REWRITTEN}


def with_selections_resolved(entries: list[StageEntry], listed: list[str]) -> list[StageEntry]:
    """A `select` may name an earlier stage's measurement without its stage, if no added or listed
    column has that name."""

    def resolved(stage: Stage, index: int) -> Stage:
        if not isinstance(stage, Select):
            return stage
        given = columns_given_by(entries[:index])
        measured = [name for name in given if name.endswith(f".{stage.by}")]
        if stage.by in (*COMPUTED, *given, *listed) or not measured:
            return stage
        return stage.model_copy(update={"by": measured[-1]})

    return [
        replace(
            entry,
            base=resolved(entry.base, index),
            by_scope={scope: resolved(each, index) for scope, each in entry.by_scope.items()},
        )
        for index, entry in enumerate(entries)
    ]
