"""`corpus verify`: reads every stored, exported and tagged file, and compares its checksum."""

from pathlib import Path

from corpus_assets.cli.display import printable
from corpus_assets.core.errors import CorpusError
from corpus_assets.core.places import shown
from corpus_assets.recipe.comparison import load_any
from corpus_assets.report.step import pipeline_of
from corpus_assets.store.verifying import verify
from corpus_assets.store.versions import names_in


def run(recipe: Path) -> int:
    pipeline = pipeline_of(load_any(recipe))
    stores = [each.store for each in pipeline.workspaces]
    if not (stores := [store for store in stores if store.check() or names_in(store)]):
        raise CorpusError(f"Nothing has been built yet. Run: corpus build {recipe}")
    findings = [verify(store, pipeline.manifest_names(store)) for store in stores]
    for store, found in zip(stores, findings, strict=True):
        faults = [*found.faults, *found.in_versions]
        summary = f"{shown(store.output)}: {found.files:,} files, {len(faults):,} faults."
        print(*map(printable, faults), summary, sep="\n")
    if any(found.faults for found in findings):
        print(f"To mend the store and the export: corpus build {recipe}")
    if any(found.in_versions for found in findings):
        print(
            "No build mends a version. If the export is still that corpus, `corpus tag` with the "
            "same name does. Otherwise restore the files from a backup."
        )
    return int(any(found.faults or found.in_versions for found in findings))
