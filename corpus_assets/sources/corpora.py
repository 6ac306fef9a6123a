"""A source that names another corpus: an export, or a version of one."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from corpus_assets.core.errors import CorpusError
from corpus_assets.core.places import shown
from corpus_assets.readers.exported import Exported, version_around
from corpus_assets.readers.patterns import WILDCARD, Match, Pattern
from corpus_assets.sources.settings import FromColumn, Source
from corpus_assets.sources.source_file import SourceFile
from corpus_assets.sources.source_list import SourceList
from corpus_assets.store.s3 import S3Path
from corpus_assets.store.versions import RECORD, Version

HELD_OUT = "Its held-out documents are not read. To read them, name their `validation` folder."


@dataclass(frozen=True)
class Corpus:
    """What a source reads of an export."""

    name: str
    matches: list[Match]
    implied: dict[str, Any]  # the settings that the source does not give itself
    holds_out: bool


def corpus_named(recipe: SourceList, source: Source, pattern: Pattern) -> Corpus | None:
    """None unless the source names an export's or a version's own folder."""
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
    version_around(exported.folder)
    layout, names = exported.documents()
    implied: dict[str, Any] = {"id": layout.id, "language": FromColumn(column="language")}
    if exported.categories <= recipe.categories.keys():
        implied["category"] = FromColumn(column=layout.category)
    training = [name for name in names if "/validation/" not in name]
    # A remote pattern's fixed folder ends before its last name.
    start = f"{pattern.parts[0]}/" if source.is_remote else ""
    return Corpus(
        exported.info["name"],
        [Match(exported.path(name), start + name, {}) for name in training],
        {name: value for name, value in implied.items() if getattr(source, name) is None},
        holds_out=training != names,
    )


def as_tagged(files: list[SourceFile], source: Source) -> list[SourceFile]:
    """Leaves out a version's held-out files, unless the source names them. The others get their
    checksums in place of their times, which change whenever a link to them comes or goes."""
    around: dict[str, tuple[Version, str] | None] = {}
    found = []
    for file in files:
        folder, _, name = str(file.path).rpartition("/")
        if folder not in around and "/versions/" in folder and isinstance(file.path, Path | S3Path):
            around[folder] = version_around(file.path.parent)
        if not (inside := around.get(folder)):
            found.append(file)
            continue
        record, below = inside[0].record, inside[1]
        if below + name == RECORD:
            raise CorpusError(f"`{source.path}` matches whole versions. Give each its own source.")
        if not below.endswith("/validation/") or "validation" in (source.path or ""):
            checksum = next((f.checksum for f in record.files if f.path == below + name), None)
            changed = (0, checksum) if checksum else file.changed
            found.append(replace(file, corpus=record.corpus, checksum=checksum, changed=changed))
    return found
