"""Reads Parquet and Arrow in batches of bounded bytes, and only the columns that are wanted."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import accumulate, groupby

import polars as pl
import pyarrow as pa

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
from corpus_assets.readers.parquet_batches import BATCH_BYTES, opened
from corpus_assets.readers.spans import Span, span_count
from corpus_assets.readers.streams import UNDECODED, seekable

BATCH_ROWS = 4096
# Every span's task reads the whole footer, so a span is at least this many times as large.
OVER_FOOTER = 50


def parquet_columns(path: Readable) -> list[str]:
    with opened(path) as file:
        return names_in(in_arrow(file.schema) or {}, in_arrow)


def parquet_rows(path: Readable) -> int:
    with opened(path) as file:
        return file.metadata.num_rows


def parquet_frames(
    path: Readable, wanted: Wanted, span: Span | None = None
) -> Iterator[pl.DataFrame]:
    with opened(path) as file:
        if file.metadata.num_rows:
            groups = range(span.start, span.stop) if span else range(file.metadata.num_row_groups)
            paths = _paths(file.schema, wanted)
            yield from _frames(file.tables(_columns(paths), groups), paths, wanted)


def parquet_spans(path: Readable, wanted: Wanted, size: int) -> list[Span]:
    """Runs of row groups whose wanted columns come to about `size` bytes, unpacked."""
    with opened(path) as file:
        footer, groups = file.metadata, range(file.metadata.num_row_groups)
        chunks = file.chunks(_columns(_paths(file.schema, wanted)), groups)
        sizes = [sum(each.total_uncompressed_size for each in group) for group in chunks]
    rows = [footer.row_group(index).num_rows for index in groups]
    if sum(rows) != footer.num_rows:
        return []
    total = sum(sizes) + 1
    count = span_count(total, max(size, OVER_FOOTER * footer.serialized_size))
    # A row group belongs to the span that its middle falls in.
    places = [(end - sizes[n] // 2) * count // total for n, end in enumerate(accumulate(sizes))]
    runs = (list(run) for _, run in groupby(groups, places.__getitem__))
    counted = ((run, sum(rows[n] for n in run)) for run in runs)
    return [Span(run[0], run[-1] + 1, records, records) for run, records in counted]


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
        paths = _paths(reader.schema, wanted)
        columns = sorted({path[0] for each in paths.values() for path in each})
        yield from _frames(batches(columns), paths, wanted)


def _batch_rows(rows: int, size: int) -> int:
    return min(BATCH_ROWS, max(1, BATCH_BYTES * rows // max(1, size)))


def _paths(schema: pa.Schema, wanted: Wanted) -> dict[str, list[tuple]]:
    """For each column of a frame, the fields of the file that can fill it."""
    fields = in_arrow(schema) or {}
    if not any(path_to(name, fields, in_arrow) for name in wanted.text_fields):
        raise BrokenFileError(f"no `{wanted.text_fields[0]}` column among {', '.join(fields)}")
    return {
        column: [found for name in names if (found := path_to(name, fields, in_arrow))]
        for column, names in wanted.columns.items()
    }


def _columns(paths: dict[str, list[tuple]]) -> list[str]:
    """As Parquet names them: `meta.url` is read without the rest of `meta`."""
    every = {path for each in paths.values() for path in each}
    outermost = (path for path in every if not any(path[:n] in every for n in range(len(path))))
    return sorted(map(".".join, outermost))


def _frames(
    batches: Iterator[pa.Table | pa.RecordBatch], paths: dict[str, list[tuple]], wanted: Wanted
) -> Iterator[pl.DataFrame]:
    row = 1
    for batch in batches:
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
