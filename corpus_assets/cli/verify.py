"""`corpus verify`: reads every stored and exported file, and compares its checksum."""

from pathlib import Path

from corpus_assets.core.errors import CorpusError
from corpus_assets.core.places import shown
from corpus_assets.recipe.load import load_recipe
from corpus_assets.report.step import pipeline_of
from corpus_assets.store.upkeep import verify


def run(recipe: Path) -> int:
    pipeline, damaged = pipeline_of(load_recipe(recipe)), False
    if not (
        workspaces := [workspace for workspace in pipeline.workspaces if workspace.store.check()]
    ):
        raise CorpusError(f"Nothing has been built yet. Run: corpus build {recipe}")
    for workspace in workspaces:
        files, faults = verify(workspace.store, pipeline.manifest_names(workspace.store))
        print(
            *faults,
            f"{shown(workspace.store.output)}: {files:,} files, {len(faults):,} faults.",
            sep="\n",
        )
        damaged |= bool(faults)
    if damaged:
        print(f"To mend them: corpus build {recipe}")
    return int(damaged)
