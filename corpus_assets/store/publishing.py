"""Exports are built whole in the store, and then published together."""

import os
import time
import uuid
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path

import xxhash

from corpus_assets.core.keys import cache_key
from corpus_assets.core.places import shown
from corpus_assets.store import disk
from corpus_assets.store.files import SET_ASIDE, Store
from corpus_assets.store.journal import (
    JOURNAL,
    PUBLISHED,
    Journal,
    Ownership,
    Publication,
    journal_of,
)
from corpus_assets.store.locks import LostLeaseError, confirm_locks, locked
from corpus_assets.store.manifest import File, Manifest
from corpus_assets.store.paths import (
    AnyPath,
    checksum_of,
    duplicate,
    files_below,
    make_folders,
    move,
    remove,
    stat_of,
    write_whole,
)
from corpus_assets.store.s3 import S3Error, S3Path, at_once

SUCCESS = "_SUCCESS"
# On a disk, this folder holds the new export just before the swap, and the old one just after it.
SWAP = ".export-swap"
# The server takes a while to copy a file of this size, so several are copied at once.
WORTH_A_THREAD = 2**23


def exported_name(path: str) -> str:
    """A staged file's path relative to `export/`."""
    return path.split("/", 3)[3]


def described(name: str, content: bytes) -> File:
    return File(path=name, size=len(content), checksum=xxhash.xxh3_128_hexdigest(content))


def package_version() -> str:
    return version("corpus-assets")


def store_folder(store: Store, folder: str, write: Callable[[Path], None]) -> list[File]:
    """Writes files of one export folder to `store/staged/`, under a key of their content."""
    with store.scratch() as scratch:
        write(scratch)
        sizes = {name: stat.st_size for name, stat in files_below(scratch).items()}
        checksums = map(checksum_of, [scratch / name for name in sizes])
        found = list(zip(sizes, sizes.values(), checksums, strict=True))
        files, prefix = [], f"store/staged/{cache_key(folder, found)}/{folder}"
        for name, size, checksum in found:
            files.append(File(path=f"{prefix}/{name}", size=size, checksum=checksum))
            if isinstance(target := store.output / files[-1].path, Path):
                make_folders(target.parent)
            move(scratch / name, target)
        return files


def publish(
    store: Store,
    files: Mapping[str, File],
    documents: Mapping[str, str],
    recipes: dict[str, str],
    say: Callable[[str], None],
) -> Manifest:
    """Replaces our files in `export/` with the stored `files` and the texts in `documents`. Both
    are keyed by their paths in `export/`. Returns a manifest that lists them."""
    contents = {name: text.encode() for name, text in documents.items()}
    if isinstance(store.output, S3Path):
        contents[SUCCESS] = b""
    listed = [File(path=name, size=f.size, checksum=f.checksum) for name, f in files.items()]
    listed += [described(name, content) for name, content in contents.items()]
    new = Publication(files=listed, recipes=recipes, package=package_version())
    with locked(store.root, "publish"):
        journal = journal_of(store)
        journal.begun = [*(each for each in journal.begun if each != new), new]
        confirm_locks()
        store.write_json(JOURNAL, journal)
        replacement = _Replacement(store, files, contents, Ownership(journal), say)
        if isinstance(store.output, S3Path):
            replacement.by_marker(store.output / "export")
        else:
            replacement.by_rename(store.output / "export")
        store.write_json(JOURNAL, journal := Journal(finished=new))
        needed = {file.path.removeprefix("store/staged/") for file in files.values()}
        staged = store.root / "staged"
        unneeded = [name for name in files_below(staged) if name not in needed]
        confirm_locks()
        remove(staged, unneeded)
    published = [file.model_copy(update={"path": f"export/{file.path}"}) for file in listed]
    return Manifest(made_from={PUBLISHED: journal.key}, files=published)


def _new_folder_name() -> str:
    return f"{time.strftime('%Y%m%d-%H%M%S')}-{uuid.uuid4().hex[:4]}"


