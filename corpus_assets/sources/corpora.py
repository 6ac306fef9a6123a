"""A source that names another corpus: an export, or a version of one."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from corpus_assets.core.errors import CorpusError
from corpus_assets.core.places import shown
from corpus_assets.readers.exported import Exported, tagged_checksums
from corpus_assets.readers.patterns import WILDCARD, Match, Pattern
from corpus_assets.sources.settings import FromColumn, Source
from corpus_assets.sources.source_file import SourceFile
from corpus_assets.sources.source_list import SourceList
from corpus_assets.store.s3 import S3Path


def exported_matches(
    recipe: SourceList, source: Source, pattern: Pattern
) -> tuple[list[Match], dict[str, Any], str | None] | None:
    """If the source names an export's folder: its training files, the settings that it implies, and
    a note for the user."""
    exported = None
    if source.is_remote and not source.hub and not WILDCARD.search(source.path or ""):
        exported = Exported.at(S3Path.parse(source.path or ""), recipe.output)
    elif not source.is_remote and pattern.parts == ("**", "*"):
        exported = Exported.at(recipe.folder / pattern.fixed, recipe.output)
    if not exported:
        return None
    if exported.is_mixture:
        raise CorpusError(
            f"{shown(exported.folder)} is a mixture, whose phases may repeat documents. Name one "
            "phase's files, such as PHASE/parquet/*.parquet."
        )
    layout, names = exported.documents()
    implied: dict[str, Any] = {"id": layout.id, "language": FromColumn(column="language")}
    if exported.categories <= recipe.categories.keys():
        implied["category"] = FromColumn(column=layout.category)
    training = [name for name in names if "/validation/" not in name]
    note = None
    if training != names:
        note = f"Its held-out documents are not read. They are in `{layout.folder}/validation`."
    # A remote pattern's fixed folder ends before its last name.
    start = f"{pattern.parts[0]}/" if source.is_remote else ""
    matches = [Match(exported.path(name), start + name, {}) for name in training]
    return matches, {k: v for k, v in implied.items() if getattr(source, k) is None}, note


def as_tagged(files: list[SourceFile]) -> list[SourceFile]:
    """Gives a version's files their checksums, which then stand for their times. The times of a
    linked file change whenever another of its links comes or goes."""
    checksums: dict[str, dict[str, str]] = {}
    found = []
    for file in files:
        folder, _, name = str(file.path).rpartition("/")
        if folder not in checksums and "/versions/" in folder:
            place = Path(folder) if isinstance(file.path, Path) else S3Path.parse(folder)
            checksums[folder] = (
                tagged_checksums(place) if isinstance(file.path, Path | S3Path) else {}
            )
        checksum = checksums.get(folder, {}).get(name)
        found.append(replace(file, checksum=checksum, changed=(0, checksum)) if checksum else file)
    return found
