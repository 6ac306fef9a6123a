"""Keeps the published export as a version."""

from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

import polars as pl

from corpus_assets.build.accounts import FILE_BYTES
from corpus_assets.build.contents import exported_contents
from corpus_assets.build.pipeline import Pipeline
from corpus_assets.core.columns import REWRITTEN, carried, dtypes
from corpus_assets.core.errors import CorpusError
from corpus_assets.core.places import shown
from corpus_assets.exports.files import write_parquet
from corpus_assets.exports.parquet import Parquet
from corpus_assets.readers.exported import LAYOUTS
from corpus_assets.recipe.model import Recipe
from corpus_assets.store import versions
from corpus_assets.store.carried import carried_types
from corpus_assets.store.files import VERSIONS, Store
from corpus_assets.store.journal import EXPORT_MANIFEST, PUBLISHED, Publication, journal_of
from corpus_assets.store.locks import in_use, locked
from corpus_assets.store.manifest import File, Manifest
from corpus_assets.store.paths import checksum_of, files_below, remove, stat_of
from corpus_assets.store.publishing import package_version
from corpus_assets.store.shards import survivors
from corpus_assets.store.versions import INDEX, WHOLE_DOCUMENTS, Record, Version


def published(store: Store, recipe: Recipe) -> tuple[Manifest, Publication]:
    """The `export` step's manifest and the journal's entry, which must describe the same export."""
    manifest, journal = store.read_json(EXPORT_MANIFEST, Manifest), journal_of(store)
    fix = f"Run: corpus build {shown(recipe.path)}"
    if not journal.publications:
        raise CorpusError(f"The store has no record of an export. {fix}")
    agree = manifest and manifest.made_from.get(PUBLISHED, journal.key) == journal.key
    if not (manifest and journal.finished and agree) or journal.begun:
        raise CorpusError(f"A build has not finished replacing the export. {fix}")
    return manifest, journal.finished


def tag(pipeline: Pipeline, name: str, up_to_date: bool) -> tuple[Version, list[str] | None]:
    """Returns the version. If it held this very export already, that comes with the names of the
    files that had changed in it and have been put back."""
    if not versions.NAME.fullmatch(name):
        raise CorpusError(
            f"`{name}` cannot name a version. Use up to 80 letters, digits, `.`, `_`, `+` and `-`, "
            "starting with a letter or a digit."
        )
    store, recipe = pipeline.workspace.store, pipeline.recipe
    with in_use(store.root), locked(store.root, "publish"), store.scratch() as added:
        manifest, export = published(store, recipe)
        existing = Version.at(store.output / VERSIONS / name)
        if existing and not all(file in existing.record.files for file in export.files):
            raise CorpusError(
                f"The version `{name}` exists, and holds another export. Choose another name, or "
                f"first run: corpus versions {shown(recipe.path)} --delete {name}"
            )
        _require_whole(store, export, recipe)
        contents = exported_contents(store, manifest)
        contents.write_parquet(added / INDEX)
        texts = recipe.texts if up_to_date or not export.recipes else export.recipes
        for file, text in texts.items():
            (added / file).write_bytes(text.encode())
        if manifest.shards and not _has_whole_documents(export):
            _write_documents(store, manifest, added / WHOLE_DOCUMENTS)
        if existing:
            versions.clear_unfinished(store, name)
            return existing, _put_back(store, existing, export.files + _described(added), added)
        record = Record(
            name=name,
            corpus=recipe.name,
            created=datetime.now(UTC).isoformat(timespec="seconds"),
            package=package_version(),
            built_with=export.package,
            built_by_recipe=up_to_date or bool(export.recipes),
            documents=manifest.counts.rows_out,
            characters=int(contents["chars"].sum()) if manifest.shards else None,
            files=export.files + _described(added),
        )
        versions.create(store, record, added)
    return Version(store.output / VERSIONS / name, record), None


def _require_whole(store: Store, export: Publication, recipe: Recipe) -> None:
    for file in export.files:
        if (
            not stat_of(path := store.output / "export" / file.path)
            or checksum_of(path) != file.checksum
        ):
            raise CorpusError(
                f"{shown(path)} is not as the build wrote it. To restore it, run `corpus verify` "
                f"and then `corpus build` on {shown(recipe.path)}."
            )


def _described(folder: Path) -> list[File]:
    found = files_below(folder).items()
    return [File(path=n, size=stat.st_size, checksum=checksum_of(folder / n)) for n, stat in found]


def _put_back(store: Store, version: Version, at_hand: list[File], added: Path) -> list[str]:
    changed = {name for name, _ in version.faults(thorough=True)}
    names = [f.path for f in version.record.files if f.path in changed and f in at_hand]
    for name in names:
        remove(version.folder, [name])
        versions.put_in(store, version.folder, name, added)
    return names


def _has_whole_documents(export: Publication) -> bool:
    folders = {file.path.partition("/")[0] for file in export.files}
    return any(layout.folder in folders for layout in LAYOUTS)


def _write_documents(store: Store, manifest: Manifest, folder: Path) -> None:
    """So that a source or `dedup` can read the version, though it has only tokens or pieces."""
    rewritten = REWRITTEN if set(REWRITTEN) <= carried_types(manifest.shards).keys() else ()
    types = dtypes(Parquet.columns) | dict.fromkeys(rewritten, pl.String)

    def rows(validation: bool) -> Iterator[pl.DataFrame]:
        for shard in manifest.shards:
            table = survivors(store, shard, [*Parquet.columns, "split", *map(carried, rewritten)])
            table = table.with_columns(pl.col(carried(name)).alias(name) for name in rewritten)
            held = pl.col("split").eq_missing("validation") if "split" in table else pl.lit(False)
            yield table.filter(held == validation).select(*types)

    has_split = any("split" in layer.decided for s in manifest.shards for layer in s.layers)
    for side in [folder, *[folder / "validation"] * has_split]:
        side.mkdir()
        write_parquet(rows(side != folder), types, side, "part", FILE_BYTES)
