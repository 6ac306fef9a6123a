"""`corpus gc`: frees what no manifest needs."""

from functools import cache, partial
from pathlib import Path

from corpus_assets.core.places import shown
from corpus_assets.recipe.load import load_recipe
from corpus_assets.report.step import pipeline_of
from corpus_assets.store.upkeep import collect


def run(recipe: Path) -> int:
    pipeline = pipeline_of(load_recipe(recipe))
    on_wait = cache(partial(print, "Waiting for running work to end.", flush=True))
    files = size = 0
    # Skip components with a recipe file of their own: the mixture does not know all of their steps,
    # and would free files that those steps need.
    for workspace in (
        each for each in pipeline.workspaces if each.recipe.path == pipeline.recipe.path
    ):
        if workspace.store.check():
            freed = collect(workspace.store, pipeline.manifest_names(workspace.store), on_wait)
            files, size = files + freed[0], size + freed[1]
    print(f"Freed {size / 1e6:,.1f} MB in {files:,} files of {shown(pipeline.recipe.output)}.")
    return 0
