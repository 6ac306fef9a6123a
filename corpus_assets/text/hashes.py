"""Hashes that name things: a document's key and its place in a seeded order."""

import numpy as np
import polars as pl
import pyarrow as pa
import xxhash


def _mixed(values: np.ndarray) -> np.ndarray:
    """SplitMix64's finaliser. It is one-to-one, so distinct inputs stay distinct."""
    values = (values ^ values >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ values >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return values ^ values >> np.uint64(31)


def hash_of(words: str) -> int:
    return xxhash.xxh3_64_intdigest(words.encode(errors="surrogateescape"))


def hashes_of(texts: pl.Series) -> pl.Series:
    """`hash_of` each text, and of nothing for a null. Unlike polars' own hash, it never changes."""
    digests = map(xxhash.xxh3_64_intdigest, texts.cast(pl.Binary).fill_null(b"").to_list())
    return pl.Series(texts.name, np.fromiter(digests, np.uint64, len(texts)))


def keys(path_hashes: pl.Series, positions: pl.Series) -> pl.Series:
    return pl.Series("key", _mixed(path_hashes.to_numpy() + positions.to_numpy().astype(np.uint64)))


def ranks(keys: pl.Series, seed: int, purpose: str) -> pl.Series:
    """Ranks that put the keys in a seeded random order. Each purpose gets a different order, or a
    sample would consist of the first documents of the shuffle."""
    return pl.Series("rank", _mixed(keys.to_numpy() ^ np.uint64(hash_of(f"{purpose} {seed}"))))


def as_binary(rows: np.ndarray) -> pl.Series:
    """Each row of a matrix as one binary value."""
    width = rows.shape[1] * rows.itemsize
    data = pa.py_buffer(rows.tobytes())
    return pl.Series(pa.Array.from_buffers(pa.binary(width), len(rows), [None, data]))


def as_matrix(values: pl.Series, width: int) -> np.ndarray:
    """The inverse of `as_binary`, in bytes."""
    return values.bin.reinterpret(dtype=pl.Array(pl.UInt8, width)).to_numpy().reshape(-1, width)


def hexadecimal(keys: pl.Series) -> pl.Series:
    """Keys as users see them: 16 digits, which no JSON reader or spreadsheet rounds."""
    return as_binary(keys.to_numpy().astype(">u8")[:, None]).bin.encode("hex").alias(keys.name)
