"""Reads every stored, exported and tagged file, and compares it with its checksum."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import BaseModel

from corpus_assets.store import disk, verdicts
from corpus_assets.store.files import VERSIONS, Store
from corpus_assets.store.journal import JOURNAL, Journal, journal_of
from corpus_assets.store.manifest import File
from corpus_assets.store.paths import checksum_of, files_below, read_whole, stat_of
from corpus_assets.store.publishing import SUCCESS
from corpus_assets.store.s3 import S3Error, S3Path
from corpus_assets.store.upkeep import files_in, manifests_of
from corpus_assets.store.versions import RECORD, DamagedVersionError, Version, names_in

# Names the folders of verdicts in which `verify` found damage, for the next build to rewrite.
TO_MEND = "damaged_verdicts"


class ToMend(BaseModel):
    folders: list[str]


@dataclass
class Findings:
    files: int = 0
    faults: list[str] = field(default_factory=list)  # the next build mends these
    in_versions: list[str] = field(default_factory=list)


def verify(store: Store, in_use: Collection[str]) -> Findings:
    found = Findings()
    manifests, _ = manifests_of(store, in_use)
    found.faults += [f"store/{name}.json is damaged" for name, ok in manifests.items() if not ok]
    stored = [f for f in files_in(manifests.values()).values() if f.path[:7] != "export/"]
    found.files += len(stored)
    found.faults += _faults(store, "", stored)
    _check_export(store, found)
    _check_verdicts(store, found)
    _check_versions(store, found)
    return found


def _faults(store: Store, prefix: str, files: list[File]) -> list[str]:
    faults = []
    for name, checksum in sorted((prefix + file.path, file.checksum) for file in files):
        if not stat_of(path := store.output / name):
            faults.append(f"{name} is missing")
        elif checksum_of(path) != checksum:
            faults.append(f"{name} is damaged")
            if isinstance(path, Path):
                disk.touch(path)  # a build checks only files that are newer than their manifest
    return faults


def _check_export(store: Store, found: Findings) -> None:
    """After an interrupted build, either the old export or the new one may be in place."""
    if stat_of(store.root / f"{JOURNAL}.json") and not store.read_json(JOURNAL, Journal):
        found.faults.append(f"store/{JOURNAL}.json is damaged")
    journal, export = journal_of(store), store.output / "export"
    if journal.begun and isinstance(export, S3Path) and not stat_of(export / SUCCESS):
        found.faults.append(f"export/ has no {SUCCESS}: a build was stopped while publishing it")
    elif journal.finished or (journal.begun and stat_of(export / "README.md")):
        tried = ((_faults(store, "export/", e.files), e) for e in journal.publications)
        faults, nearest = min(tried, key=lambda pair: len(pair[0]))
        found.faults += faults
        found.files += len(nearest.files)


def _check_verdicts(store: Store, found: Findings) -> None:
    folders = set()
    for name in files_below(store.root / "verdicts"):
        folder, _, file = name.rpartition("/")
        with suppress(FileNotFoundError):  # a running build has merged it into another
            if not file.endswith(".jsonl"):
                continue
            found.files += 1
            if not verdicts.sound_lines(file, read_whole(store.root / "verdicts" / name))[1]:
                found.faults.append(f"store/verdicts/{name} is damaged")
                folders.add(folder)
    if folders:
        with suppress(OSError, S3Error):  # the store may be read-only here
            store.write_json(TO_MEND, ToMend(folders=sorted(folders)))


def _check_versions(store: Store, found: Findings) -> None:
    for name in names_in(store):
        try:
            version = Version.at(store.output / VERSIONS / name)
        except DamagedVersionError:
            found.in_versions.append(f"{VERSIONS}/{name}/{RECORD} is damaged")
            continue
        if not version:
            found.in_versions.append(f"{VERSIONS}/{name}/{RECORD} is missing")
            continue
        found.files += len(version.record.files)
        faults = version.faults(thorough=True)
        found.in_versions += [f"{VERSIONS}/{name}/{path} {how}" for path, how in faults]
