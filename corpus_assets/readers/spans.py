"""A part of a large file, which a task can read without the rest."""

import io
from dataclasses import dataclass
from typing import Any

from corpus_assets.core.reader import Readable
from corpus_assets.store.s3 import READ_AHEAD, S3Path


@dataclass(frozen=True)
class Span:
    """From `start` up to `stop`: bytes of JSON Lines, or row groups of Parquet."""

    start: int
    stop: int
    # These are None until the span has been counted. A blank line is a line, but no record.
    lines: int | None = None
    records: int | None = None
    lines_before: int = 0
    records_before: int = 0


def span_count(total: int, most: int) -> int:
    """One, or an even number, so that the last span does not run beside an idle worker."""
    return 1 if total <= most else 2 * -(-total // (2 * most))


def open_exactly(path: Readable) -> Any:
    """Without the reading ahead that an object on S3 usually gets."""
    return path.open_unbuffered() if isinstance(path, S3Path) else path.open("rb")


def open_span(path: Readable, span: Span) -> io.BufferedReader:
    ahead = READ_AHEAD if isinstance(path, S3Path) else io.DEFAULT_BUFFER_SIZE
    return io.BufferedReader(_Window(open_exactly(path), span), ahead)


def span_text(path: Readable, span: Span) -> io.TextIOWrapper:
    return io.TextIOWrapper(open_span(path, span), "utf-8", errors="surrogateescape")


class _Window(io.RawIOBase):
    def __init__(self, stream: Any, span: Span) -> None:
        self._stream, self._left = stream, span.stop - span.start
        stream.seek(span.start)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        size = self._stream.readinto(memoryview(buffer)[: self._left])
        self._left -= size
        return size

    def close(self) -> None:
        self._stream.close()
        super().close()
