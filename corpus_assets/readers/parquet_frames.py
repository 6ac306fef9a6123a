"""Reads Parquet in batches of bounded bytes, and only the columns that are wanted."""

from collections.abc import Iterator
from contextlib import contextmanager
from shutil import copyfileobj
from tempfile import TemporaryFile
from typing import Any

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from corpus_assets.core.reader import BrokenFileError, Readable
from corpus_assets.readers.fields import (
    Form,
    Wanted,
    converted,
    in_arrow,
    names_in,
    path_to,
    types_in,
)
from corpus_assets.readers.streams import COMPRESSIONS, UNDECODED, open_bytes, suffix_of

BATCH_BYTES = 4 * 2**20
BATCH_ROWS = 4096


@contextmanager
def _opened(path: Readable) -> Iterator[pq.ParquetFile]:
    compressed = suffix_of(path) in COMPRESSIONS
    stream: Any
    with TemporaryFile() if compressed else path.open("rb") as stream:
        if compressed:  # Parquet is read from its end
            with open_bytes(path) as packed:
                copyfileobj(packed, stream)
        yield pq.ParquetFile(stream, buffer_size=2**20, pre_buffer=False)


def parquet_columns(path: Readable) -> list[str]:
    with _opened(path) as file:
        return names_in(in_arrow(file.schema_arrow) or {}, in_arrow)


def parquet_rows(path: Readable) -> int:
    with _opened(path) as file:
        return file.metadata.num_rows


def parquet_frames(path: Readable, wanted: Wanted) -> Iterator[pl.DataFrame]:
    with _opened(path) as file:
        fields = in_arrow(file.schema_arrow) or {}
        paths = {
            column: [found for name in names if (found := path_to(name, fields, in_arrow))]
            for column, names in wanted.columns.items()
        }
        if not any(path_to(name, fields, in_arrow) for name in wanted.text_fields):
            if file.metadata.num_rows == 0:
                return
            raise BrokenFileError(f"no `{wanted.text_fields[0]}` column among {', '.join(fields)}")
        tops = sorted({found[0] for each in paths.values() for found in each})
        row = 1
        for index in range(file.num_row_groups):
            group = file.metadata.row_group(index)
            rows = BATCH_BYTES * group.num_rows // max(1, group.total_byte_size)
            size = min(BATCH_ROWS, max(1, rows))
            for batch in file.iter_batches(size, [index], tops, use_threads=False):
                yield _frame(batch, paths, row, wanted).match_to_schema(
                    wanted.schema, missing_columns="insert"
                )
                row += len(batch)


def _frame(
    batch: pa.RecordBatch, paths: dict[str, list[tuple]], row: int, wanted: Wanted
) -> pl.DataFrame:
    frame = pl.DataFrame({"line": pl.int_range(row, row + len(batch), eager=True)})
    for column, found in paths.items():
        if options := [_strings(batch, path, wanted.form(column)) for path in found]:
            frame = frame.with_columns(pl.coalesce(options).alias(column))
    if wanted.parts:
        return frame
    missing = pl.col("text").is_null()
    return frame.with_columns(
        reason=pl.when(missing).then(pl.lit("unreadable")),
        detail=pl.when(missing).then(pl.lit("the text is null, or is not UTF-8")),
    )


def _strings(batch: pa.RecordBatch, path: tuple[str, ...], form: Form) -> pl.Series:
    array = batch.column(path[0])
    for name in path[1:]:
        array = array.flatten()[array.type.get_field_index(name)]
    if form == "type":
        return types_in(array)
    series = _valid(array, is_text=form != "value")
    if series.dtype.is_nested():
        values = [converted(value, form) for value in series.to_list()]
        if all(isinstance(value, str | None) for value in values):
            return pl.Series(values, dtype=pl.String)
    if form == "text" and series.dtype not in (pl.String, pl.Binary, pl.Categorical, pl.Null):
        raise BrokenFileError(f"`{'.'.join(path)}` holds {array.type}, not text")
    if series.dtype.is_float():
        # By way of text, a float32 0.1 stays 0.1 and meets a bound of 0.1.
        return series.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    if series.dtype == pl.Binary and form == "value":
        return series.bin.encode("hex")
    return series.cast(pl.String)


def _valid(array: pa.Array, is_text: bool) -> pl.Series:
    """Null for bytes that are not UTF-8, which the kernels take on trust."""
    try:
        array.validate(full=True)
        binary = is_text and array.type in (pa.binary(), pa.large_binary())
        return pl.Series(array.cast(pa.large_string()) if binary else array)
    except pa.ArrowInvalid:
        values = array.cast(pa.large_binary()).to_pylist()
        texts = [None if each is None else each.decode(errors="surrogateescape") for each in values]
        return pl.Series(
            [None if UNDECODED.search(text or "") else text for text in texts], dtype=pl.String
        )
