"""Cuts a large file into spans. A document's key comes from its place in the file, so the records
of each span are counted before any is read."""

import codecs
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from corpus_assets.core.reader import Readable, Reader
from corpus_assets.readers import streams
from corpus_assets.readers.fields import Wanted
from corpus_assets.readers.formats import Json, JsonLines, Parquet
from corpus_assets.readers.frames import UnreachableError
from corpus_assets.readers.framing import BROKEN
from corpus_assets.readers.json_blocks import blocks, objects_in
from corpus_assets.readers.json_records import has_lines
from corpus_assets.readers.parquet_frames import parquet_spans
from corpus_assets.readers.spans import Span, open_exactly, open_span, span_count, span_text
from corpus_assets.store.s3 import S3Path

STEP = 2**16


def may_be_cut(path: Readable, reader: type[Reader]) -> bool:
    can_seek = isinstance(path, Path | S3Path)
    is_plain = streams.suffix_of(path) not in streams.COMPRESSIONS
    return can_seek and is_plain and reader in (JsonLines, Json, Parquet)


def cut(
    path: Readable, reader: type[Reader], encoding: str, wanted: Wanted, size: int
) -> list[Span]:
    """Spans of about `size` bytes, or none if the file has to be read from its start."""
    try:
        if not issubclass(reader, JsonLines):
            return parquet_spans(path, wanted, size)
        with open_exactly(path) as stream:
            head = stream.read(len(codecs.BOM_UTF8))
        with streams.open_text(path, encoding) as text:
            is_utf8 = text.encoding == "utf-8"
        if not is_utf8 or not has_lines(
            lambda: streams.open_text(path, encoding), reader.expects_lines
        ):
            return []
        first, end = len(head) * (head == codecs.BOM_UTF8), path.stat().st_size
    except BROKEN:
        return []  # reading the file reports the cause
    count = span_count(end, size)
    return [
        Span(*ends) for ends in pairwise([first, *(end * n // count for n in range(1, count + 1))])
    ]


def counted(path: Readable, span: Span) -> Span:
    """The lines that start within these bytes: where they start and stop, and how many they are."""
    try:
        is_first = span.start <= len(codecs.BOM_UTF8)
        start = span.start if is_first else _line_start(path, span.start, span.stop)
        if start >= span.stop:
            return Span(start, start, 0, 0)
        span = Span(start, _line_start(path, span.stop, path.stat().st_size))
        lines, records = _count(path, span)
    except OSError as error:
        raise UnreachableError(path, error) from None
    return replace(span, lines=lines, records=records)


def numbered(spans: list[Span]) -> Iterator[Span]:
    """The counted spans that have records, each with the counts of those before it."""
    lines = records = 0
    for span in spans:
        if span.records:
            yield replace(span, lines_before=lines, records_before=records)
        lines, records = lines + (span.lines or 0), records + (span.records or 0)


def _line_start(path: Readable, at: int, limit: int) -> int:
    """Where the first line starts that starts at `at` or later, or else `limit`."""
    with open_exactly(path) as stream:
        stream.seek(at - 1)
        while at < limit and (block := stream.read(STEP)):
            if (found := block.find(b"\n")) >= 0:
                return at + found
            at += len(block)
    return limit


def _count(path: Readable, span: Span) -> tuple[int, int]:
    try:
        with open_span(path, span) as stream:
            objects = sum(map(objects_in, blocks(stream)))
        return objects, objects
    except ValueError:
        lines = records = 0
        with span_text(path, span) as text:
            for line in streams.lines(text):
                lines, records = lines + 1, records + (line is None or not line.isspace())
        return lines, records
