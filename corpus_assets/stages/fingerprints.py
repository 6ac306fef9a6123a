"""What `dedup` and `split` share: each document's digest and signature, and their buckets.

Documents that may be alike fall into the same bucket. A channel is one way of forming buckets, such
as by the digest or by one band of the signature. For each channel, `earlier[channel, d]` is the
document before d in its bucket, or -1.
"""

import math
import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from corpus_assets.core.corpus_stage import Measurements
from corpus_assets.core.errors import CorpusError
from corpus_assets.engine.threads import while_open
from corpus_assets.text.hashes import as_binary, as_matrix
from corpus_assets.text.source_order import SourceOrder

WIDTH = 128
WIDE_BANDS_FROM = 0.8
MOST_DOCUMENTS = 2**31 - 1
QUALITIES = {"high": 0, "medium": 1, "low": 2}
UNGRADED = 3
PRIORITY = ["quality", "source_file", "position"]


def signatures_of(texts: pl.Series) -> pl.Series:
    """Each text's MinHash signature, one byte for each value. Null if it has no whole shingle."""
    from corpus_assets.text.normalise import normal_forms

    return _signed(normal_forms(texts))


def _signed(forms: tuple[np.ndarray, np.ndarray]) -> pl.Series:
    from corpus_assets.text.minhash import one_byte_each, signatures

    full, shingles = signatures(forms)
    return pl.select(
        signature=pl.when(pl.Series(shingles > 0)).then(as_binary(one_byte_each(full)))
    ).to_series()


def fingerprints_of(texts: pl.Series, signed: bool) -> pl.DataFrame:
    from corpus_assets.text.normalise import digests, normal_forms
    from corpus_assets.text.utf8 import in_blocks

    def of_block(block: pl.Series) -> pl.DataFrame:
        table = digests(forms := normal_forms(block)).to_frame()
        return table.with_columns(_signed(forms)) if signed else table

    return pl.concat(map(of_block, in_blocks(texts)), rechunk=True)


def on_disk(measurements: Measurements, name: str, dtype: Any, *shape: int) -> np.ndarray:
    if 0 in shape:
        return np.zeros(shape, dtype)
    with (measurements.scratch / name).open("wb+") as file:
        # Reserved now, since a full disk would kill the process when it writes to the map.
        os.posix_fallocate(file.fileno(), 0, math.prod(shape) * np.dtype(dtype).itemsize)
        return np.asarray(np.memmap(file, dtype, "r+", shape=shape))


@dataclass(frozen=True)
class Gathered:
    """Every document's fingerprint, in priority order: by the judge's grade, then source order."""

    measurements: Measurements
    places: np.ndarray  # where each document, in the order of scanning, is in the arrays
    keys: np.ndarray
    digests: np.ndarray
    signatures: np.ndarray
    blank: np.ndarray
    signed: np.ndarray

    def scan(self, columns: list[str]) -> Iterator[tuple[np.ndarray, Any, pl.DataFrame]]:
        """Yields each shard's positions in the arrays, its settings, and the named columns."""
        start = 0
        for scope, part in self.measurements.scan(columns):
            yield self.places[start : start + len(part)], self.measurements.settings[scope], part
            start += len(part)


def gather(measurements: Measurements) -> Gathered:
    if (rows := measurements.rows) > MOST_DOCUMENTS:
        raise CorpusError(
            f"At most {MOST_DOCUMENTS:,} documents can be compared. Split the recipe."
        )
    gathered = Gathered(
        measurements,
        _priorities(measurements),
        keys=on_disk(measurements, "keys", np.uint64, rows),
        digests=on_disk(measurements, "digests", np.uint64, rows, 2),
        signatures=on_disk(measurements, "signatures", np.uint8, rows, WIDTH),
        blank=np.zeros(rows, bool),
        signed=np.zeros(rows, bool),
    )
    for at, _, part in gathered.scan(["digest", "signature"]):
        gathered.keys[at] = part["key"].to_numpy()
        gathered.blank[at] = part["digest"].is_null().to_numpy()
        gathered.signed[at] = part["signature"].is_not_null().to_numpy()
        gathered.digests[at] = digest_words(part["digest"])
        if part["signature"].count():
            gathered.signatures[at] = as_matrix(part["signature"].fill_null(bytes(WIDTH)), WIDTH)
    return gathered


def digest_words(digests: pl.Series) -> np.ndarray:
    """The first 16 bytes of each digest, as two numbers."""
    return as_matrix(digests.fill_null(bytes(20)), 20)[:, :16].copy().view(np.uint64)


def priorities_of(table: pl.DataFrame, order: SourceOrder) -> np.ndarray:
    """Numbers that sort documents by the judge's grade, and then in source order."""
    if "quality" not in table:
        return order.ranks(table) + (UNGRADED << 61)
    grades = table["quality"].replace_strict(QUALITIES, default=UNGRADED, return_dtype=pl.Int64)
    return order.ranks(table) + (grades.to_numpy() << 61)


def _priorities(measurements: Measurements) -> np.ndarray:
    order, packed = SourceOrder.of(measurements.datasets), [np.zeros(0, np.int64)]
    packed += [priorities_of(part, order) for _, part in measurements.scan(PRIORITY)]
    places = np.empty(measurements.rows, np.int32)
    places[np.argsort(np.concatenate(packed))] = np.arange(measurements.rows, dtype=np.int32)
    return places


# A channel's values for every document, and which documents take part in it.
Channel = tuple[np.ndarray, np.ndarray]


def bands(signatures: np.ndarray, taking_part: np.ndarray, threshold: float) -> list[Channel]:
    """Cuts the signatures into bands, each a channel. 16 bands of 8 values find 95% of the pairs
    with a similarity of 0.8. Lower thresholds need 32 bands of 4."""
    values = signatures.view(np.uint64 if threshold >= WIDE_BANDS_FROM else np.uint32)
    return [(band[:, None], taking_part) for band in values.T] if taking_part.any() else []


def links(channels: list[Channel], earlier: np.ndarray | None = None) -> np.ndarray:
    """Fills `earlier`, or else a new array."""
    if earlier is None:
        earlier = np.empty((len(channels), len(channels[0][0])), np.int32)
    for row, (values, taking_part) in zip(earlier, while_open(channels), strict=True):
        members = np.flatnonzero(taking_part)
        later, before = _neighbours(members, values[members])
        row[:] = -1
        row[later] = before
    return earlier


def _neighbours(members: np.ndarray, buckets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Sorts one channel into buckets. Returns documents, and the one before each in its bucket."""
    # Most documents are alone in their bucket, which a quick, unstable sort can tell.
    order = np.argsort(buckets[:, 0])
    pairs = np.flatnonzero(np.diff(buckets[order, 0]) == 0)
    shared = np.zeros(len(members), bool)
    shared[order[pairs]] = shared[order[pairs + 1]] = True
    members, buckets = members[shared], buckets[shared]
    order = np.lexsort(buckets.T)
    same = ~np.diff(buckets[order], axis=0).any(axis=1)
    return members[order[1:][same]], members[order[:-1][same]]


def rows_for(keys: pl.Series, table: pl.DataFrame) -> pl.DataFrame:
    """Looks these keys up in a table that is sorted by key. Searching first keeps the cost
    proportional to the keys, not to the table."""
    places = table["key"].search_sorted(keys).unique()
    found = table[places.filter(places < len(table))]
    return keys.to_frame().join(found, on="key", how="left", maintain_order="left").drop("key")
