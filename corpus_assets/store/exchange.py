"""Passes tables from one round of tasks to the next, through a scratch folder in the store.

A task `send`s its rows, each to a numbered bucket. They are stored as a part for each bucket. The
build sorts out which parts make each bucket, and hands that `Mail` to a task of the next round. So
the build itself never holds a row, and tasks need share nothing but the store.
"""

import math
import secrets
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
import xxhash

from corpus_assets.store.files import DamagedFileError, Store
from corpus_assets.store.paths import AnyPath, files_below
from corpus_assets.store.s3 import S3Error, S3Path, at_once

# Works like the built-in `map`, but each call is a task of the engine.
Spread = Callable[[Callable[[Any], Any], Sequence[Any]], Iterator[Any]]
# What `send` returns: a record for each part.
Parcel = np.ndarray
PART = np.dtype(
    [(name, np.uint64) for name in ("bucket", "file", "start", "size", "sum", "weight")]
)
# A table may have this column. `Mail.weight` is then its total.
WEIGHT = "_weight"
BUCKET = "_bucket"
# The most parts that a task makes, and the bytes that make one worth its cost. With more buckets
# than that, rows go in several passes, or the parts would grow with the square of the corpus.
ON_DISK, ON_S3 = (128, 2**19), (160, 2**20)


@dataclass(frozen=True)
class Mail:
    """The rows of one bucket, in the order of the parcels and then of their rows."""

    folder: AnyPath
    parts: np.ndarray
    is_shared: bool

    def __bool__(self) -> bool:
        return bool(len(self.parts))

    @property
    def weight(self) -> int:
        return int(self.parts["weight"].sum())

    def cut(self, size: int) -> list["Mail"]:
        """The same rows, as mails of about this many bytes."""
        numbers = (np.cumsum(self.parts["size"]) - self.parts["size"]) // size
        runs = np.split(self.parts, np.flatnonzero(np.diff(numbers)) + 1)
        return [replace(self, parts=run) for run in runs if len(run)]

    def read(self, schema: Any = None) -> pl.DataFrame:
        """`schema` gives the columns of a mail that has no rows."""
        if not self:
            return pl.DataFrame(schema=schema)
        each = at_once if isinstance(self.folder, S3Path) else map
        tables = each(self._part, self.parts[["file", "start", "size", "sum"]].tolist())
        return pl.DataFrame(pl.from_arrow(pa.concat_tables(tables), rechunk=False))

    def take(self) -> pl.DataFrame:
        """Reads the rows for the last time. On one machine that frees them, so that the next round
        can use their room. A cluster may run the task again."""
        table = self.read()
        if not self.is_shared:
            _remove(self.folder, map(_name, self.parts["file"].tolist()))
        return table

    def _part(self, part: tuple[int, int, int, int]) -> pa.Table:
        file, start, size, checksum = part
        path, content = self.folder / _name(file), b""
        with suppress(FileNotFoundError):
            if isinstance(path, S3Path):
                content = path.read_bytes(Range=f"bytes={start}-{start + size - 1}")
            else:
                with pa.OSFile(str(path)) as stream:
                    content = stream.read_buffer(size)
        if xxhash.xxh3_64_intdigest(content) != checksum:
            raise DamagedFileError(f"The scratch file {path} is missing or damaged. Build again.")
        return pa.ipc.open_stream(content).read_all()


