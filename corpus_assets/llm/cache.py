"""Verdicts, stored as they arrive in immutable files, so that concurrent runs cannot clash."""

import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

import xxhash

from corpus_assets.core.errors import CorpusError
from corpus_assets.store import verdicts
from corpus_assets.store.paths import AnyPath, files_below, read_whole, remove, write_whole
from corpus_assets.store.verdicts import KEY

FLUSH_SECONDS = 1.0
READERS = 16  # on S3 each small file is a request
# Files under `FULL_BYTES` are merged once there are more than `MOST_SMALL` of them.
FULL_BYTES, MOST_SMALL = 8 * 2**20, 32
# A longer line, such as a rewrite's, is not held in memory once it is in a full file.
LONG_LINE = 1000


def key_of(text: str) -> str:
    return xxhash.xxh3_128_hexdigest(text.encode())


class VerdictCache:
    """The verdicts in one folder, all given with the same prompt, schema, model and sampling.

    With `tidy`, it merges small files, and rewrites those that are damaged or have no checksums.
    """

    def __init__(
        self, folder: AnyPath, tidy: bool = True, on_new: Callable[[], None] = lambda: None
    ) -> None:
        self.folder, self._tidy, self._on_new = folder, tidy, on_new
        self._known: dict[bytes, bytes | str] = {}  # each key's line, or its file's name
        self._unsaved: list[bytes] = []
        self._loose: dict[str, list[bytes]] = {}  # the files to merge, each with its lines
        self._lock, self._flushing = threading.Lock(), threading.Lock()
        self._timer: threading.Timer | None = None
        faulty = False
        # File names sort by time, so if a text has several verdicts, the earliest wins.
        for name, content in _contents(folder):
            lines, sound = verdicts.sound_lines(name, content)
            first = [line for line in lines if self._known.setdefault(line[KEY], line) is line]
            current = sound and bool(verdicts.NAME.fullmatch(name))
            if not current or len(content) < FULL_BYTES:
                self._loose[name] = first
            else:
                self._release(name, first)
            faulty |= not current
        if faulty or len(self._loose) > MOST_SMALL:
            self._merge()

    def get(self, key: str) -> Any:
        return self.get_all([key])[0]

    def get_all(self, keys: list[str]) -> list[Any]:
        """Each key's verdict, or None. No file is read more than once."""
        known = {key: self._known.get(key) for key in map(str.encode, keys)}
        for name in {place for place in known.values() if isinstance(place, str)}:
            with suppress(FileNotFoundError):
                lines = verdicts.sound_lines(name, read_whole(self.folder / name))[0]
                known |= {line[KEY]: line for line in lines if known.get(line[KEY]) == name}
        for key in [key for key, place in known.items() if isinstance(place, str)]:
            known[key] = None  # its file was damaged or removed while in use
            self._known.pop(key, None)
        found = (known[key.encode()] for key in keys)
        return [verdicts.verdict_in(line) if isinstance(line, bytes) else None for line in found]

    def _release(self, name: str, lines: list[bytes]) -> None:
        self._known.update({line[KEY]: name for line in lines if len(line) > LONG_LINE})

    def put(self, key: str, verdict: Any) -> None:
        with self._lock:
            if key.encode() in self._known:
                return
            self._known[key.encode()] = line = verdicts.line_of(key, verdict)
            self._unsaved.append(line)
            self._on_new()
            if self._timer is None:
                self._timer = threading.Timer(FLUSH_SECONDS, self._flush_if_possible)
                self._timer.start()

    def flush(self) -> None:
        """Writes the unsaved verdicts to a new file, while more may arrive. If the write fails, the
        next flush tries them again."""
        with self._flushing:
            with self._lock:
                if self._timer:
                    self._timer.cancel()
                    self._timer = None
                lines = self._unsaved.copy()
            if lines:
                self._write(lines, f"{time.time_ns():020}")
                with self._lock:
                    del self._unsaved[: len(lines)]
            if len(self._loose) > MOST_SMALL:
                self._merge()

    def _flush_if_possible(self) -> None:
        with suppress(OSError, CorpusError):  # the flush at the end of the shard reports it
            self.flush()

    def _write(self, lines: list[bytes], moment: str) -> str:
        name, content = verdicts.file_of(lines, moment)
        write_whole(self.folder / name, content)
        if len(content) < FULL_BYTES:
            self._loose[name] = lines
        else:
            self._release(name, lines)
        return name

    def _merge(self) -> None:
        if not self._tidy:
            return
        merged = dict(self._loose)
        moment = min(merged)[:20] if min(merged)[:20].isdecimal() else "0" * 20
        lines = [line for each in merged.values() for line in each]
        written = {self._write(part, moment) for part in _parts(lines)}
        for name in sorted(merged.keys() - written):
            remove(self.folder, [name])
            del self._loose[name]


def _parts(lines: list[bytes]) -> Iterator[list[bytes]]:
    start = size = 0
    for end, line in enumerate(lines, 1):
        if (size := size + len(line) + 1) >= FULL_BYTES or end == len(lines):
            yield lines[start:end]
            start, size = end, 0


def _contents(folder: AnyPath) -> Iterator[tuple[str, bytes]]:
    """Each file's name and content. Another run may merge files while they are being read, so the
    folder is listed again if one has gone."""

    def read(name: str) -> bytes | None:
        with suppress(FileNotFoundError):
            return read_whole(folder / name)
        return None

    seen: set[str] = set()
    with ThreadPoolExecutor(READERS) as readers:
        while True:
            names = [n for n in files_below(folder) if n.endswith(".jsonl") and n not in seen]
            seen.update(names)
            missed = False
            # A few at a time, since files are read faster than they are used.
            batches = (names[start : start + READERS] for start in range(0, len(names), READERS))
            contents = (content for batch in batches for content in readers.map(read, batch))
            for name, content in zip(names, contents, strict=True):
                missed |= content is None
                if content is not None:
                    yield name, content
            if not missed:
                return
