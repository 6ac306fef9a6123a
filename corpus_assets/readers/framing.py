"""Picks the wanted fields out of a reader's records, and gathers them in frames."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

import polars as pl
import pyarrow as pa

from corpus_assets.core.reader import BrokenFileError, Problem, Records
from corpus_assets.readers.fields import Form, Wanted, converted, in_dict, path_to
from corpus_assets.readers.streams import DAMAGED

FRAME_CHARS = 2**21
FRAME_ROWS = 2**14
BROKEN = (
    BrokenFileError,
    *DAMAGED,
    OSError,
    UnicodeError,
    RecursionError,
    pa.ArrowInvalid,
    pa.ArrowNotImplementedError,
    pl.exceptions.ComputeError,
)


def framed(records: Records, wanted: Wanted) -> Iterator[pl.DataFrame]:
    rows: list[dict[str, Any]] = []
    chars = 0
    plans: dict[tuple, list] = {}
    try:
        for line, record in records:
            if isinstance(record, Problem):
                row = _picked(dict(record.fields), wanted, plans)
                row |= {"reason": record.reason, "detail": record.cause}
            else:
                row = _picked(record, wanted, plans)
            row["line"] = line
            rows.append(row)
            chars += sum(len(value) for value in row.values() if isinstance(value, str))
            if chars >= FRAME_CHARS or len(rows) >= FRAME_ROWS:
                yield _frame(rows, wanted)
                rows, chars, plans = [], 0, {}
    except BROKEN:
        yield from [_frame(rows, wanted)] if rows else []
        raise
    yield from [_frame(rows, wanted)] if rows else []


def _picked(record: dict[str, Any], wanted: Wanted, plans: dict) -> dict[str, Any]:
    # Records of one file mostly have the same keys, so they are searched once.
    if (plan := plans.get(keys := tuple(record))) is None:
        plan = plans[keys] = list(_plan(record, wanted))
    row: dict[str, Any] = {}
    for column, form, key, name in plan:
        value = record[key] if key else _nested(record, name)
        if value is not None and column not in row:
            row[column] = converted(value, form)
    if wanted.parts:
        return row
    if not isinstance(text := row.pop("text", None), str):
        what = "missing or null" if text is None else f"a {type(text).__name__}, not text"
        return row | {"reason": "unreadable", "detail": f"`{wanted.text}` is {what}"}
    row["text"] = text
    return row


def _plan(record: dict[str, Any], wanted: Wanted) -> Iterable[tuple[str, Form, str | None, str]]:
    for column, names in wanted.columns.items():
        for name in names:
            if path := path_to(name, record, lambda _: None):
                yield column, wanted.form(column), path[0], name
            elif "." in name and path_to(name.partition(".")[0], record, lambda _: None):
                yield column, wanted.form(column), None, name


def _nested(record: Any, name: str) -> Any:
    if not (path := path_to(name, record, in_dict)):
        return None
    for key in path:
        record = record[key]
    return record


def _frame(rows: list[dict[str, Any]], wanted: Wanted) -> pl.DataFrame:
    columns = {name: [row.get(name) for row in rows] for name in set().union(*rows)}
    schema = {name: wanted.schema[name] for name in columns}
    try:
        frame = pl.DataFrame(columns, schema=schema)
    except UnicodeEncodeError:
        frame = pl.DataFrame({n: list(map(_whole, each)) for n, each in columns.items()}, schema)
    return frame.match_to_schema(wanted.schema, missing_columns="insert")


def _whole(value: Any) -> Any:
    """Half of a surrogate pair is no character."""
    return re.sub("[\ud800-\udfff]", "\ufffd", value) if isinstance(value, str) else value