@dataclass(frozen=True)
class Exchange:
    folder: AnyPath
    most_parts: int
    part_bytes: int
    is_shared: bool = False  # between machines

    def worth_sending(self, count: int) -> int:
        """How many bytes a task should have for `count` buckets, so that none gets a scrap."""
        return self._passes(count)[0] * self.part_bytes

    def send(self, table: pl.DataFrame, buckets: np.ndarray | int = 0, count: int = 1) -> Parcel:
        """`buckets` has each row's bucket, and `count` is the number of buckets."""
        buckets = np.broadcast_to(buckets, len(table)).astype(np.uint32)
        if (width := self._passes(count)[1]) > 1:
            table = table.with_columns(pl.Series(BUCKET, buckets))
        return self._written(table, buckets // width)

    def sort_out(self, parcels: Iterable[Parcel], count: int, spread: Spread) -> list[Mail]:
        """The mail of each bucket."""
        fan, width = self._passes(count)
        mails = self._by_bucket(parcels, math.ceil(count / width))
        while width > 1:
            width //= fan
            tasks = [part for mail in mails for part in mail.cut(fan * self.part_bytes)]
            parcels = spread(partial(self._passed_on, width), tasks)
            mails, before = self._by_bucket(parcels, math.ceil(count / width)), mails
            self.discard(before)
        return mails

    def collect(self, parcels: Iterable[Parcel]) -> Mail:
        """The mail of parcels that were sent to a single bucket."""
        return self._by_bucket(parcels, 1)[0]

    def discard(self, mails: Sequence[Mail]) -> None:
        """Frees the files of one round, once all of its mails have been read."""
        files = {file for mail in mails for file in mail.parts["file"].tolist()}
        _remove(self.folder, map(_name, files))

    def _passes(self, count: int) -> tuple[int, int]:
        """The parts that each pass makes of its rows, and the buckets in a part of the first."""
        passes = 1
        while self.most_parts**passes < count:
            passes += 1
        fan = next(n for n in range(1, self.most_parts + 1) if n**passes >= count)
        return fan, fan ** (passes - 1)

    def _by_bucket(self, parcels: Iterable[Parcel], count: int) -> list[Mail]:
        parts = np.concatenate([np.zeros(0, PART), *parcels])
        parts = parts[np.argsort(parts["bucket"], kind="stable")]
        starts = np.searchsorted(parts["bucket"], np.arange(1, count, dtype=np.uint64))
        return [Mail(self.folder, each, self.is_shared) for each in np.split(parts, starts)]

    def _passed_on(self, width: int, mail: Mail) -> Parcel:
        table = mail.take()
        buckets = table[BUCKET].to_numpy() // width
        return self._written(table.drop(BUCKET) if width == 1 else table, buckets)

    def _written(self, table: pl.DataFrame, buckets: np.ndarray) -> Parcel:
        if not len(table):
            return np.zeros(0, PART)
        # One pass has few parts, and numpy sorts 16-bit numbers far faster than wider ones.
        near = (buckets - (first := int(buckets.min()))).astype(np.uint16)
        lengths = np.bincount(near)
        if len(lengths) > 1:
            table = table[np.argsort(near, kind="stable")]
        weights = table[WEIGHT].to_numpy() if WEIGHT in table else np.zeros(0, np.int64)
        starts, parts = np.cumsum(lengths) - lengths, []
        # On S3 the parts share a file, which saves requests. On a disk each can be freed alone.
        together, file = BytesIO(), secrets.randbits(64)
        for number in np.flatnonzero(lengths).tolist():
            mine = slice(int(starts[number]), int(starts[number] + lengths[number]))
            content, start = _encoded(table[mine].rechunk().to_arrow()), together.tell()
            if isinstance(self.folder, Path):
                (self.folder / _name(file := secrets.randbits(64))).write_bytes(content)
            else:
                together.write(content)
            sums = xxhash.xxh3_64_intdigest(content), weights[mine].sum()
            parts.append((first + number, file, start, content.size, *sums))
        if isinstance(self.folder, S3Path):
            (self.folder / _name(file)).put(together.getvalue())
        return np.array(parts, PART)


@contextmanager
def exchanging(store: Store, between_machines: bool) -> Iterator[Exchange]:
    """Tasks on one machine use its disk, even if the store is on S3."""
    if not (between_machines and isinstance(store.root, S3Path)):
        with store.scratch() as scratch:
            yield Exchange(scratch, *ON_DISK, between_machines)
        return
    folder = store.root / f"scratch/{uuid.uuid4().hex}"
    try:
        yield Exchange(folder, *ON_S3, is_shared=True)
    finally:
        with suppress(S3Error):  # `corpus gc` frees what is left
            _remove(folder, files_below(folder))


def _name(file: int) -> str:
    return f"{file:016x}.arrows"


def _encoded(table: pa.Table) -> pa.Buffer:
    # Sized first, since a buffer that grows is copied again and again.
    with pa.ipc.new_stream(counter := pa.MockOutputStream(), table.schema) as writer:
        writer.write_table(table)
    content = pa.allocate_buffer(counter.size())
    with pa.ipc.new_stream(pa.FixedSizeBufferWriter(content), table.schema) as writer:
        writer.write_table(table)
    return content


def _remove(folder: AnyPath, names: Iterable[str]) -> None:
    if isinstance(folder, S3Path):
        at_once(S3Path.unlink, [folder / name for name in names])
    else:
        for name in names:
            (folder / name).unlink(missing_ok=True)
