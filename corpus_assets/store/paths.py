"""What the store does to a file, whether it is on a disk or on S3."""

import hashlib
import os
import uuid
from contextlib import suppress
from pathlib import Path

import pyarrow as pa
import xxhash

from corpus_assets.store.s3 import S3Path, Stat

AnyPath = Path | S3Path


def write_whole(path: AnyPath, content: bytes | pa.Buffer) -> None:
    if isinstance(path, S3Path):
        path.put(bytes(content))
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        partial.write_bytes(content)
        partial.replace(path)
    except OSError as error:  # a failed write does not say where
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        partial.unlink(missing_ok=True)


def checksum_of(path: AnyPath) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, xxhash.xxh3_128).hexdigest()


def stat_of(path: AnyPath) -> Stat | None:
    try:
        found = path.stat()
    except (FileNotFoundError, NotADirectoryError):
        return None
    return Stat(found.st_size, found.st_mtime_ns)


def files_below(folder: AnyPath) -> dict[str, Stat]:
    """Every file below the folder, by its relative path, sorted."""
    if isinstance(folder, S3Path):
        return dict(sorted(folder.listing().items()))
    paths = (Path(parent, name) for parent, _, names in os.walk(folder) for name in names)
    found = {path.relative_to(folder).as_posix(): stat_of(path) for path in paths}
    return {name: stat for name, stat in sorted(found.items()) if stat}


def remove(folder: AnyPath, names: list[str]) -> None:
    """Removes the named files, and any folders below `folder` that this leaves empty."""
    for name in names:
        (path := folder / name).unlink(missing_ok=True)
        with suppress(OSError):
            for parent in path.parents[: name.count("/")] if isinstance(path, Path) else []:
                parent.rmdir()
