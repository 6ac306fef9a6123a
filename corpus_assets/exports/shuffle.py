"""Puts a whole corpus in a seeded order, holding one slice of it in memory at a time."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow as pa

from corpus_assets.text.hashes import ranks

SLICE_BYTES = 192 * 2**20


def shuffled(
    frames: Iterator[pl.DataFrame], size: int, seed: int, scratch: Path
) -> Iterator[pl.DataFrame]:
    """Orders rows by the hash of their `key`, which is then dropped. `size` bounds their bytes."""
    ranked = (frame.with_columns(key=ranks(frame["key"], seed, "shuffle")) for frame in frames)
    slices = size // SLICE_BYTES + 1
    for parts in [list(ranked)] if slices == 1 else _through_disk(ranked, slices, scratch):
        if parts:
            yield pl.concat(parts).sort("key").drop("key")


def _through_disk(
    frames: Iterator[pl.DataFrame], slices: int, scratch: Path
) -> Iterator[list[pl.DataFrame]]:
    """Each slice is a range of ranks, so the number of slices does not change the order."""
    for frame in frames:
        numbers = (frame["key"].to_numpy() >> np.uint64(32)) * np.uint64(slices) >> np.uint64(32)
        parts = frame.with_columns(slice=numbers).partition_by(
            "slice", as_dict=True, include_key=False
        )
        for (number,), part in parts.items():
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
