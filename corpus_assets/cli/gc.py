"""`corpus gc`: frees what no manifest needs."""

from functools import cache, partial
from pathlib import Path

from corpus_assets.build.owner import require_owner
from corpus_assets.cli import display
from corpus_assets.core.places import shown
from corpus_assets.recipe.comparison import load_any
from corpus_assets.report.step import pipeline_of
from corpus_assets.store.upkeep import collect, garbage


def run(recipe: Path, dry_run: bool) -> int:
    pipeline = pipeline_of(load_any(recipe))
    require_owner(pipeline.workspace.store, pipeline.recipe)
    on_wait = cache(partial(print, "Waiting for running work to end.", flush=True))
    sizes: dict[str, int] = {}
    # Skip components with a recipe file of their own: the mixture does not know all of their steps,
    # and would free files that those steps need.
    for store in (
        each.store for each in pipeline.workspaces if each.recipe.path == pipeline.recipe.path
    ):
        if store.check():
            in_use = pipeline.manifest_names(store)
            found = garbage(store, in_use) if dry_run else collect(store, in_use, on_wait)
            sizes |= {shown(store.root / name): size for name, size in found.items()}
    for path in sizes if dry_run else []:
        print(display.printable(path))
    print(
        f"{'Would free' if dry_run else 'Freed'} {sum(sizes.values()) / 1e6:,.1f} MB in "
        f"{len(sizes):,} files of {shown(pipeline.recipe.output)}."
    )
    return 0
