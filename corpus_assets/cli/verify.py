"""`corpus verify`: reads every stored and exported file, and compares its checksum."""

from pathlib import Path

from corpus_assets.errors import CorpusError
from corpus_assets.recipe.load import load_recipe
from corpus_assets.recipe.places import shown
from corpus_assets.steps.pipeline import Pipeline
from corpus_assets.store.upkeep import verify


def run(recipe: Path) -> int:
    pipeline, damaged = Pipeline(load_recipe(recipe)), False
    if not (sites := [site for site in pipeline.sites if site.store.check()]):
        raise CorpusError(f"Nothing has been built yet. Run: corpus build {recipe}")
    for site in sites:
        files, faults = verify(site.store, pipeline.records_in(site.store))
        print(
            *faults,
            f"{shown(site.store.output)}: {files:,} files, {len(faults):,} faults.",
            sep="\n",
        )
        damaged |= bool(faults)
    if damaged:
        print(f"To mend them: corpus build {recipe}")
    return int(damaged)
