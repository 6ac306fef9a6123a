"""The stages and exports that a recipe can name, and what is asked of their classes."""

from typing import Any

from corpus_assets.core.columns import Column, taken_names
from corpus_assets.core.corpus_stage import CorpusStage
from corpus_assets.core.export import Export
from corpus_assets.core.plugins import Registry
from corpus_assets.core.stage import Stage

STAGES = Registry("stages", Stage)
EXPORTS = Registry("exports", Export)
# The folders of `export/` that the build itself writes, so no format may use their names.
OUR_FOLDERS = ("ledger", "audit")


def shaped(stage: type[Stage], settings: Any) -> type[Stage]:
    """The class to use for these settings. A stage may define `shaped_by` to choose another class,
    as `judge` does to become corpus-wide when `distill` is set."""
    choose = getattr(stage, "shaped_by", None)
    return choose(settings) if choose and isinstance(settings, dict) else stage


def stage_fault(stage: Stage) -> str | None:
    if not hasattr(stage, "columns"):
        return "its class has to declare the `columns` that `measure` returns."
    if not all(isinstance(column, Column) for column in stage.columns.values()):
        return "each of its `columns` has to be a `Column(dtype, description)`."
    needed = ("summary_name", "fit_name", "fit_columns") if isinstance(stage, CorpusStage) else ()
    if lacking := [name for name in needed if not hasattr(stage, name)]:
        return f"a `CorpusStage` has to declare `{'`, `'.join(lacking)}`."
    if taken := taken_names(stage.all_columns):
        return (
            f"its column `{taken[0]}` would overwrite one of a document's own or of the ledger's. "
            "Give it another name, without a dot."
        )
    return None


def export_fault(export: Export, others: list[Export]) -> str | None:
    if not hasattr(export, "folder") or not export.folder.replace("-", "_").isidentifier():
        return "its class has to name its `folder`, in letters, digits, `_` and `-`."
    if export.folder in (*OUR_FOLDERS, *(each.folder for each in others)):
        return f"its folder `{export.folder}` is taken."
    return None
