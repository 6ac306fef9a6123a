"""What the store does to a file, whether it is on a disk or on S3.

When a function here has written something, it outlasts a power cut.
"""

import hashlib
import uuid
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import pyarrow as pa
import xxhash

from corpus_assets.store import disk
from corpus_assets.store.s3 import S3Path, Stat

AnyPath = Path | S3Path


def read_whole(path: AnyPath) -> bytes:
    if isinstance(path, S3Path):
        return path.read_bytes()
    with disk.open_to_read(path) as stream:
        return stream.read()


def write_whole(path: AnyPath, content: bytes | pa.Buffer) -> None:
    if isinstance(path, S3Path):
        path.put(bytes(content))
        return
    make_folders(path.parent)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        disk.write(partial, content)
        move(partial, path)
    except BaseException as error:
        with suppress(OSError):
            disk.unlink(partial)
        if isinstance(error, OSError):  # a failed write does not say where
            raise OSError(error.errno, error.strerror, str(path)) from None
        raise


def make_folders(folder: Path) -> None:
    if not stat_of(folder):
        make_folders(folder.parent)
        disk.make_folder(folder)
        disk.sync(folder.parent)


def move(source: Path, target: AnyPath) -> None:
    """Puts a finished local file in its place."""
    if isinstance(target, S3Path):
        target.copy_from(source)
        return
    disk.sync(source)
    disk.rename(source, target)
    disk.sync(target.parent)


def duplicate(source: AnyPath, target: AnyPath) -> None:
    """Gives a file a second name: by a hard link where that is possible, and else by a copy."""
    if isinstance(target, S3Path):
        target.copy_from(source)
        return
    assert isinstance(source, Path)
    make_folders(target.parent)
    if not disk.link(source, target):
        disk.copy(source, target)
        disk.sync(target)
    disk.sync(target.parent)


def checksum_of(path: AnyPath) -> str:
    with path.open() if isinstance(path, S3Path) else disk.open_to_read(path) as stream:
        return hashlib.file_digest(stream, xxhash.xxh3_128).hexdigest()  # type: ignore[call-overload]


def stat_of(path: AnyPath) -> Stat | None:
    try:
        found = path.stat() if isinstance(path, S3Path) else disk.stat(path)
    except (FileNotFoundError, NotADirectoryError):
        return None
    return Stat(found.st_size, found.st_mtime_ns)


def files_below(folder: AnyPath) -> dict[str, Stat]:
    """Every file below the folder, by its relative path, sorted. A folder that cannot be listed is
    an error, and never taken for an empty one."""
    if isinstance(folder, S3Path):
        return dict(sorted(folder.listing().items()))
    found = {path.relative_to(folder).as_posix(): stat_of(path) for path in _walk(folder)}
    return {name: stat for name, stat in sorted(found.items()) if stat}


def _walk(folder: Path) -> Iterator[Path]:
    try:
        entries = disk.entries(folder)
    except (FileNotFoundError, NotADirectoryError):
        return
    for entry in entries:
        if entry.is_dir(follow_symlinks=False):
            yield from _walk(Path(entry))
        elif not entry.is_dir():
            yield Path(entry)


def remove(folder: AnyPath, names: Iterable[str]) -> None:
    """Removes the named files, and any folders below `folder` that this leaves empty."""
    for name in names:
        if isinstance(path := folder / name, S3Path):
            path.unlink()
            continue
        disk.unlink(path)
        for parent in path.parents[: name.count("/")]:
            if not disk.remove_if_empty(parent):
                break
