"""Puts a whole corpus in order, holding one slice of it in memory at a time."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow as pa

SLICE_BYTES = 48 * 2**20
# The most slices in one pass. A slice that comes out too large is sliced again, which keeps the
# time proportional to the corpus.
MOST_SLICES = 128


def spread(sizes: np.ndarray) -> np.ndarray:
    """Ranks that keep rows in this order, and give slices of about equal size."""
    ends = np.cumsum(sizes + 1, dtype=np.uint64)
    return ends * np.uint64((2**64 - 1) // int(ends.max(initial=1)))


def in_order(frames: Iterator[pl.DataFrame], size: int, scratch: Path) -> Iterator[pl.DataFrame]:
    """Sorts the rows by `rank`, whose values must be spread evenly over 64 bits. `size` is an upper
    bound on the rows' bytes."""
    if size >= SLICE_BYTES:
        scratch.mkdir(exist_ok=True)
        yield from map(_loaded, _slices(frames, size, 0, 2**64 - 1, scratch / "slice"))
    elif parts := list(frames):
        yield _sorted(parts)


def _sorted(parts: Iterable[pl.DataFrame]) -> pl.DataFrame:
    return pl.concat(parts).sort("rank", maintain_order=True)


def _loaded(path: Path) -> pl.DataFrame:
    return _sorted([pl.DataFrame(pa.concat_tables(_taken_from(path)))])


def _slices(
    frames: Iterator[pl.DataFrame], size: int, low: int, high: int, stem: Path
) -> Iterator[Path]:
    """Splits the rows into files by ranges of rank, and yields the files in order. How many there
    are does not affect the final order."""
    count = min(size // SLICE_BYTES + 2, MOST_SLICES)
    firsts = np.array([low + (high - low + 1) * n // count for n in range(count)], np.uint64)
    ranges: dict[int, tuple[int, int]] = {}
    for table in _batches(frames):
        ranks = table["rank"].to_numpy()
        for number, (start, end) in enumerate(pairwise([*ranks.searchsorted(firsts), len(ranks)])):
            if start < end:
                _append(table[start:end], Path(f"{stem}-{number}"))
                least, most = ranges.get(number, (high, low))
                ranges[number] = min(least, int(ranks[start])), max(most, int(ranks[end - 1]))
    for number, (least, most) in sorted(ranges.items()):
        path = Path(f"{stem}-{number}")
        if (held := path.stat().st_size) > 1.5 * SLICE_BYTES and least < most:
            yield from _slices(map(pl.DataFrame, _taken_from(path)), held, least, most, path)
        else:
            yield path


def _batches(frames: Iterator[pl.DataFrame]) -> Iterator[pa.Table]:
    """Gathers the frames into large sorted tables, so that slices are not written in scraps."""
    batch: list[pl.DataFrame] = []
    size = 0.0
    for frame in frames:
        batch.append(frame)
        if (size := size + frame.estimated_size()) >= SLICE_BYTES / 2:
            table, batch, size = _sorted(batch).to_arrow(), [], 0
            yield table
    if batch:
        yield _sorted(batch).to_arrow()


def _append(table: pa.Table, path: Path) -> None:
    with pa.OSFile(str(path), "a") as file, pa.ipc.new_stream(file, table.schema) as writer:
        writer.write_table(table)


def _taken_from(path: Path) -> Iterator[pa.Table]:
    with pa.OSFile(str(path)) as file:
        while file.tell() < file.size():
            yield pa.ipc.open_stream(file).read_all()
    path.unlink()
