"""Writes sorted slices as numbered files of bounded size, with a task for each file.

A row belongs to the file in which its first byte falls, counted from the first row of all. So each
task knows its rows from the sizes of the slices, and the files do not depend on the tasks.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import polars as pl

from corpus_assets.build import sorting
from corpus_assets.core.export import Rows
from corpus_assets.store.exchange import WEIGHT, Mail, Spread
from corpus_assets.store.files import Store
from corpus_assets.store.manifest import File
from corpus_assets.store.paths import duplicate, remove, stat_of
from corpus_assets.store.publishing import exported_name, store_folder

# Writes rows into a folder, as files numbered from 0. It is told the bytes that came before them.
Write = Callable[[Rows, Path, int], None]
NUMBER = re.compile(r"\d+(?=\.\w+$)")


@dataclass
class Written:
    files: list[File] = field(default_factory=list)
    # The first and the last rank of each file that has rows.
    spans: list[tuple[int, int]] = field(default_factory=list)
    rows: int = 0
    documents: int = 0  # a document's pieces share its rank


@dataclass(frozen=True)
class _Task:
    low: int
    high: int
    slices: list[Mail]
    before: int  # the bytes before the first of the slices
    shared: set[int]  # the places of the slices that reach into another task's bytes


def write_numbered(
    store: Store, folder: str, slices: list[Mail], file_bytes: int, write: Write, spread: Spread
) -> Written:
    ends = np.cumsum([mail.weight for mail in slices], dtype=np.int64)
    starts = ends - [mail.weight for mail in slices]
    # Small files share a task, or each would have a whole slice read for it.
    step = file_bytes * (sorting.SLICE_BYTES // file_bytes + 1)
    tasks = []
    for low in range(0, int(ends[-1]) + 1, step):
        first, last = np.searchsorted(ends, low), np.searchsorted(starts, low + step)
        reach = (starts[first:last] < low) | (ends[first:last] >= low + step)
        shared = set(np.flatnonzero(reach).tolist())
        tasks.append(_Task(low, low + step, slices[first:last], int(starts[first]), shared))
    whole = Written()
    for part in spread(partial(_write, store, folder, file_bytes, write), tasks):
        whole.files += [_numbered(store, f, n) for n, f in enumerate(part.files, len(whole.files))]
        whole.spans += part.spans
        whole.rows += part.rows
        whole.documents += part.documents
    return whole


def _renamed(name: str, number: int) -> str:
    return NUMBER.sub(f"{number:05}", name)


def _numbered(store: Store, file: File, number: int) -> File:
    """Closes the gap in the numbers that a row larger than a file leaves."""
    name = exported_name(file.path)
    if _number_of(name) == number:
        return file
    path = f"store/staged/{file.checksum}/{_renamed(name, number)}"
    remove(store.root, [path.removeprefix("store/")] if stat_of(store.output / path) else [])
    duplicate(store.output / file.path, store.output / path)
    return file.model_copy(update={"path": path})


def _write(store: Store, folder: str, file_bytes: int, write: Write, task: _Task) -> Written:
    written = Written()
    spans: dict[int, tuple[int, int]] = {}

    def mine() -> Iterator[tuple[int, pl.DataFrame]]:
        before = task.before
        for table in sorting.in_order(task.slices, task.shared):
            sizes, ranks = table[WEIGHT].to_numpy(), table["rank"].to_numpy()
            starts = before + np.cumsum(sizes) - sizes
            before += int(sizes.sum())
            rows = slice(*np.searchsorted(starts, [task.low, task.high]))
            if rows.start == rows.stop:
                continue
            written.rows += int(rows.stop - rows.start)
            written.documents += int(np.r_[True, ranks[1:] != ranks[:-1]][rows].sum())
            numbers, firsts = np.unique(starts[rows] // file_bytes, return_index=True)
            for number, run in zip(numbers, np.split(ranks[rows], firsts[1:]), strict=True):
                spans[number] = spans.get(number, (int(run[0]), 0))[0], int(run[-1])
            yield int(starts[rows.start]), table[rows].drop("rank", WEIGHT)

    frames = mine()
    if not (first := list(islice(frames, 1))) and task.low:
        return written
    before = first[0][0] if first else 0

    def rows() -> Rows:
        while first:  # popped, so that it is not held to the end
            yield first.pop()[1]
        yield from (frame for _, frame in frames)

    def write_here(scratch: Path) -> None:
        write(rows(), scratch, before)
        for number, path in reversed([*enumerate(sorted(scratch.iterdir(), key=_number_of))]):
            path.rename(path.with_name(_renamed(path.name, before // file_bytes + number)))

    written.files = sorted(
        store_folder(store, folder, write_here), key=lambda f: _number_of(f.path)
    )
    written.spans = list(spans.values())
    return written


def _number_of(path: Path | str) -> int:
    return int(NUMBER.findall(str(path))[0])
