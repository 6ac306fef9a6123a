"""Exports are built whole in the store, and then published together."""

import ctypes
import shutil
from collections.abc import Callable, Mapping
from pathlib import Path

import xxhash

from corpus_assets.core.keys import cache_key
from corpus_assets.store.files import Store
from corpus_assets.store.locks import locked
from corpus_assets.store.manifest import File
from corpus_assets.store.paths import checksum_of, files_below, remove
from corpus_assets.store.s3 import S3Path

SUCCESS = "_SUCCESS"
AT_FDCWD, RENAME_EXCHANGE = -100, 2


def exported_name(path: str) -> str:
    """A staged file's path relative to `export/`."""
    return path.split("/", 3)[3]


def store_folder(
    store: Store, folder: str, write: Callable[[Path], None], each: Callable = map
) -> list[File]:
    """Writes one folder of the export to `store/staged/`, under a cache key of its content."""
    with store.scratch() as scratch:
        write(scratch)
        sizes = {name: stat.st_size for name, stat in files_below(scratch).items()}
        checksums = each(checksum_of, [scratch / name for name in sizes])
        found = list(zip(sizes, sizes.values(), checksums, strict=True))
        files, prefix = [], f"store/staged/{cache_key(folder, found)}/{folder}"
        for name, size, checksum in found:
            files.append(File(path=f"{prefix}/{name}", size=size, checksum=checksum))
            if isinstance(target := store.output / files[-1].path, S3Path):
                target.copy_from(scratch / name)
            else:
                target.parent.mkdir(parents=True, exist_ok=True)
                (scratch / name).replace(target)
        return files


def publish(store: Store, files: Mapping[str, File], documents: Mapping[str, str]) -> list[File]:
    """Replaces `export/` with the stored `files` and the texts in `documents`. Both are keyed by
    their paths in `export/`."""
    contents = {name: text.encode() for name, text in documents.items()}
    published = [file.model_copy(update={"path": f"export/{name}"}) for name, file in files.items()]
    if isinstance(store.output, S3Path):
        contents[SUCCESS] = b""
    for name, content in contents.items():
        checksum = xxhash.xxh3_128_hexdigest(content)
        published.append(File(path=f"export/{name}", size=len(content), checksum=checksum))
    with locked(store.root, "publish"):
        if isinstance(store.output, S3Path):
            _by_marker(store.output, files, contents)
        else:
            with store.scratch() as scratch:
                _by_rename(store.output, files, contents, scratch)
        needed = {file.path.removeprefix("store/staged/") for file in files.values()}
        staged = store.root / "staged"
        remove(staged, [name for name in files_below(staged) if name not in needed])
    return published


def _by_marker(output: S3Path, files: Mapping[str, File], contents: Mapping[str, bytes]) -> None:
    """Publishes to S3, which cannot rename. `_SUCCESS` is removed first and written last, so the
    export is whole whenever that file exists."""
    export = output / "export"
    (export / SUCCESS).unlink()
    for name, file in files.items():
        (export / name).copy_from(output / file.path)
    remove(export, [name for name in files_below(export) if name not in {*files, *contents}])
    for name, content in contents.items():  # the marker is last
        (export / name).put(content)


def _by_rename(
    output: Path, files: Mapping[str, File], contents: Mapping[str, bytes], scratch: Path
) -> None:
    (new := scratch / "export").mkdir()
    for name, file in files.items():
        (new / name).parent.mkdir(parents=True, exist_ok=True)
        try:
            (new / name).hardlink_to(output / file.path)
        except OSError:  # a file system without hard links
            shutil.copyfile(output / file.path, new / name)
    for name, content in contents.items():
        (new / name).write_bytes(content)
    if not (export := output / "export").exists():
        new.rename(export)
    elif not _exchanged(new, export):
        export.rename(scratch / "old")
        new.rename(export)


def _exchanged(first: Path, second: Path) -> bool:
    """Swaps two folders in one step, so that there is no moment without an export. Returns False
    where the system cannot, since only Linux has the call."""
    if not (exchange := getattr(ctypes.CDLL(None), "renameat2", None)):
        return False
    return exchange(AT_FDCWD, bytes(first), AT_FDCWD, bytes(second), RENAME_EXCHANGE) == 0
