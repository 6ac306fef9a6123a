"""Writes rows as numbered files of bounded size. With no rows, it writes one empty file."""

from collections.abc import Iterator, Mapping
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import pyarrow.parquet as pq

ROW_GROUP_BYTES = 32 * 2**20


def write_jsonl(
    rows: Iterator[pl.DataFrame], shape: list[pl.Expr], folder: Path, stem: str, file_bytes: int
) -> None:
    """`shape` has the expressions that turn a row into the fields of a JSON line."""
    (folder / f"{stem}_00000.jsonl").touch()
    for number, parts in enumerate(_cut(rows, file_bytes)):
        with (folder / f"{stem}_{number:05}.jsonl").open("wb") as file:
            for part in parts:
                part.select(shape).write_ndjson(file)


def write_parquet(
    rows: Iterator[pl.DataFrame],
    dtypes: Mapping[str, Any],
    folder: Path,
    stem: str,
    file_bytes: int,
) -> None:
    schema = (empty := pl.DataFrame(schema=dtypes).to_arrow()).schema
    pq.write_table(empty, folder / f"{stem}_00000.parquet", store_schema=False)
    for number, parts in enumerate(_cut(rows, file_bytes)):
        with pq.ParquetWriter(
            folder / f"{stem}_{number:05}.parquet",
            schema,
            compression="zstd",
            use_dictionary=[name for name in dtypes if name not in ("key", "id", "text")],
            write_statistics=[name for name in dtypes if name != "text"],
            store_schema=False,
        ) as writer:
            for group in _cut(parts, ROW_GROUP_BYTES):
                writer.write_table(pl.concat(group, rechunk=True).to_arrow())


def rows_in(path: Path) -> int:
    if path.suffix == ".parquet":
        return pq.read_metadata(path).num_rows
    with path.open("rb") as file:
        blocks = iter(lambda: file.read(2**18), b"")
        return sum(int(np.count_nonzero(np.frombuffer(b, np.uint8) == ord("\n"))) for b in blocks)


def _cut(rows: Iterator[pl.DataFrame], limit: int) -> Iterator[Iterator[pl.DataFrame]]:
    """Regroups the rows into runs of about `limit` bytes, ignoring where the frames end."""
    for _, run in groupby(_numbered(rows, limit), lambda pair: pair[0]):
        yield (part for _, part in run)


def _numbered(rows: Iterator[pl.DataFrame], limit: int) -> Iterator[tuple[int, pl.DataFrame]]:
    before = 0
    for frame in filter(len, rows):
        sizes = sum(_bytes(column) for column in frame)
        ends = before + np.cumsum(sizes)
        numbers, starts, lengths = np.unique(
            (ends - sizes) // limit, return_index=True, return_counts=True
        )
        before = ends[-1]
        for number, start, length in zip(numbers, starts, lengths, strict=True):
            yield number, frame.slice(start, length)


def _bytes(column: pl.Series) -> Any:
    if column.dtype == pl.String:
        return column.str.len_bytes().fill_null(0).cast(pl.Int64).to_numpy()
    return 8
