"""A file inside a zip archive, which is read as if it lay in a folder of the archive's name."""

import os
import zipfile
from dataclasses import dataclass
from functools import lru_cache
from pathlib import PurePosixPath
from typing import IO, Any

import webencodings

from corpus_assets.core.reader import BrokenFileError, Readable

# No text is packed this tightly. A larger file that is, was made to fill the disk.
LARGE, MOST_RATIO = 2**28, 200
UTF8_NAMES, ENCRYPTED = 0x800, 0x1


def is_archive(path: Readable) -> bool:
    return path.name.lower().endswith(".zip")


@dataclass(frozen=True)
class Member:
    archive: Any
    entry: str  # its name, as `zipfile` spells it
    inner: str  # its name, as its maker did
    size: int  # packed

    def __str__(self) -> str:
        return f"{self.archive}/{self.inner}"

    @property
    def name(self) -> str:
        return PurePosixPath(self.inner).name

    def stat(self) -> Any:
        return self.archive.stat()

    def open(self, mode: str = "rb") -> IO[bytes]:
        archive = _opened(self.archive, _stamp(self.archive))
        try:
            return archive.open(require_harmless(archive.getinfo(self.entry)))
        except (KeyError, NotImplementedError) as error:
            raise BrokenFileError(str(error)) from None


def require_harmless(info: zipfile.ZipInfo) -> zipfile.ZipInfo:
    if info.flag_bits & ENCRYPTED:
        raise BrokenFileError("it needs a password. Unpack it first")
    if info.file_size > max(LARGE, MOST_RATIO * info.compress_size):
        raise BrokenFileError(
            f"it unpacks to {info.file_size / 2**20:,.0f} MiB, over {MOST_RATIO} times its size"
        )
    return info


def _stamp(path: Readable) -> tuple:
    return (stat := path.stat()).st_size, stat.st_mtime_ns, getattr(stat, "st_ctime_ns", None)


@lru_cache(maxsize=4)
def _opened(path: Readable, stamp: tuple) -> zipfile.ZipFile:
    """Kept open, since reading its list of files for each of them would take quadratic time."""
    return zipfile.ZipFile(path.open("rb"))


def members(path: Any, encoding: str) -> list[Member]:
    """Sorted, and without hidden files. Names that are not marked as UTF-8 are in `encoding`."""
    found = []
    for info in _opened(path, _stamp(path)).infolist():
        name = info.filename
        if not info.flag_bits & UTF8_NAMES:
            name = _decoded(name.encode("cp437"), encoding)
        parts = PurePosixPath(name).parts
        if not info.is_dir() and not any(part[0] in "./" or part == "__MACOSX" for part in parts):
            found.append(Member(path, info.filename, name, info.compress_size))
    return sorted(found, key=lambda member: member.inner)


def _decoded(name: bytes, encoding: str) -> str:
    return os.fsdecode(name) if encoding == "utf-8" else webencodings.decode(name, encoding)[0]
