"""Turns records into documents: gives each its key and partition, and applies `where`."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from corpus_assets.core.categories import Category
from corpus_assets.core.columns import DOCUMENTS, carried
from corpus_assets.core.keys import code_identity, settings_identity
from corpus_assets.core.languages import language_named
from corpus_assets.core.partitions import Partition
from corpus_assets.core.tables import Drop, decisions
from corpus_assets.engine.threads import Threads
from corpus_assets.readers import formats
from corpus_assets.readers.exported import require_as_tagged
from corpus_assets.readers.fields import Wanted, type_column
from corpus_assets.readers.frames import read_frames
from corpus_assets.readers.framing import FRAME_CHARS
from corpus_assets.readers.parquet_frames import parquet_rows
from corpus_assets.readers.spans import Span
from corpus_assets.readers.templates import fields_in, part
from corpus_assets.readers.web import Html
from corpus_assets.sources.categories import nearest_categories
from corpus_assets.sources.settings import FromColumn, Source
from corpus_assets.sources.source_file import SourceFile
from corpus_assets.store.s3 import S3Path
from corpus_assets.text.hashes import hash_of, hashes_of, hexadecimal, keys
from corpus_assets.text.language import detect


@dataclass(frozen=True)
class Reading:
    """Files that are read as one task, of one entry and data set, for the same partitions."""

    files: list[SourceFile]
    source: Source
    partitions: list[Partition]
    category_spellings: dict[str, str]  # for a category that comes from a column
    carry: list[str]
    topics: dict[str, Category]  # for `category: auto`
    span: Span | None = None  # if only this part of its one file is read

    @property
    def size(self) -> int:
        return sum(file.size for file in self.files)

    @property
    def is_native(self) -> bool:
        """Whether compiled code does most of the work: see `Trait.NATIVE`."""
        first = self.files[0]
        if self.is_raw or self.source.html:
            return True  # other processes do it, and threads only wait for them
        plain = issubclass(first.reader, formats.ArrowReader) and self.source.encoding == "utf-8"
        return plain and isinstance(first.path, Path) and not self.topics

    @property
    def is_raw(self) -> bool:
        return issubclass(self.files[0].reader, formats.RawFormat)

    @property
    def is_paged(self) -> bool:
        return issubclass(self.files[0].reader, formats.Pages)

    @property
    def wanted(self) -> Wanted:
        wanted = self.source.wanted([*self.carry, *(formats.PAGE_FIELDS if self.is_paged else ())])
        # A whole file among the records that a template is for is taken as it is.
        if self.files[0].reader.whole_file and wanted.parts and "text" not in wanted.parts:
            return replace(wanted, text="text")
        return wanted

    def fields_of(self, file: SourceFile) -> dict[str, str]:
        """What the file's path and metadata say, of the columns in use."""
        known = {"quality_bucket": file.quality_bucket} | file.fields
        names = [*self.carry, *self.source.named_columns, *fields_in(self.source.text)]
        return {name: value for name in names if (value := known.get(name.lower()))}

    @property
    def file_identity(self) -> Any:
        return [
            (f.reached, f.label, f.below, f.format, f.size, f.changed, f.problem, self.fields_of(f))
            for f in self.files
        ]

    @property
    def identity(self) -> Any:
        """All that the documents depend on."""
        parts = {"text", "id", "encoding", "category", "language", "other_languages", "columns"}
        settings = self.source.model_dump(mode="json", include=parts | {"html", "extractor"})
        where = {name: settings_identity(each, Path()) for name, each in self.source.where.items()}
        return (
            self.file_identity,
            (
                settings,
                where,
                code_identity(self.files[0].reader),
                self.source.html and Html.version,
            ),
            self.partitions,
            self.category_spellings,
            self.carry,
            self.topics,
            self.files[0].corpus,
        )


def remedy(reason: str | None) -> str:
    """As `Stage.remedy`, for what is dropped on reading."""
    return {
        "not_selected": "correct the source's `where`",
        "other_category": "add the category to the recipe's `categories`",
        "other_language": "add its language to the recipe's `languages`, or give the source "
        "`other_languages: keep`",
        "needs_ocr": "have MinerU or marker read the files, and add their Markdown as a source",
        "no_main_text": "see whether the pages need a browser to run their scripts",
        "not_a_page": "see that the crawler was not sent away or to a login page",
        "too_large": "split it into smaller documents",
    }.get(reason or "", "mend the records, or the source's `text`, `format` or `encoding`")


