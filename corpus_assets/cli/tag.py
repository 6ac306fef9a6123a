"""`corpus tag`: keeps the current export under a name."""

from pathlib import Path

from corpus_assets.build.owner import require_owner
from corpus_assets.build.tagging import published, tag
from corpus_assets.cli.display import printable
from corpus_assets.core.places import shown
from corpus_assets.recipe.load import load_recipe
from corpus_assets.report.step import pipeline_of


def run(recipe: Path, name: str) -> int:
    pipeline = pipeline_of(load_recipe(recipe))
    store = pipeline.workspace.store
    store.check()
    require_owner(store, pipeline.recipe)
    published(store, pipeline.recipe)
    up_to_date = pipeline.export_is_fresh()
    version, put_back = tag(pipeline, name, up_to_date)
    if put_back is not None:
        print(f"The version `{name}` already holds this export.")
        print(*(printable(f"Put back: {each}\n") for each in put_back), sep="", end="")
    elif not version.record.built_by_recipe:
        print("Note: this export has no record of its recipe, so the version has today's.")
    elif not up_to_date:
        print("Note: the export is out of date. The version has it, and the recipe that built it.")
    print(f"{version.record.documents:,} documents are kept in {shown(version.folder)}")
    return 0
