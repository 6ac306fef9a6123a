"""Reads JSON Lines a block at a time with Arrow, for as long as every line is like the first ones.

It is several times faster than `json_records`, which takes over at anything irregular, since only
that can say which line is wrong and why.
"""

import io
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice
from typing import Any, TextIO

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.json
from pydantic_core import from_json

from corpus_assets.engine.threads import Threads
from corpus_assets.readers.fields import (
    Form,
    Wanted,
    as_text,
    in_arrow,
    names_in,
    path_to,
    types_in,
)
from corpus_assets.readers.streams import DAMAGED

BLOCK_BYTES = 4 * 2**20
ARROW_TYPES = {str: pa.string(), bool: pa.bool_(), int: pa.int64(), float: pa.float64()}
MOST_ROWS = 2**16  # of a frame, whose every column costs 16 bytes a row
FIRST_LINES = 100
MOST_FIELDS = 200


def regular_frames(
    stream: TextIO, wanted: Wanted, threads: int = 1
) -> Iterator[pl.DataFrame | None]:
    """Ends with None if lines remain that it cannot read. With several threads, this one only
    reads and unpacks."""
    line, unread = 1, blocks(stream.buffer)
    try:
        if stream.encoding != "utf-8":
            raise ValueError("Arrow reads only UTF-8")
        if not (first := list(islice(unread, 1))):
            return
        parse = partial(_table, schema=_schema(first[0]))
        with Threads(threads) as parsers:
            for table in parsers.in_order(parse, chain([first.pop()], unread)):
                for start in range(0, len(table), MOST_ROWS):
                    yield (frame := _frame(table.slice(start, MOST_ROWS), line, wanted))
                    line += len(frame)
    except (ValueError, TypeError, OverflowError, OSError, pa.ArrowException, *DAMAGED):
        yield None


def blocks(source: Any) -> Iterator[bytes]:
    """Each ends where a line does."""
    while block := source.read(BLOCK_BYTES):
        if len(rest := source.readline(BLOCK_BYTES)) == BLOCK_BYTES:
            raise ValueError("a line may be too long to hold")
        yield block + rest


def objects_in(block: bytes) -> int:
    """The number of its lines, each of which must start as an object does."""
    content = np.frombuffer(block, np.uint8)
    firsts = content[np.append(0, np.flatnonzero(content[:-1] == ord("\n")) + 1)]
    lone_return = b"\r" in block and block.count(b"\r") != block.count(b"\r\n")
    if lone_return or (firsts != ord("{")).any():
        raise ValueError("a line is no object")
    return len(firsts)


def _schema(block: bytes) -> pa.Schema:
    """Through Python, since Arrow's own reader would take a date for a timestamp."""
    fields = _type_of([from_json(line) for line in islice(io.BytesIO(block), FIRST_LINES)])
    names = [name.strip().lower() for name in names_in(in_arrow(fields) or {}, in_arrow)]
    if not 0 < len(names) <= MOST_FIELDS or len(set(names)) < len(names):
        raise ValueError("the records differ in their fields")
    return pa.schema(fields)


def _type_of(values: list[Any]) -> pa.DataType:
    """As `pa.infer_type`, which would import pandas. Values of mixed kinds raise a TypeError."""
    values = [value for value in values if value is not None]
    if (kinds := frozenset(map(type, values))) == {dict}:
        fields = defaultdict(list)
        for name, value in chain.from_iterable(map(dict.items, values)):
            fields[name].append(value)
        return pa.struct({name: _type_of(each) for name, each in fields.items()})
    if kinds == {list}:
        return pa.list_(_type_of(list(chain.from_iterable(values))))
    if kinds == {int, float}:
        return pa.float64()
    if len(kinds) > 1:
        raise TypeError("a field has values of several kinds")
    return ARROW_TYPES[type(values[0])] if values else pa.null()


def _table(block: bytes, schema: pa.Schema) -> pa.Table:
    lines = objects_in(block)  # before parsing: a line that is just `null` can crash Arrow
    table = pa.json.read_json(
        pa.BufferReader(block),
        pa.json.ReadOptions(use_threads=False, block_size=len(block) + 1),
        pa.json.ParseOptions(schema, unexpected_field_behavior="error"),
    )
    table.validate(full=True)
    if lines != len(table):
        raise ValueError("rows and lines are not one for one")
    return table


def _frame(table: pa.Table, line: int, wanted: Wanted) -> pl.DataFrame:
    frame = pl.DataFrame({"line": np.arange(line, line + len(table))})
    fields, columns = in_arrow(table.schema) or {}, []
    for column, names in wanted.columns.items():
        paths = filter(None, (path_to(name, fields, in_arrow) for name in names))
        if options := [_strings(table, path, wanted.form(column)) for path in paths]:
            columns.append(pl.coalesce(options).alias(column))
    frame = frame.with_columns(columns).match_to_schema(wanted.schema, missing_columns="insert")
    if not wanted.parts and frame["text"].has_nulls():
        raise ValueError("a record has no text")
    return frame


def _strings(table: pa.Table, path: tuple[str, ...], form: Form) -> pl.Series:
    array = table[path[0]]
    for name in path[1:]:
        array = array.flatten()[array.type.get_field_index(name)]
    if form == "type":
        return types_in(array)
    if array.type == pa.string():
        return pl.Series(array)
    if form == "text" or pa.types.is_nested(array.type):
        raise ValueError("Arrow would not give this value as it was written")
    series = pl.Series(array)
    if not series.dtype.is_float():
        return series.cast(pl.String)
    if (series.fill_nan(None).abs() >= 2**53).any():
        raise ValueError("a long integer among fractions may have been rounded")
    return pl.Series([as_text(value) for value in series.to_list()], dtype=pl.String)
