"""Puts a whole corpus in order, holding one slice of it in memory at a time."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow as pa

SLICE_BYTES = 128 * 2**20


def spread(sizes: np.ndarray) -> np.ndarray:
    """Ranks that keep rows in this order, and give slices of about equal size."""
    ends = np.cumsum(sizes + 1, dtype=np.uint64)
    return ends * np.uint64((2**64 - 1) // int(ends.max(initial=1)))


def in_order(frames: Iterator[pl.DataFrame], size: int, scratch: Path) -> Iterator[pl.DataFrame]:
    """Sorts rows by `rank`, which is spread evenly over 64 bits. `size` bounds their bytes."""
    slices = size // SLICE_BYTES + 1
    for parts in [list(frames)] if slices == 1 else _through_disk(frames, slices, scratch):
        if parts:
            yield pl.concat(parts).sort("rank", maintain_order=True)
            parts.clear()


def _through_disk(
    frames: Iterator[pl.DataFrame], slices: int, scratch: Path
) -> Iterator[list[pl.DataFrame]]:
    """Each slice is a range of ranks, so the number of slices does not change the order."""
    scratch.mkdir(exist_ok=True)
    for frame in frames:
        numbers = (frame["rank"].to_numpy() >> np.uint64(32)) * np.uint64(slices) >> np.uint64(32)
        sliced = frame.with_columns(slice=numbers)
        for (number,), part in sliced.partition_by(
            "slice", as_dict=True, include_key=False
        ).items():
            table = part.to_arrow()
            # Opened each time: a large corpus has more slices than a process may have open files.
            with (
                (scratch / str(number)).open("ab") as file,
                pa.ipc.new_stream(file, table.schema) as writer,
            ):
                writer.write_table(table)
    for number in range(slices):
        if (path := scratch / str(number)).exists():
            yield list(_streams_in(path))
            path.unlink()


def _streams_in(path: Path) -> Iterator[pl.DataFrame]:
    with pa.OSFile(str(path)) as file:
        while file.tell() < file.size():
            yield pl.DataFrame(pa.ipc.open_stream(file).read_all())
