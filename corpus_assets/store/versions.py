"""A version is an export that is kept under a name, in `OUTPUT/versions/NAME/`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, ValidationError

from corpus_assets.core.errors import CorpusError, suggest
from corpus_assets.core.places import shown
from corpus_assets.store import disk
from corpus_assets.store.files import VERSIONS, Store
from corpus_assets.store.journal import Publication
from corpus_assets.store.locks import confirm_locks
from corpus_assets.store.manifest import File
from corpus_assets.store.paths import (
    AnyPath,
    checksum_of,
    duplicate,
    files_below,
    make_folders,
    move,
    read_whole,
    remove,
    stat_of,
    write_whole,
)
from corpus_assets.store.publishing import SUCCESS

RECORD, INDEX = "version.json", "documents.index"
# A version gets this folder if no format of the export holds whole documents.
WHOLE_DOCUMENTS = "documents"
NAME = re.compile(r"\w[\w.+-]{0,79}")
# While a version is being made on S3 or being deleted, its files are listed in this folder.
UNFINISHED = "unfinished_versions"


class Record(BaseModel):
    """What `version.json` holds. It is written last, so a version that has it is whole."""

    name: str
    corpus: str
    created: str
    package: str  # the release that tagged it
    built_with: str | None  # None if the build left no record of itself
    # Whether `recipe.yaml` is known to be the recipe that built the export.
    built_by_recipe: bool
    documents: int
    characters: int | None
    checksum_kind: str = "xxh3_128"
    files: list[File]


class DamagedVersionError(CorpusError):
    pass


@dataclass(frozen=True)
class Version:
    folder: AnyPath
    record: Record

    @classmethod
    def at(cls, folder: AnyPath) -> "Version | None":
        try:
            return cls(folder, Record.model_validate_json(read_whole(folder / RECORD)))
        except (FileNotFoundError, NotADirectoryError):
            return None
        except ValidationError:
            raise DamagedVersionError(f"{shown(folder / RECORD)} is damaged.") from None

    def faults(self, thorough: bool) -> Iterator[tuple[str, str]]:
        """Each file that is not as it was tagged, and how. Unless `thorough`, a file is read only
        if it was changed after the record."""
        found = files_below(self.folder)
        for file in self.record.files:
            if not (stat := found.get(file.path)):
                yield file.path, "is missing"
            elif stat.st_size != file.size or (
                (thorough or stat.st_mtime_ns > found[RECORD].st_mtime_ns)
                and checksum_of(self.folder / file.path) != file.checksum
            ):
                yield file.path, "has changed since it was tagged"


def names_in(store: Store) -> list[str]:
    """The versions' names, but for those that were interrupted while being made or deleted."""
    below = [name for name in files_below(store.output / VERSIONS) if "/" in name]
    whole = {name.removesuffix(f"/{RECORD}") for name in below if name.endswith(f"/{RECORD}")}
    unfinished = {name.removesuffix(".json") for name in files_below(store.root / UNFINISHED)}
    # A folder with none of a version's own files holds only what someone else left in one.
    ours = {
        name.partition("/")[0] for name in below if name.partition("/")[2] in (INDEX, "recipe.yaml")
    }
    return sorted(name for name in whole | (ours - unfinished) if "/" not in name)


def version_named(store: Store, name: str) -> Version:
    folder = store.output / VERSIONS / name
    if NAME.fullmatch(name) and (version := Version.at(folder)):
        return version
    if name in (names := names_in(store)):
        raise DamagedVersionError(
            f"{shown(folder)} has no {RECORD}, so its files are not known. Restore that file, or "
            "remove the folder yourself."
        )
    advice = suggest(name, names) or "`corpus tag` makes one."
    raise CorpusError(f"{shown(store.output)} has no version `{name}`. {advice}")


def create(store: Store, record: Record, added: Path) -> None:
    """The folder `added` has the files that do not come from `export/`. The caller holds the
    `publish` lock, and has checked the export."""
    folder = store.output / VERSIONS / record.name
    clear_unfinished(store, record.name)
    if files_below(folder):
        raise CorpusError(f"{shown(folder)} holds other files. Move them, or choose another name.")
    if not isinstance(folder, Path):
        store.write_json(f"{UNFINISHED}/{record.name}", Publication(files=record.files))
        _fill(store, folder, record, added)
        remove(store.root / UNFINISHED, [f"{record.name}.json"])
        return
    with store.scratch() as scratch:
        _fill(store, scratch / "version", record, added)
        make_folders(folder.parent)
        move(scratch / "version", folder)


def _fill(store: Store, folder: AnyPath, record: Record, added: Path) -> None:
    for file in sorted(record.files, key=lambda file: file.path == SUCCESS):
        put_in(store, folder, file.path, added)
    confirm_locks()
    text = record.model_dump_json(indent=2, exclude={"files": {"__all__": {"footer"}}})
    write_whole(folder / RECORD, f"{text}\n".encode())


def put_in(store: Store, folder: AnyPath, name: str, added: Path) -> None:
    """Gives a version one file, from `added` or else from the export."""
    source, target = store.output / "export" / name, folder / name
    if (added / name).exists():
        disk.sync(added / name)
        duplicate(added / name, target)
    elif "/" in name:
        duplicate(source, target)
    else:  # a card, which is copied and not linked, since people edit it
        write_whole(target, read_whole(source))
    if isinstance(target, Path):
        disk.protect(target)
        disk.sync(target)


def delete(store: Store, name: str) -> None:
    """Files that someone else has put in the version stay. The caller holds the `publish` lock."""
    if not (NAME.fullmatch(name) and clear_unfinished(store, name)):
        version = version_named(store, name)
        store.write_json(f"{UNFINISHED}/{name}", Publication(files=version.record.files))
        remove(version.folder, [RECORD])
        if isinstance(version.folder, Path):
            disk.sync(version.folder)
        clear_unfinished(store, name)


def clear_unfinished(store: Store, name: str) -> bool:
    """Removes what an interrupted `create` or `delete` left. Returns whether there was any."""
    if not (left := store.read_json(f"{UNFINISHED}/{name}", Publication)):
        return False
    versions = store.output / VERSIONS
    if unfinished := not stat_of(versions / name / RECORD):
        confirm_locks()
        remove(versions, [f"{name}/{path}" for path in [SUCCESS, *(f.path for f in left.files)]])
        if isinstance(versions, Path) and stat_of(versions):
            disk.sync(versions)
    remove(store.root / UNFINISHED, [f"{name}.json"])
    return unfinished
