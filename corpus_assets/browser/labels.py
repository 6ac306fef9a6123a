"""The labels that a reader gives, in a file that `corpus judge eval` and `train` read. A label
names its document by its id and its text, since a key is only a place in a source."""

import json
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from corpus_assets.browser.library import Library, each_of
from corpus_assets.build.story import Story
from corpus_assets.core.columns import VERDICT
from corpus_assets.core.errors import CorpusError
from corpus_assets.store.paths import write_whole


class Name(NamedTuple):
    corpus: str
    id: str  # empty if the source gives none
    chars: int  # as read, so that only the texts of that length need a look
    fingerprint: str


KNOWN = pl.Schema({**Name.__annotations__, "keep": bool})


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

    def of(self, library: Library, rows: pl.DataFrame) -> pl.Series:
        """Whether each of these rows of the index is good. Null if it has no label."""
        known = pl.DataFrame(
            [(*name, keep) for name, keep in self.all().items()], KNOWN, orient="row"
        )
        rows = rows.select("part", "key", pl.col("corpus").cast(str), pl.col("chars").cast(int))
        possible = rows.join(known, on=["corpus", "chars"], how="semi")

        def with_fingerprints(mine: pl.DataFrame) -> pl.DataFrame:
            part = library.parts[mine["part"][0]]
            mine = mine.join(part.own_ids(mine["key"]), on="key")
            mine = mine.join(known, on=["id", "chars"], how="semi")
            return mine.join(part.fingerprints(mine["key"]), on="key")

        if not (found := each_of(with_fingerprints, possible.partition_by("part"))):
            return pl.repeat(None, len(rows), dtype=pl.Boolean, eager=True)
        labelled = pl.concat(found).join(known, on=list(Name._fields))
        return rows.join(labelled, on=["part", "key"], how="left", maintain_order="left")["keep"]

    def set(self, library: Library, row: dict[str, Any], keep: bool | None) -> None:
        """None takes the label back. Lines that are no label of this document stay as they are."""
        story = library.story(row["part"], row["key"])
        if not story.revisions:
            raise CorpusError("This record's text is not stored, so it cannot be labelled.")
        part, keys = library.parts[row["part"]], pl.Series([row["key"]], dtype=pl.UInt64)
        id, fingerprint = part.own_ids(keys)["id"][0], part.fingerprints(keys)["fingerprint"][0]
        name = Name(row["corpus"], id, row["chars"], fingerprint)
        new = [] if keep is None else [json.dumps(_row(name, story, keep), ensure_ascii=False)]
        with self._lock:
            lines = [line for line in self._lines() if (_label_in(line) or [None])[0] != name]
            if lines or new or self.path.exists():
                lines += [line.encode() for line in new]
                write_whole(self.path, b"".join(line + b"\n" for line in lines))


def _label_in(line: bytes) -> tuple[Name, bool] | None:
    with suppress(ValueError, LookupError, TypeError):
        row = json.loads(line)
        if isinstance(chars := row["chars"], int) and 0 <= chars < 2**32:
            id = "" if row["id"] == row["key"] else str(row["id"])
            return Name(str(row["corpus"]), id, chars, str(row["fingerprint"])), row["keep"] is True
    return None


def _row(name: Name, story: Story, keep: bool) -> dict[str, Any]:
    """The text is the one that the judge saw, or else the last."""
    judges = (each.stage for each in story.shard.layers if VERDICT.keys() <= set(each.columns))
    seen = story.seen_by(next(judges, None))
    assert seen
    return {
        "id": story.place["id"],
        "keep": keep,
        "language": story.place["language"],
        "category": story.place["category"],
        "source": story.dataset,
        "corpus": name.corpus,
        "key": f"{story.key:016x}",
        "chars": name.chars,
        "fingerprint": name.fingerprint,
        "text": "".join(mark.text for mark in seen.marked(0, len(seen.all[0].text))),
    }
