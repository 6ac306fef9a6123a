"""The labels that a reader gives, in a file that `corpus judge eval` and `train` read."""

import json
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from corpus_assets.build.story import Story
from corpus_assets.core.columns import VERDICT
from corpus_assets.core.errors import CorpusError
from corpus_assets.store.paths import write_whole

Name = tuple[str, int]  # a corpus and a key


class Labels:
    def __init__(self, path: Path) -> None:
        self.path, self._lock = path, threading.Lock()
        self._known: tuple[object, dict[Name, bool]] = None, {}

    def _lines(self) -> list[bytes]:
        try:
            return self.path.read_bytes().removeprefix(b"\xef\xbb\xbf").splitlines()
        except FileNotFoundError:
            return []

    def all(self) -> dict[Name, bool]:
        """Whether each labelled document is good."""
        stat = self.path.stat() if self.path.exists() else None
        if (stamp := stat and (stat.st_ino, stat.st_size, stat.st_mtime_ns)) != self._known[0]:
            self._known = stamp, dict(filter(None, map(_label_in, self._lines())))
        return self._known[1]

    def set(self, corpus: str, story: Story, keep: bool | None) -> None:
        """None takes the label back. Lines that are no label of this document stay as they are."""
        new = [] if keep is None else [json.dumps(_row(corpus, story, keep), ensure_ascii=False)]
        with self._lock:
            name = corpus, story.key
            lines = [line for line in self._lines() if (_label_in(line) or [None])[0] != name]
            if lines or new or self.path.exists():
                lines += [line.encode() for line in new]
                write_whole(self.path, b"".join(line + b"\n" for line in lines))


def _label_in(line: bytes) -> tuple[Name, bool] | None:
    with suppress(ValueError, LookupError, TypeError):
        row = json.loads(line)
        return (row["corpus"], int(row["key"], 16)), row["keep"] is True
    return None


def _row(corpus: str, story: Story, keep: bool) -> dict[str, Any]:
    """The text is the one that the judge saw, or else the last."""
    judges = (each.stage for each in story.shard.layers if VERDICT.keys() <= set(each.columns))
    if not (seen := story.seen_by(next(judges, None))):
        raise CorpusError("This record's text is not stored, so it cannot be labelled.")
    text = "".join(mark.text for mark in seen.marked(0, len(seen.all[0].text)))
    return {
        "id": story.place["id"],
        "keep": keep,
        "language": story.place["language"],
        "category": story.place["category"],
        "source": story.shard.dataset,
        "corpus": corpus,
        "key": f"{story.key:016x}",
        "text": text,
    }
