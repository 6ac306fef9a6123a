"""The built-in readers."""

from collections.abc import Iterator
from typing import ClassVar

import polars as pl

from corpus_assets.core.reader import Problem, Reader, ReaderInput, Records
from corpus_assets.readers.csv_records import csv_records
from corpus_assets.readers.fields import Wanted
from corpus_assets.readers.framing import framed
from corpus_assets.readers.json_blocks import regular_frames
from corpus_assets.readers.json_records import has_lines, json_records
from corpus_assets.readers.pages import page_records
from corpus_assets.readers.parquet_frames import (
    arrow_columns,
    arrow_frames,
    parquet_columns,
    parquet_frames,
)
from corpus_assets.readers.streams import InputFile, whole_text

PAGE_FIELDS = ("first_page", "last_page", "pages")
# What `datasets` saves beside its Arrow files.
BESIDE_ARROW = ("dataset_info.json", "dataset_dict.json", "state.json")


class ArrowReader(Reader):
    """Makes its frames in compiled code, which is far quicker than a record at a time."""

    def frames(self, file: InputFile, wanted: Wanted) -> Iterator[pl.DataFrame]:
        raise NotImplementedError


class SelfDescribing(Reader):
    """Knows a file's fields without reading its records."""

    def fields(self, file: InputFile) -> list[str]:
        raise NotImplementedError


class RawFormat(SelfDescribing):
    """Its text has to be extracted, which a guarded process does. Every crawl and every folder of
    PDFs has records that nobody can mend, so unreadable ones do not stop a build."""


class Parquet(ArrowReader, SelfDescribing):
    place: ClassVar = "row"
    extensions: ClassVar[tuple[str, ...]] = (".parquet",)

    def frames(self, file: InputFile, wanted: Wanted) -> Iterator[pl.DataFrame]:
        return parquet_frames(file.path, wanted, file.span)

    def fields(self, file: InputFile) -> list[str]:
        return parquet_columns(file.path)


class Arrow(Parquet):
    extensions: ClassVar = (".arrow", ".feather")

    def frames(self, file: InputFile, wanted: Wanted) -> Iterator[pl.DataFrame]:
        return arrow_frames(file.path, wanted)

    def fields(self, file: InputFile) -> list[str]:
        return arrow_columns(file.path)


class JsonLines(ArrowReader):
    extensions: ClassVar[tuple[str, ...]] = (".jsonl", ".ndjson")
    version: ClassVar = 3
    # Whether to read it line by line, when its start could be either layout.
    expects_lines: ClassVar = True

    def records(self, file: ReaderInput) -> Records:
        by_lines = has_lines(file.open_text, self.expects_lines)
        return json_records(file.open_text, file.text_fields, by_lines)

    def frames(self, file: InputFile, wanted: Wanted) -> Iterator[pl.DataFrame]:
        line, by_lines = 0, bool(file.span) or has_lines(file.open_text, self.expects_lines)
        if by_lines:
            with file.open_text() as stream:
                for frame in regular_frames(stream, wanted, file.threads):
                    if frame is None:
                        break
                    line = frame["line"][-1]
                    yield frame
                else:
                    return
        yield from framed(json_records(file.open_text, file.text_fields, by_lines, line), wanted)


class Json(JsonLines):
    extensions: ClassVar = (".json",)
    expects_lines: ClassVar = False


class Csv(Reader):
    extensions: ClassVar = (".csv",)
    tabs_first: ClassVar = False

    def records(self, file: ReaderInput) -> Records:
        with file.open_text() as stream:
            yield from csv_records(stream, file.text_field, self.tabs_first)


class Tsv(Csv):
    extensions: ClassVar = (".tsv",)
    tabs_first: ClassVar = True


class Text(SelfDescribing):
    extensions: ClassVar = (".txt", ".md", ".markdown")
    whole_file: ClassVar = True

    def records(self, file: ReaderInput) -> Records:
        with file.open_text() as stream:
            text = whole_text(stream)
        yield 1, text if isinstance(text, Problem) else {file.text_field: text}

    def fields(self, file: InputFile) -> list[str]:
        return [file.text_field]


class Pages(SelfDescribing):
    version: ClassVar = 2

    def records(self, file: ReaderInput) -> Records:
        with file.open_text() as stream:
            yield from page_records(stream, file.name)

    def fields(self, file: InputFile) -> list[str]:
        return ["text", "id", "standard", "group", *PAGE_FIELDS]
