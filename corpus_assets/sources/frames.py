"""Reads a file of any format as small frames of one schema, with a row for each bad record too."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from itertools import islice
from typing import Any, TextIO

import polars as pl
import pyarrow as pa

from corpus_assets.recipe.source import Format
from corpus_assets.sources import streams
from corpus_assets.sources.chats import CHAT_COLUMNS, dialogue_in
from corpus_assets.sources.csv_records import MissingHeaderError, csv_records
from corpus_assets.sources.fields import Form, Wanted, converted, in_dict, names_in, path_to
from corpus_assets.sources.json_blocks import regular_frames
from corpus_assets.sources.json_records import has_lines, json_records
from corpus_assets.sources.pages import page_records
from corpus_assets.sources.parquet_frames import parquet_columns, parquet_frames
from corpus_assets.sources.source_file import Readable
from corpus_assets.sources.streams import BrokenFileError, Problem, Records, unreadable
from corpus_assets.sources.templates import part, rendered

FRAME_CHARS = 2**21
FRAME_ROWS = 2**14
BROKEN = (
    BrokenFileError,
    OSError,
    UnicodeError,
    RecursionError,
    pa.ArrowInvalid,
    pa.ArrowNotImplementedError,
    pl.exceptions.ComputeError,
)
PAGE_FIELDS = ("first_page", "last_page", "pages")
PROBLEMS = ("unreadable", "unreadable_file", "too_large")


def read_frames(
    path: Readable,
    name: str,
    format: Format,
    encoding: str,
    wanted: Wanted,
    known: Mapping[str, str] = {},
) -> Iterator[pl.DataFrame]:
    """`known` fills columns of the frame where a record has no value."""
    if format == "parquet":
        frames = parquet_frames(path, wanted)
    elif format in ("json", "jsonl"):
        frames = _json_frames(partial(streams.open_text, path, encoding), format, wanted)
    else:
        frames = _framed(_records(path, name, format, encoding, wanted), wanted)
    line = 0
    try:
        for frame in frames:
            line = frame["line"][-1]
            yield _refusing_large(_with_text(_filled(frame, known), wanted))
    except BROKEN as error:
        # The system's message would bring the absolute path into the exports.
        cause = getattr(error, "strerror", None) or str(error).strip().replace(str(path), name)
        cause = f"unreadable after line {line}: {cause}" if line else cause
        row = {"line": line + 1, "reason": "unreadable_file", "detail": cause}
        yield pl.DataFrame([{**known, **row}], schema=wanted.schema)


def _filled(frame: pl.DataFrame, known: Mapping[str, str]) -> pl.DataFrame:
    return frame.with_columns(frame[name].fill_null(value) for name, value in known.items())


def _with_text(frame: pl.DataFrame, wanted: Wanted) -> pl.DataFrame:
    for name in wanted.text_fields:
        if name.lower() in CHAT_COLUMNS:
            cells = frame[part(name) if wanted.parts else "text"]
            texts = [dialogue_in(cell) if cell and cell[0] == "[" else cell for cell in cells]
            frame = frame.with_columns(pl.Series(cells.name, texts, pl.String))
    if not wanted.parts:
        return frame
    frame = frame.with_columns(text=rendered(wanted.text))
    missing = pl.col("text").is_null() & pl.col("reason").is_null()
    cause = f"none of `{'`, `'.join(wanted.parts)}` has a value"
    return frame.with_columns(
        reason=pl.when(missing).then(pl.lit("unreadable")).otherwise("reason"),
        detail=pl.when(missing).then(pl.lit(cause)).otherwise("detail"),
    )


def column_names(
    path: Readable, format: Format, encoding: str, wanted: Wanted, within: int
) -> list[str] | None:
    """The columns of the file's first records, or None if it has none that can be read."""
    names: dict[str, None] = {}
    try:
        if format == "parquet":
            return parquet_columns(path)
        if format == "text":
            return [_whole_field(wanted), wanted.ids[0]]
        if format == "pages":
            return ["text", "id", "standard", "group", *PAGE_FIELDS]
        for _, record in islice(_records(path, "", format, encoding, wanted), within):
            if not isinstance(record, Problem):
                names |= dict.fromkeys(names_in(record, in_dict))
    except MissingHeaderError as error:
        return error.columns
    except BROKEN:
        pass  # reading the file puts the cause in the ledger
    return list(names) or None


def _json_frames(
    open_text: Callable[[], TextIO], format: Format, wanted: Wanted
) -> Iterator[pl.DataFrame]:
    line, by_lines = 0, has_lines(open_text, format == "jsonl")
    if by_lines:
        with open_text() as stream:
            for frame in regular_frames(stream, wanted):
                if frame is None:
                    break
                line = frame["line"][-1]
                yield frame
            else:
                return
    yield from _framed(json_records(open_text, wanted.text_fields[0], by_lines, line), wanted)


def _records(path: Readable, name: str, format: Format, encoding: str, wanted: Wanted) -> Records:
    open_text = partial(streams.open_text, path, encoding)
    if format in ("json", "jsonl"):
        by_lines = has_lines(open_text, format == "jsonl")
        yield from json_records(open_text, wanted.text_fields[0], by_lines)
        return
    with open_text() as stream:
        if format == "text":
            yield from streams.whole_text(stream, name, _whole_field(wanted), wanted.ids[0])
        elif format == "pages":
            yield from page_records(stream, name)
        else:
            yield from csv_records(stream, wanted.text_fields[0], tabs_first=format == "tsv")


def _whole_field(wanted: Wanted) -> str:
    """The field that holds a whole file's content."""
    return "text" if wanted.parts else wanted.text


def _framed(records: Records, wanted: Wanted) -> Iterator[pl.DataFrame]:
    rows: list[dict[str, Any]] = []
    chars = 0
    plans: dict[tuple, list] = {}
    try:
        for line, record in records:
            row = record if isinstance(record, Problem) else _picked(record, wanted, plans)
            if isinstance(row, Problem):
                row = {"reason": row.reason, "detail": row.cause}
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


def _picked(record: dict[str, Any], wanted: Wanted, plans: dict) -> dict[str, Any] | Problem:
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
    present = set().union(*rows)
    try:
        columns = {name: [row.get(name) for row in rows] for name in present}
        frame = pl.DataFrame(columns, schema={name: wanted.schema[name] for name in columns})
    except UnicodeEncodeError:
        if len(rows) > 1:
            return pl.concat([_frame([row], wanted) for row in rows], rechunk=True)
        reason, cause = unreadable("half of a surrogate pair is no character")
        return _frame([{"line": rows[0]["line"], "reason": reason, "detail": cause}], wanted)
    return frame.match_to_schema(wanted.schema, missing_columns="insert")


def _refusing_large(frame: pl.DataFrame) -> pl.DataFrame:
    large = frame["text"].str.len_bytes() > streams.LARGEST_DOCUMENT
    if not large.any():
        return frame
    reason, cause = streams.too_large()
    return frame.with_columns(
        text=pl.when(~large).then("text"),
        reason=pl.when(large).then(pl.lit(reason)).otherwise("reason"),
        detail=pl.when(large).then(pl.lit(cause)).otherwise("detail"),
    )
