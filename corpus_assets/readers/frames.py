"""Reads a file of any format as small frames of one schema, with a row for each bad record too."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import islice

import polars as pl

from corpus_assets.core.errors import CorpusError, FileError
from corpus_assets.core.places import shown
from corpus_assets.core.reader import Problem, Readable, Reader, Records
from corpus_assets.readers import streams
from corpus_assets.readers.chats import CHAT_COLUMNS, dialogue_in
from corpus_assets.readers.csv_records import MissingHeaderError
from corpus_assets.readers.fields import Wanted, in_dict, names_in
from corpus_assets.readers.formats import ArrowReader, SelfDescribing
from corpus_assets.readers.framing import BROKEN, framed
from corpus_assets.readers.html_columns import without_html
from corpus_assets.readers.registry import READERS, Format
from corpus_assets.readers.spans import Span
from corpus_assets.readers.streams import InputFile
from corpus_assets.readers.templates import part, rendered

PROBLEMS = ("unreadable", "unreadable_file", "too_large", "too_slow")


class UnreachableError(FileError):
    def __init__(self, path: object, error: OSError) -> None:
        super().__init__(path, error)
        self.cause = error.strerror or str(error)

    def __str__(self) -> str:
        return (
            f"Cannot read {shown(self.args[0])}: {self.cause}. Run this again once it can be read."
        )


def read_frames(
    path: Readable,
    name: str,
    format: Format,
    encoding: str,
    wanted: Wanted,
    known: Mapping[str, str] = {},
    threads: int = 1,
    span: Span | None = None,
) -> Iterator[pl.DataFrame]:
    """`known` fills columns of the frame where a record has no value."""
    reader = READERS[format]()
    file = replace(_input(path, name, format, encoding, wanted), threads=threads, span=span)
    if isinstance(reader, ArrowReader):
        frames = reader.frames(file, wanted)
    else:
        frames = framed(_lazily(reader, file), wanted)
    line = 0
    try:
        for frame in frames:
            if span:
                frame = frame.with_columns(frame["line"] + span.lines_before)
            line = frame["line"][-1]
            yield _refusing_large(_with_text(without_html(_filled(frame, known), wanted), wanted))
    except BROKEN as error:
        # Such an error is the system's and not the file's, so it must not be stored as its result.
        if isinstance(error, OSError) and error.errno:
            raise UnreachableError(path, error) from None
        # The absolute path must not get into the exports.
        cause = str(error).strip().replace(str(path), name)
        cause = f"unreadable after {reader.place} {line}: {cause}" if line else cause
        row = {"line": line + 1, "reason": "unreadable_file", "detail": cause}
        yield pl.DataFrame([{**known, **row}], schema=wanted.schema)


def without_problems(
    frames: Iterable[pl.DataFrame], fault: Callable[[str], CorpusError]
) -> Iterator[pl.DataFrame]:
    """For a file that is no source, and so has no ledger: its first bad row is an error."""
    for frame in frames:
        for line, detail in frame.drop_nulls("reason").select("line", "detail").iter_rows():
            raise fault(f"line {line}: {detail}")
        yield frame


def _input(path: Readable, name: str, format: str, encoding: str, wanted: Wanted) -> InputFile:
    # In a template, `{text}` is a whole file's content.
    whole = READERS[format].whole_file and wanted.parts
    fields = ("text",) if whole else tuple(wanted.text_fields)
    return InputFile(path, name, encoding, fields, wanted.extractor)


def _lazily(reader: Reader, file: InputFile) -> Records:
    """So that a reader which is no generator also fails where its errors are caught."""
    yield from reader.records(file)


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
        reader, file = READERS[format](), _input(path, "", format, encoding, wanted)
        if isinstance(reader, SelfDescribing):
            return reader.fields(file)
        for _, record in islice(reader.records(file), within):
            if not isinstance(record, Problem):
                names |= dict.fromkeys(names_in(record, in_dict))
    except MissingHeaderError as error:
        return error.columns
    except BROKEN:
        pass  # reading the file puts the cause in the ledger
    return list(names) or None


def _refusing_large(frame: pl.DataFrame) -> pl.DataFrame:
    large = frame["text"].str.len_bytes() > streams.LARGEST_DOCUMENT
    if not large.any():
        return frame
    reason, cause, _ = streams.too_large()
    return frame.with_columns(
        text=pl.when(~large).then("text"),
        reason=pl.when(large).then(pl.lit(reason)).otherwise("reason"),
        detail=pl.when(large).then(pl.lit(cause)).otherwise("detail"),
    )
