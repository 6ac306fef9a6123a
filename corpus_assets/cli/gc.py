"""`corpus gc`: frees what no manifest needs."""

from functools import cache, partial
from pathlib import Path

from corpus_assets.recipe.load import load_recipe
from corpus_assets.recipe.places import shown
from corpus_assets.steps.pipeline import Pipeline
from corpus_assets.store.upkeep import collect


def run(recipe: Path) -> int:
    pipeline = Pipeline(load_recipe(recipe))
    on_wait = cache(partial(print, "Waiting for running work to end.", flush=True))
    files = size = 0
    # A component that is a recipe has steps that its mixture knows nothing of.
    for site in (each for each in pipeline.sites if each.recipe.path == pipeline.recipe.path):
        if site.store.check():
            freed = collect(site.store, pipeline.records_in(site.store), on_wait)
            files, size = files + freed[0], size + freed[1]
    print(f"Freed {size / 1e6:,.1f} MB in {files:,} files of {shown(pipeline.recipe.output)}.")
    return 0
