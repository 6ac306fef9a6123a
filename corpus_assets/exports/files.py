"""Writes rows as numbered files of bounded size. With no rows, it writes one empty file."""

from collections.abc import Iterator, Mapping
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

ROW_GROUP_BYTES = 32 * 2**20


def write_jsonl(
    rows: Iterator[pl.DataFrame],
    shape: list[pl.Expr],
    folder: Path,
    stem: str,
    file_bytes: int,
    before: int = 0,
) -> None:
    """`shape` has the expressions that turn a row into the fields of a JSON line. `before` is the
    bytes of earlier rows that are written elsewhere, which tells where the first file ends."""
    (folder / f"{stem}_00000.jsonl").touch()
    for number, parts in enumerate(_cut(rows, file_bytes, before)):
        with (folder / f"{stem}_{number:05}.jsonl").open("wb") as file:
            for part in parts:
                part.select(shape).write_ndjson(file)


def write_parquet(
    rows: Iterator[pl.DataFrame],
    dtypes: Mapping[str, Any],
    folder: Path,
    stem: str,
    file_bytes: int,
    before: int = 0,
) -> None:
    schema = (empty := pl.DataFrame(schema=dtypes).to_arrow()).schema
    pq.write_table(empty, folder / f"{stem}_00000.parquet", store_schema=False)
    for number, parts in enumerate(_cut(rows, file_bytes, before)):
        with pq.ParquetWriter(
            folder / f"{stem}_{number:05}.parquet",
            schema,
            compression="zstd",
            use_dictionary=[name for name in dtypes if name not in ("key", "id", "text")],
            write_statistics=[name for name in dtypes if name != "text"],
            store_schema=False,
        ) as writer:
            for group in _cut(parts, ROW_GROUP_BYTES):
                # Arrow's form is the smaller, so each part is converted as it comes.
                writer.write_table(pa.concat_tables(p.to_arrow() for p in group).combine_chunks())


def _cut(
    rows: Iterator[pl.DataFrame], limit: int, before: int = 0
) -> Iterator[Iterator[pl.DataFrame]]:
    """Regroups the rows into runs of about `limit` bytes, ignoring where the frames end."""
    for _, run in groupby(_numbered(rows, limit, before), lambda pair: pair[0]):
        yield (part for _, part in run)


def _numbered(
    rows: Iterator[pl.DataFrame], limit: int, before: int
) -> Iterator[tuple[int, pl.DataFrame]]:
    for frame in filter(len, rows):
        sizes = row_bytes(frame)
        ends = before + np.cumsum(sizes)
        numbers, starts, lengths = np.unique(
            (ends - sizes) // limit, return_index=True, return_counts=True
        )
        before = ends[-1]
        for number, start, length in zip(numbers, starts, lengths, strict=True):
            yield number, frame.slice(start, length)


def row_bytes(frame: pl.DataFrame) -> np.ndarray:
    """The size by which rows are divided among files: that of their strings, and 8 for the rest."""
    strings = [column for column in frame if column.dtype == pl.String]
    sizes = np.full(len(frame), 8 * (frame.width - len(strings)), np.int64)
    for column in strings:
        sizes += column.str.len_bytes().fill_null(0).to_numpy()
    return sizes
