"""Every operation of the store on a local disk, one function for each.

The store changes its files only through these, apart from scratch files that nothing relies on. So
the tests can make each operation fail in turn, and can tell what a power cut would leave.
"""

import ctypes
import errno
import os
import shutil
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa

AT_FDCWD, RENAME_EXCHANGE = -100, 2
# What a system or a file system answers if it lacks the operation.
UNSUPPORTED = (errno.EINVAL, errno.ENOSYS, errno.ENOTSUP)


def open_to_read(path: Path) -> BinaryIO:
    return path.open("rb")


def stat(path: Path) -> os.stat_result:
    return path.stat()


def entries(folder: Path) -> list[os.DirEntry]:
    return sorted(os.scandir(folder), key=lambda entry: entry.name)


def write(path: Path, content: bytes | pa.Buffer) -> None:
    path.write_bytes(content)


def copy(source: Path, target: Path) -> None:
    shutil.copyfile(source, target)


def sync(path: Path) -> None:
    """Makes a file's content, or a folder's list of names, outlast a power cut."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno not in UNSUPPORTED:
            raise
    finally:
        os.close(descriptor)


def make_folder(path: Path) -> None:
    path.mkdir(exist_ok=True)


def rename(source: Path, target: Path) -> None:
    source.replace(target)


def exchange(first: Path, second: Path) -> bool:
    """Swaps two folders in one step. Returns False where the system cannot."""
    if not (call := getattr(ctypes.CDLL(None, use_errno=True), "renameat2", None)):
        return False
    if call(AT_FDCWD, bytes(first), AT_FDCWD, bytes(second), RENAME_EXCHANGE) == 0:
        return True
    if (code := ctypes.get_errno()) in UNSUPPORTED:
        return False
    raise OSError(code, os.strerror(code), str(second))


def link(source: Path, target: Path) -> bool:
    """Makes a hard link. Returns False where the file system cannot."""
    try:
        target.hardlink_to(source)
    except OSError as error:
        if error.errno not in (*UNSUPPORTED, errno.EPERM, errno.EXDEV, errno.EMLINK):
            raise
        return False
    return True


def protect(path: Path) -> None:
    """Makes a file read-only, where the file system and the file's owner allow that."""
    try:
        path.chmod(path.stat().st_mode & 0o555)
    except OSError as error:
        if error.errno not in (*UNSUPPORTED, errno.EPERM):
            raise


def touch(path: Path) -> None:
    os.utime(path)


def unlink(path: Path) -> None:
    path.unlink(missing_ok=True)


def remove_if_empty(folder: Path) -> bool:
    try:
        folder.rmdir()
    except OSError as error:
        if error.errno not in (errno.ENOTEMPTY, errno.ENOENT, errno.ENOTDIR, errno.EBUSY):
            raise
        return False
    return True
