"""Reads some columns of a Parquet file in bounded memory, and fetches no others from S3."""

import io
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from corpus_assets.core.reader import Readable
from corpus_assets.readers.streams import COMPRESSIONS, seekable, suffix_of
from corpus_assets.store.s3 import READ_AHEAD, S3Path

BATCH_BYTES = 4 * 2**20
BATCH_ROWS = 2**15
# A footer does not tell how long the next rows are: they may repeat one long text of a dictionary,
# or follow many short ones. So they are decoded a few at a time.
FEW_ROWS = 128
# Arrow copies a categorical column's dictionary into each batch, which must then not be small.
LARGE_DICTIONARY, MANY_ROWS = 2**16, 4096
BUFFER_BYTES = 4 * 2**20  # for each column
# Fetching this many needless bytes is far quicker than another request.
LONGEST_GAP = 2**14


class ParquetSource:
    def __init__(self, stream: Any) -> None:
        self._stream = stream
        ahead = BUFFER_BYTES if isinstance(stream, _Fetcher) else 2**20
        self._file = pq.ParquetFile(stream, buffer_size=ahead, pre_buffer=False)
        self.metadata, self.schema = self._file.metadata, self._file.schema_arrow

    def chunks(self, columns: list[str], groups: range) -> Iterator[list[Any]]:
        """For each row group, what the footer says of these columns and of those inside them."""
        prefixes, leaves = tuple(f"{name}." for name in columns), self.metadata.schema
        indexes = [n for n, leaf in enumerate(leaves) if f"{leaf.path}.".startswith(prefixes)]
        for group in map(self.metadata.row_group, groups):
            yield [group.column(index) for index in indexes]

    def tables(self, columns: list[str], groups: range) -> Iterator[pa.Table]:
        if isinstance(self._stream, _Fetcher):
            self._stream.expect([each for row in self.chunks(columns, groups) for each in row])
        held: list[pa.RecordBatch] = []
        size = rows = 0
        try:
            for batch, its_size in self._batches(columns, groups):
                held.append(batch)
                size, rows = size + its_size, rows + len(batch)
                if size >= BATCH_BYTES or rows >= BATCH_ROWS:
                    full, held, size, rows = held, [], 0, 0
                    yield pa.Table.from_batches(full)
        except (OSError, pa.ArrowException):
            yield from [pa.Table.from_batches(held)] if held else []
            raise
        yield from [pa.Table.from_batches(held)] if held else []

    def _batches(self, columns: list[str], groups: range) -> Iterator[tuple[pa.RecordBatch, int]]:
        """Each with its bytes, which decide how many rows the next one has."""
        rows, coded = 1, None
        for group in groups:
            for batch in self._file.iter_batches(rows, [group], columns, use_threads=False):
                if coded is None:
                    coded = [
                        n for n, f in enumerate(batch.schema) if pa.types.is_dictionary(f.type)
                    ]
                most = FEW_ROWS
                for index in coded:
                    if (column := batch.column(index)).dictionary.nbytes > LARGE_DICTIONARY:
                        most = MANY_ROWS
                    name = batch.schema.names[index]
                    batch = batch.set_column(index, name, column.dictionary_decode())
                size = max(1, batch.nbytes)
                rows = max(1, min(most, 4 * rows, BATCH_BYTES * len(batch) // size))
                self._file.reader.set_batch_size(rows)
                yield batch, size


@contextmanager
def opened(path: Readable) -> Iterator[ParquetSource]:
    if isinstance(path, S3Path) and suffix_of(path) not in COMPRESSIONS:
        source: Any = _Fetcher(path)
    else:
        source = seekable(path)
    with source as stream:
        yield ParquetSource(stream)


class _Fetcher(io.RawIOBase):
    """Fetches what is asked for. Small column chunks that lie together come in one request."""

    def __init__(self, path: S3Path) -> None:
        self._stream, self._at, self._size = path.open_unbuffered(), 0, path.stat().st_size
        self._ranges: list[tuple[int, int]] = []
        self._cached = lru_cache(maxsize=4)(self._fetch)

    def expect(self, chunks: list[Any]) -> None:
        small = (each for each in chunks if each.total_compressed_size <= BUFFER_BYTES)
        for start, size in sorted(
            (each.dictionary_page_offset or each.data_page_offset, each.total_compressed_size)
            for each in small
        ):
            first, last = self._ranges[-1] if self._ranges else (0, 0)
            if last and start - last <= LONGEST_GAP and start + size - first <= READ_AHEAD:
                self._ranges[-1] = first, start + size
            else:
                self._ranges.append((start, start + size))

    def readable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        self._at = offset + (0, self._at, self._size)[whence]
        return self._at

    def read(self, size: int = -1) -> bytes:
        start, stop = self._at, self._size if size < 0 else self._at + size
        index = bisect_right(self._ranges, start, key=lambda each: each[0]) - 1
        if index >= 0 and stop <= self._ranges[index][1]:
            first, last = self._ranges[index]
            content = self._cached(first, last)[start - first : stop - first]
        else:
            content = self._fetch(start, stop)
        self._at += len(content)
        return content

    def _fetch(self, start: int, stop: int) -> bytes:
        self._stream.seek(start)
        return self._stream.read(stop - start) or b""

    def close(self) -> None:
        self._cached.cache_clear()
        super().close()
