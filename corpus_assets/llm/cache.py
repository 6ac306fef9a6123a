"""Verdicts, stored as they arrive in immutable files, so that concurrent runs cannot clash."""

import threading
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

import xxhash
from pydantic_core import from_json, to_json

from corpus_assets.store.paths import AnyPath, files_below, write_whole

FLUSH_SECONDS = 1.0
READERS = 16  # on S3 each small file is a request


def key_of(text: str) -> str:
    return xxhash.xxh3_128_hexdigest(text.encode())


class VerdictCache:
    """The verdicts in one folder, all given with the same prompt, schema, model and sampling."""

    def __init__(self, folder: AnyPath) -> None:
        self.folder = folder
        self.added = 0
        self._known: dict[str, bytes] = {}
        self._unsaved: list[bytes] = []
        self._lock, self._flushing = threading.Lock(), threading.Lock()
        self._timer: threading.Timer | None = None
        # File names sort by time, so if a text has several verdicts, the earliest wins.
        paths = [folder / name for name in files_below(folder) if name.endswith(".jsonl")]
        with ThreadPoolExecutor(READERS) as readers:
            contents = readers.map(lambda path: path.read_bytes(), paths)
            for line in (line for content in contents for line in content.splitlines()):
                with suppress(ValueError, KeyError, TypeError):  # its text is judged again
                    self._known.setdefault(from_json(line)["key"], line)

    def get(self, key: str) -> Any:
        line = self._known.get(key)
        return line and from_json(line)["verdict"]

    def put(self, key: str, verdict: Any) -> None:
        with self._lock:
            if key in self._known:
                return
            self._known[key] = to_json({"key": key, "verdict": verdict})
            self._unsaved.append(self._known[key])
            self.added += 1
            if self._timer is None:
                self._timer = threading.Timer(FLUSH_SECONDS, self.flush)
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
                name = f"{time.time_ns():020}-{uuid.uuid4().hex[:12]}.jsonl"
                write_whole(self.folder / name, b"\n".join(lines) + b"\n")
                with self._lock:
                    del self._unsaved[: len(lines)]
