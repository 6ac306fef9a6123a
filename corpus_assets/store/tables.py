"""A table as Parquet bytes, and how some of its columns are read from S3 without the rest."""

from collections.abc import Callable

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import xxhash

from corpus_assets.store.manifest import File
from corpus_assets.store.s3 import S3Path

# A smaller table is fetched whole, since one request for all of it is quicker than several.
WORTH_RANGES = 2**18
# polars reads a large table faster than pyarrow does, but takes longer to begin.
WORTH_POLARS = 2**14
Choose = Callable[[pl.Schema], list[str]]


def encoded(table: pl.DataFrame, level: int) -> pa.Buffer:
    sink = pa.BufferOutputStream()
    words = (name for name, dtype in table.schema.items() if dtype == pl.String)
    pq.write_table(
        table.rechunk().to_arrow(),
        sink,
        compression="zstd",
        compression_level=level,
        use_dictionary=[name for name in words if name not in ("id", "text")],
        write_statistics=False,
        write_page_checksum=True,
        store_schema=False,
    )
    return sink.getvalue()


def decoded(content: bytes, choose: Choose | None, rows: int | None) -> pl.DataFrame:
    if len(content) < WORTH_POLARS:
        table = pl.DataFrame(pq.ParquetFile(pa.BufferReader(content)).read(use_threads=False))
        return table[:rows, choose(table.schema) if choose else table.columns]
    names = choose(pl.Schema(pl.read_parquet_schema(content))) if choose else None
    return pl.read_parquet(content, columns=names, n_rows=rows)


def cells(content: bytes, column: str, keys: list[int]) -> pl.DataFrame:
    table = pl.scan_parquet(content)
    wanted = pl.col("key").is_in(pl.Series(keys, dtype=pl.UInt64).implode())
    rows = table.select(wanted.arg_true()).collect().to_series()
    # Only the pages from the first of them to the last are unpacked.
    first, length = (rows[0], rows[-1] - rows[0] + 1) if len(rows) else (0, 0)
    return table.select("key", column).slice(first, length).collect().filter(wanted)


def footer_of(content: pa.Buffer) -> File | None:
    """The size and checksum of a large table's footer. With the checksums of its pages, they let a
    part of the table be checked without the whole."""
    if content.size < WORTH_RANGES:
        return None
    size = int.from_bytes(content[-8:-4].to_pybytes(), "little") + 8
    return File(path="", size=size, checksum=xxhash.xxh3_128_hexdigest(content[-size:]))


def some_columns(path: S3Path, footer: File, choose: Choose) -> pl.DataFrame | None:
    """Returns None if the object is not as it was written."""
    try:
        content = path.read_bytes(Range=f"bytes=-{footer.size}")
        if xxhash.xxh3_128_hexdigest(content) != footer.checksum:
            return None
        file = pq.ParquetFile(
            path.open_unbuffered(),
            metadata=pq.read_metadata(pa.BufferReader(content)),
            pre_buffer=False,
            page_checksum_verification=True,
        )
        names = choose(pl.DataFrame(file.schema_arrow.empty_table()).schema)
        return pl.DataFrame(file.read(names, use_threads=False))
    except (OSError, pa.ArrowException):
        return None
