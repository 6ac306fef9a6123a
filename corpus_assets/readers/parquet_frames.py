"""Reads Parquet and Arrow in batches of bounded bytes, and only the columns that are wanted."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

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
from corpus_assets.readers.streams import UNDECODED, seekable

BATCH_BYTES = 4 * 2**20
BATCH_ROWS = 4096


@contextmanager
def _opened(path: Readable) -> Iterator[pq.ParquetFile]:
    with seekable(path) as stream:
        yield pq.ParquetFile(stream, buffer_size=2**20, pre_buffer=False)


def parquet_columns(path: Readable) -> list[str]:
    with _opened(path) as file:
        return names_in(in_arrow(file.schema_arrow) or {}, in_arrow)


def parquet_rows(path: Readable) -> int:
    with _opened(path) as file:
        return file.metadata.num_rows


def parquet_frames(path: Readable, wanted: Wanted) -> Iterator[pl.DataFrame]:
    def batches(columns: list[str]) -> Iterator[pa.RecordBatch]:
        for index in range(file.num_row_groups):
            group = file.metadata.row_group(index)
            size = _batch_rows(group.num_rows, group.total_byte_size)
            yield from file.iter_batches(size, [index], columns, use_threads=False)

    with _opened(path) as file:
        if file.metadata.num_rows:
            yield from _frames(file.schema_arrow, batches, wanted)


@contextmanager
def _opened_arrow(path: Readable) -> Iterator[pa.RecordBatchReader]:
    """`datasets` saves a stream of batches, and other tools a file with a footer."""
    with seekable(path) as stream:
        is_file = stream.read(6) == b"ARROW1"
        stream.seek(0)
        if not is_file:
            yield pa.ipc.open_stream(stream)
            return
        file = pa.ipc.open_file(stream)
        batches = map(file.get_batch, range(file.num_record_batches))
        yield pa.RecordBatchReader.from_batches(file.schema, batches)


def arrow_columns(path: Readable) -> list[str]:
    with _opened_arrow(path) as reader:
        return names_in(in_arrow(reader.schema) or {}, in_arrow)


def arrow_frames(path: Readable, wanted: Wanted) -> Iterator[pl.DataFrame]:
    def batches(columns: list[str]) -> Iterator[pa.RecordBatch]:
        for batch in (each.select(columns) for each in reader):
            size = _batch_rows(len(batch), batch.nbytes)
            yield from (batch.slice(at, size) for at in range(0, len(batch), size))

    with _opened_arrow(path) as reader:
        yield from _frames(reader.schema, batches, wanted)


def _batch_rows(rows: int, size: int) -> int:
    return min(BATCH_ROWS, max(1, BATCH_BYTES * rows // max(1, size)))


def _frames(
    schema: pa.Schema, batches: Callable[[list[str]], Iterator[pa.RecordBatch]], wanted: Wanted
) -> Iterator[pl.DataFrame]:
    fields = in_arrow(schema) or {}
    paths = {
        column: [found for name in names if (found := path_to(name, fields, in_arrow))]
        for column, names in wanted.columns.items()
    }
    if not any(path_to(name, fields, in_arrow) for name in wanted.text_fields):
        raise BrokenFileError(f"no `{wanted.text_fields[0]}` column among {', '.join(fields)}")
    row = 1
    for batch in batches(sorted({found[0] for each in paths.values() for found in each})):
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