@dataclass(frozen=True)
class _Replacement:
    store: Store
    files: Mapping[str, File]
    contents: Mapping[str, bytes]
    ownership: Ownership
    say: Callable[[str], None]
    aside: str = field(default_factory=_new_folder_name)

    def by_marker(self, export: S3Path) -> None:
        """S3 cannot rename. So `_SUCCESS` is removed first and written last, and the export is
        whole whenever that file exists."""
        new = {**self.files, **self.contents}  # the marker is last
        listing = files_below(export)
        ours = {name: None for name in listing if self.ownership.is_ours(name, export / name)}
        others = [n for n in listing if n not in ours and self.ownership.is_in_the_way(n)]
        for name in others:
            duplicate(export / name, self._set_aside(name))
        confirm_locks()
        (export / SUCCESS).unlink()
        large = {name for name, file in self.files.items() if file.size >= WORTH_A_THREAD}

        def replace(name: str) -> None:
            if name in self.files:
                duplicate(self.store.output / self.files[name].path, export / name)
            elif name in self.contents:
                write_whole(export / name, self.contents[name])
            else:
                remove(export, [name])
            try:
                confirm_locks()
            except LostLeaseError:
                with suppress(S3Error):
                    self._unmark_if_spoilt(export, name)
                raise

        at_once(replace, large)
        for name in [*(name for name in [*ours, *others] if name not in new), *new]:
            if name not in large:
                replace(name)

    def _unmark_if_spoilt(self, export: S3Path, name: str) -> None:
        """The last write may have landed in the export of the build that took over."""
        journal = journal_of(self.store)
        theirs = {f.path: f.checksum for f in journal.publications[-1].files}
        found = stat_of(export / name) and checksum_of(export / name)
        if journal.begun or found != theirs.get(name):
            (export / SUCCESS).unlink()

    def by_rename(self, export: Path) -> None:
        swap = export.with_name(SWAP)
        self._empty(swap, export)  # an interrupted build may have left it
        with self.store.scratch() as scratch:
            new = scratch / "export"
            for name, file in self.files.items():
                duplicate(self.store.output / file.path, new / name)
            for name, content in self.contents.items():
                write_whole(new / name, content)
            if not os.path.lexists(export):
                move(new, export)
                return
            move(new, swap)
            if not disk.exchange(swap, export):  # there is a moment without an export
                for source, target in [(swap, new), (export, swap), (new, export)]:
                    disk.rename(source, target)
            disk.sync(export.parent)
        self._empty(swap, export)

    def _empty(self, swap: Path, export: Path) -> None:
        if swap.is_symlink():  # `export` was a link, and what it points to is left alone
            disk.unlink(swap)
        elif stat_of(swap):
            self._sort_out(swap, export, "")
            disk.sync(swap.parent)

    def _sort_out(self, folder: Path, export: Path, prefix: str) -> None:
        """Deletes our files from an old export, and moves every other one into the new export."""
        for entry in disk.entries(folder):
            name, path = prefix + entry.name, Path(entry)
            is_folder = entry.is_dir(follow_symlinks=False)
            if is_folder and self._may_hold_ours(name, path):
                self._sort_out(path, export, f"{name}/")
            elif entry.is_file(follow_symlinks=False) and self.ownership.is_ours(name, path):
                disk.unlink(path)
            else:
                target = export / name
                if self.ownership.is_in_the_way(name) or os.path.lexists(target):
                    target = Path(str(self._set_aside(name)))
                make_folders(target.parent)
                disk.rename(path, target)
                disk.sync(target.parent)
        if not disk.remove_if_empty(folder):  # a file has been saved in it meanwhile
            self._sort_out(folder, export, prefix)

    def _may_hold_ours(self, name: str, folder: Path) -> bool:
        if name in self.ownership.folders:
            return True
        below = files_below(folder) if self.ownership.journal.finished is None else {}
        return any(self.ownership.is_in_the_way(f"{name}/{each}") for each in below)

    def _set_aside(self, name: str) -> AnyPath:
        target = self.store.output / SET_ASIDE / self.aside / name
        self.say(
            f"Note: export/{name} was edited, or is not on record. It is kept as {shown(target)}"
        )
        return target
