"""A local output whose operations can fail, and a model of what a power cut would leave of it."""

import errno
import inspect
import os
import shutil
import stat
import threading
from contextlib import contextmanager, suppress
from pathlib import Path
from unittest import mock

from corpus_assets.store import disk

OPERATIONS = {
    name: function
    for name, function in vars(disk).items()
    if inspect.isfunction(function) and function.__module__ == disk.__name__
}
# A build has threads, and the files must stand still while a power cut is modelled.
ONE_AT_A_TIME = threading.RLock()


class Durable:
    """What has been synced. It watches `os.fsync` itself, so it takes nothing on trust: a file's
    content is as at the file's last sync, and a folder's names are as at the folder's."""

    def __init__(self, top):
        self.top, self.contents, self.names, self._open = top, {}, {}, {}
        for path in [top, *top.rglob("*")]:
            self.note(path)

    def note(self, path):
        inode = self._inode(path)
        if path.is_dir():
            self.names[inode] = self._entries(path)
        else:
            self.contents[inode] = path.read_bytes(), path.stat().st_mtime_ns

    def _inode(self, path):
        # Held open, so that no other file gets its number.
        descriptor = os.open(path, os.O_RDONLY)
        if self._open.setdefault(inode := os.fstat(descriptor).st_ino, descriptor) != descriptor:
            os.close(descriptor)
        return inode

    def _entries(self, folder):
        found = {}
        for path in folder.iterdir():
            with suppress(FileNotFoundError):  # another thread's scratch file has just gone
                found[path.name] = self._inode(path)
        return found

    def image(self, keep_names, folder=None, inode=None):
        """With `keep_names` every name survives, and only unsynced content is lost, as on a file
        system that journals its folders."""
        folder = folder or self.top
        inode = inode or self._inode(folder)
        found = {}
        for name, child in (
            self._entries(folder) if keep_names else self.names.get(inode, {})
        ).items():
            if stat.S_ISDIR(os.fstat(self._open[child]).st_mode):
                found[name] = self.image(keep_names, folder / name, child)
            else:
                found[name] = (child, *self.contents.get(child, (b"", 0)))
        return found

    def close(self):
        for descriptor in self._open.values():
            os.close(descriptor)


class Disk:
    modes = ("once", "onward", "power cut", "power cut, names kept")
    has_marker = False

    def __init__(self, top):
        self.top, self.output = top, str(top / "out")
        top.mkdir()

    def files(self):
        paths = (path for path in Path(self.output).rglob("*") if path.is_file())
        return {path.relative_to(self.output).as_posix(): path.read_bytes() for path in paths}

    def write(self, name, content):
        Path(self.output, name).write_bytes(content)

    def save(self):
        image = (durable := Durable(self.top)).image(keep_names=True)
        durable.close()
        return image

    def restore(self, image):
        def make(folder, entries):
            folder.mkdir()
            for name, entry in entries.items():
                if isinstance(entry, dict):
                    make(folder / name, entry)
                elif entry[0] in made:
                    (folder / name).hardlink_to(made[entry[0]])
                else:
                    (path := made.setdefault(entry[0], folder / name)).write_bytes(entry[1])
                    os.utime(path, ns=(entry[2], entry[2]))

        made = {}
        shutil.rmtree(self.top)
        make(self.top, image)

    @contextmanager
    def watched(self, before):
        """Calls `before` with the words for each operation, just before it is done."""

        def wrapped(name, function):
            def operation(*arguments):
                with ONE_AT_A_TIME:
                    if inside := [a for a in arguments if str(a).startswith(str(self.top))]:
                        before(f"{name} {os.path.relpath(inside[-1], self.top)}")
                    return function(*arguments)

            return operation

        with mock.patch.multiple(disk, **{n: wrapped(n, f) for n, f in OPERATIONS.items()}):
            yield

    @contextmanager
    def failing(self, mode, at, done):
        def before(words):
            done.append(words)
            if len(done) == at or (mode == "onward" and len(done) > at):
                raise OSError(errno.EIO, os.strerror(errno.EIO), words)

        with self.watched(before):
            yield

    @contextmanager
    def power_cuts(self, mode, note):
        """Passes `note` each operation, and what a power cut just before it would leave."""
        durable, keep_names = Durable(self.top), mode.endswith("kept")

        def fsync(descriptor):
            if (path := Path(f"/proc/self/fd/{descriptor}").readlink()).is_relative_to(self.top):
                durable.note(path)

        def cut(words):
            note(words, durable.image(keep_names))

        with mock.patch("os.fsync", fsync), self.watched(cut):
            yield
        cut("the end")
        durable.close()
