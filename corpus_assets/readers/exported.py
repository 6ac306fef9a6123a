"""Finds the documents in a folder that a build wrote: an export, or a version of one."""

import json
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from corpus_assets.core.errors import CorpusError
from corpus_assets.core.places import shown
from corpus_assets.store.paths import AnyPath, checksum_of, files_below, read_whole, stat_of
from corpus_assets.store.publishing import SUCCESS
from corpus_assets.store.s3 import S3Path, Stat
from corpus_assets.store.versions import (
    INDEX,
    RECORD,
    WHOLE_DOCUMENTS,
    DamagedVersionError,
    Version,
)


@dataclass(frozen=True)
class Layout:
    folder: str
    files: str  # a regular expression
    id: str
    category: str


# The formats that hold whole documents, the quickest to read first.
LAYOUTS = (
    Layout("parquet", r"part_\d+\.parquet", "id", "category"),
    Layout(WHOLE_DOCUMENTS, r"part_\d+\.parquet", "id", "category"),
    Layout("raw_text", r"raw_text_\d+\.jsonl", "meta._id", "slug"),
)


@dataclass(frozen=True)
class Exported:
    folder: AnyPath
    info: dict[str, Any]  # its `dataset_info.json`
    listing: dict[str, Stat]

    @classmethod
    def at(cls, folder: AnyPath, own_output: AnyPath) -> "Exported | None":
        """None if the folder is no export. `own_output` is that of the recipe which names it."""
        if (folder.resolve() if isinstance(folder, Path) else folder) == own_output / "export":
            raise CorpusError(
                "A recipe cannot read its own `export/`, which each build replaces. Keep that "
                "export with `corpus tag`, and name the version."
            )
        if not all(stat_of(folder / name) for name in ("DATA_CLEANING.md", "dataset_info.json")):
            return None
        listing = files_below(folder)
        if isinstance(folder, S3Path) and SUCCESS not in listing:
            raise CorpusError(f"{folder} has no {SUCCESS}, so it is not whole. Build it again.")
        try:
            return cls(folder, json.loads(read_whole(folder / "dataset_info.json")), listing)
        except ValueError:
            raise CorpusError(f"{shown(folder / 'dataset_info.json')} is damaged.") from None

    @property
    def is_mixture(self) -> bool:
        return "plans" in self.info

    @property
    def categories(self) -> set[str]:
        return {slug for slug, documents in self.info.get("by_slug", {}).items() if documents}

    def documents(self) -> tuple[Layout, list[str]]:
        """The files that hold its documents, with those for validation."""
        phase = "[^/]+/" * self.is_mixture
        for layout in LAYOUTS:
            named = re.compile(f"{phase}{layout.folder}/(validation/)?{layout.files}")
            if names := list(filter(named.fullmatch, self.listing)):
                return layout, names
        fix = "" if self.is_mixture else ", or keep it with `corpus tag` and name the version"
        raise CorpusError(
            f"{shown(self.folder)} has no format that holds whole documents. Add `parquet` to its "
            f"recipe's `exports`{fix}."
        )

    def path(self, name: str) -> AnyPath:
        path = self.folder / name
        return replace(path, listed=self.listing[name]) if isinstance(path, S3Path) else path


def version_around(folder: AnyPath) -> tuple[Version, str] | None:
    """The version that the folder is or lies in, and the folder's path in it, ending in a slash.
    Refuses a version if one of the files below the folder is seen to have changed."""
    place = re.fullmatch(r"(.*/versions/[^/]+)(?:/(.*))?", str(folder))
    name, below = (place[1], f"{place[2]}/" if place[2] else "") if place else (str(folder), "")
    top = Path(name) if isinstance(folder, Path) else S3Path.parse(name)
    if not (version := Version.at(top)):
        if stat_of(top / INDEX):
            raise DamagedVersionError(f"{shown(top)} has no {RECORD}, so it is no whole version.")
        return None
    for name, how in version.faults(thorough=False):
        if name.startswith(below) and "/" in name:
            raise DamagedVersionError(f"{shown(version.folder / name)} {how}.")
    return version, below


def tagged_checksums(folder: AnyPath) -> dict[str, str]:
    """The checksums of a version's files below the folder, by their paths from there."""
    if not (found := version_around(folder)):
        return {}
    mine = (file for file in found[0].record.files if file.path.startswith(found[1]))
    return {file.path.removeprefix(found[1]): file.checksum for file in mine}


def require_as_tagged(path: AnyPath, checksum: str) -> None:
    if not stat_of(path):
        raise DamagedVersionError(f"{shown(path)} is missing from its version.")
    if checksum_of(path) != checksum:
        raise DamagedVersionError(f"{shown(path)} has changed since it was tagged.")