def read_documents(
    reading: Reading, records: list[int], threads: int = 1
) -> Iterator[pl.DataFrame]:
    """Frames with the `documents` columns, and `home`: the index of the row's partition. Each
    file's number of records is added to `records`, for a check that none has gone missing."""
    frames = _gathered(_located(reading, records, threads))
    with Threads(1 if reading.topics else threads) as helpers:
        yield from helpers.in_order(partial(_documents, reading=reading), frames)


def _gathered(frames: Iterator[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """Small files wait for each other: a query costs far more than a row."""
    waiting: list[pl.DataFrame] = []
    size = 0.0
    for frame in frames:
        waiting.append(frame)
        if (size := size + frame.estimated_size()) >= FRAME_CHARS:
            yield pl.concat(waiting, rechunk=True)
            waiting, size = [], 0
    if waiting:
        yield pl.concat(waiting, rechunk=True)


def _located(reading: Reading, records: list[int], threads: int) -> Iterator[pl.DataFrame]:
    wanted, encoding, span = reading.wanted, reading.source.encoding, reading.span
    first = span.records_before if span else 0
    for file, selected in zip(reading.files, _selected_by_metadata(reading), strict=True):
        known = {
            column: "string" if column == type_column(name) else value
            for name, value in reading.fields_of(file).items()
            for column in (carried(name), part(name), type_column(name))
            if column in wanted.columns
        }
        known |= {"id": file.below} if file.reader.whole_file else {}
        if selected and not file.problem:
            # A file that is read in spans was checked when it was cut.
            if file.checksum and isinstance(file.path, Path | S3Path) and not span:
                require_as_tagged(file.path, file.checksum)
            frames = read_frames(
                file.path, file.below, file.format, encoding, wanted, known, threads, span
            )
        else:
            row = (
                {"line": 1, "reason": "not_available", "detail": file.problem}
                if selected
                else {"line": 1}
            )
            frames = iter([pl.DataFrame([known | row], schema=wanted.schema)])
        position, whole = first, bool(selected and not file.problem)
        for frame in frames:
            whole = whole and frame["reason"][-1] != "unreadable_file"
            yield frame.with_columns(
                source_file=pl.lit(file.label),
                path_hash=pl.lit(hash_of(file.reached), pl.UInt64),
                position=pl.int_range(position, position + len(frame)),
            )
            position += len(frame)
        # Parquet's footer has the number, whatever the reader made of the file.
        declared = whole and file.reader is formats.Parquet and file.path.name.endswith(".parquet")
        records.append(parquet_rows(file.path) if declared and not span else position - first)


def _selected_by_metadata(reading: Reading) -> list[bool]:
    """A file that its metadata rules out is not opened."""
    where, files = reading.source.where, reading.files
    described = [name for name in where if any(name.lower() in file.fields for file in files)]
    if not described:
        return [True] * len(files)
    values = {name: [file.fields.get(name.lower()) for file in files] for name in described}
    meets = [where[name].meets(pl.Series(each, dtype=pl.String)) for name, each in values.items()]
    return list(map(all, zip(*meets, strict=True)))


def _pages(reading: Reading) -> pl.Expr:
    if not reading.is_paged:
        return pl.lit(None, pl.String)
    first, last, count = (pl.col(carried(name)) for name in formats.PAGE_FIELDS)
    return pl.format("{}-{}", first.fill_null("1"), last.fill_null(count))


def _documents(frame: pl.DataFrame, reading: Reading) -> pl.DataFrame:
    key = keys(frame["path_hash"], frame["position"])
    given_id = pl.col("id").str.strip_chars().replace("", None)
    frame = frame.with_columns(key, id=given_id.fill_null(hexadecimal(key)))
    frame = frame.with_columns(
        category=_category(frame, reading), language=_language(frame, reading)
    )
    if reading.source.other_languages == "keep":
        languages = [partition.language for partition in reading.partitions]
        listed = pl.when(pl.col("language").is_in(languages)).then("language")
        frame = frame.with_columns(language=listed.fill_null(languages[0]))

    reader = reading.files[0].reader
    cause = pl.format(reader.place + " {}: {}", "line", "detail")
    cause = pl.col("detail") if reading.is_raw and reader.whole_file else cause
    cause = (
        pl.when(pl.col("reason").is_in(["unreadable_file", "not_available"]))
        .then("detail")
        .otherwise(cause)
    )
    drops = decisions(frame, list(_drops(frame, reading)))
    frame = frame.with_columns(
        reason=pl.col("reason").fill_null(drops["reason"]),
        detail=cause.fill_null(drops["detail"]),
        pages=_pages(reading),
        chars=pl.col("text").str.len_chars().cast(pl.Int64).fill_null(0),
        text_hash=hashes_of(frame["text"]),
    )
    return frame.with_columns(text=pl.when(pl.col("reason").is_null()).then("text")).select(
        *DOCUMENTS,
        *map(carried, reading.carry),
        *map(type_column, reading.wanted.typed),
        home=_home(reading),
    )


def _category(frame: pl.DataFrame, reading: Reading) -> pl.Expr:
    if reading.source.category == "auto":
        return pl.lit(nearest_categories(frame["text"], reading.topics))
    if not isinstance(route := reading.source.category, FromColumn):
        return pl.lit(reading.files[0].category)
    named = pl.col(carried(route.column)).str.strip_chars().str.to_lowercase()
    return named.replace_strict(reading.category_spellings, default=None, return_dtype=pl.String)


def _language(frame: pl.DataFrame, reading: Reading) -> pl.Expr:
    if fixed := reading.files[0].language:
        return pl.lit(fixed)
    code, names = pl.lit(None, pl.String), {}
    if isinstance(route := reading.source.language, FromColumn):
        code = pl.col(carried(route.column)).str.strip_chars().replace("", None)
        given = frame.select(code.drop_nulls().unique()).to_series()
        names = {each: language_named(each) for each in given}
    unnamed = frame.select(pl.when(code.is_null()).then("text")).to_series()
    # A text without letters is in no language. It goes to the first, whose rules decide on it.
    listed = list(dict.fromkeys(partition.language for partition in reading.partitions))
    found = pl.lit(detect(unnamed, listed)).fill_null(listed[0])
    return (
        pl.when(code.is_not_null())
        .then(code.replace_strict(names, default=None, return_dtype=pl.String))
        .when(pl.col("text").is_not_null())
        .then(found.replace("other", None))
    )


def _drops(frame: pl.DataFrame, reading: Reading) -> Iterator[Drop]:
    def value_of(name: str) -> pl.Expr:
        value = pl.col(carried(name)).str.head(80).fill_null("null")
        return pl.concat_str(pl.lit(f"{name} is "), value)

    source = reading.source
    for name, condition in source.where.items():
        yield "not_selected", pl.lit(~condition.meets(frame[carried(name)])), value_of(name)
    if isinstance(source.category, FromColumn):
        yield "other_category", pl.col("category").is_null(), value_of(source.category.column)
    listed = pl.col("language").is_in([partition.language for partition in reading.partitions])
    words = pl.format("detected as {}", pl.col("language").fill_null("no known language"))
    if isinstance(source.language, FromColumn):
        named = pl.col(carried(source.language.column)).str.contains(r"\S")
        words = pl.when(named).then(value_of(source.language.column)).otherwise(words)
    yield "other_language", ~listed.fill_null(False), words


def _home(reading: Reading) -> pl.Expr:
    """A record that belongs to no partition is counted in the first that it could be in."""
    first = reading.partitions[0]
    languages = [partition.language for partition in reading.partitions]
    language = pl.when(pl.col("language").is_in(languages)).then("language")
    category = pl.col("category").fill_null(first.category)
    name = pl.concat_str(category, language.fill_null(first.language), separator="/")
    indexes = {str(partition): index for index, partition in enumerate(reading.partitions)}
    return name.replace_strict(indexes, return_dtype=pl.Int32)
