"""Finds the documents that another corpus already has. Its fingerprints are read a table at a time,
so it may be far larger than this corpus."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl
from numba import njit

from corpus_assets.stages.dedup.visit import TRIES
from corpus_assets.stages.fingerprints import WIDTH, Gathered, bands, digest_words, on_disk
from corpus_assets.text.hashes import as_matrix
from corpus_assets.text.minhash import similarity

SAME_TEXT = 2.0  # a score above any similarity
MATCHES = {"row": pl.Int64, "score": pl.Float64, "duplicate_of": pl.String, "place": pl.String}
Tables = tuple[Callable[[], pl.DataFrame], ...]


def already_known(prints: Gathered, near: np.ndarray, thresholds: np.ndarray) -> pl.DataFrame:
    """Each matched document's `row`, and the `score`, id and `place` of its best match. `near` says
    for which documents a similar text counts too."""
    measurements, start = prints.measurements, 0
    members: dict[Tables, np.ndarray] = {}
    for scope, part in measurements.scan([]) if any(measurements.others.values()) else []:
        if tables := measurements.others[scope]:
            mine = members.setdefault(tables, np.zeros(measurements.rows, bool))
            mine[prints.places[start : start + len(part)]] = True
        start += len(part)
    found = [pl.DataFrame(schema=MATCHES)]
    for tables, mine in members.items():
        found += _matches(prints, tables, mine & ~prints.blank, mine & near, thresholds)
    # A later match is listed only if it is better.
    return pl.concat(found).unique("row", keep="last").sort("row")


@dataclass(frozen=True)
class _Index:
    """This corpus's documents, sorted by their values in one channel."""

    values: np.ndarray
    rows: np.ndarray
    tried: np.ndarray  # at each bucket's start: how many of the other corpus were compared with it

    @classmethod
    def of(cls, prints: Gathered, name: str, values: np.ndarray, members: np.ndarray) -> "_Index":
        rows = np.flatnonzero(members)
        index = cls(
            on_disk(prints.measurements, f"{name}_values", np.uint64, len(rows)),
            on_disk(prints.measurements, f"{name}_rows", np.int32, len(rows)),
            on_disk(prints.measurements, f"{name}_tried", np.uint8, len(rows)),
        )
        index.rows[:] = rows[np.argsort(values[rows])]
        index.values[:] = values[index.rows]
        return index


def _matches(
    prints: Gathered, tables: Tables, exact: np.ndarray, near: np.ndarray, thresholds: np.ndarray
) -> Iterator[pl.DataFrame]:
    lowest = thresholds[near].min(initial=1)
    by_digest = _Index.of(prints, "known", prints.digests[:, 0], exact)
    channels = enumerate(bands(prints.signatures, near, lowest))
    by_band = [_Index.of(prints, f"known_{n}", band[:, 0], near) for n, (band, _) in channels]
    best, match = np.zeros(len(exact)), np.full(len(exact), -1, np.int32)
    for read in tables:
        table = read().drop_nulls("digest")
        digests = digest_words(table["digest"])
        hits = [_same(by_digest.values, by_digest.rows, prints.digests, digests, best, match)]
        signatures = as_matrix(table["signature"].fill_null(bytes(WIDTH)), WIDTH).copy()
        signed = np.flatnonzero(table["signature"].is_not_null().to_numpy())
        theirs = bands(signatures, np.ones(len(signed), bool), lowest)
        for index, (band, _) in zip(by_band, theirs, strict=False):
            values = band[signed, 0].astype(np.uint64)
            ours = index.values, index.rows, index.tried, prints.signatures, thresholds
            hits.append(_similar(*ours, signed, values, signatures, best, match))
        rows = np.unique(np.concatenate(hits))
        named = table.select(duplicate_of="id", place="place")[match[rows]]
        yield pl.DataFrame({"row": rows, "score": best[rows]}).hstack(named)


@njit(cache=True, nogil=True)
def _same(
    values: np.ndarray,
    rows: np.ndarray,
    ours: np.ndarray,
    theirs: np.ndarray,
    best: np.ndarray,
    match: np.ndarray,
) -> np.ndarray:
    """Returns the rows whose `best` and `match` it has set."""
    hits = []
    for other in range(len(theirs)):
        at = np.searchsorted(values, theirs[other, 0])
        while at < len(values) and values[at] == theirs[other, 0]:
            if ours[rows[at], 1] == theirs[other, 1]:
                if best[rows[at]] == SAME_TEXT:  # and so are all of its copies
                    break
                best[rows[at]], match[rows[at]] = SAME_TEXT, other
                hits.append(np.int64(rows[at]))
            at += 1
    return np.array(hits, np.int64)


@njit(cache=True, nogil=True)
def _similar(
    values: np.ndarray,
    rows: np.ndarray,
    tried: np.ndarray,
    ours: np.ndarray,
    thresholds: np.ndarray,
    others: np.ndarray,
    their_values: np.ndarray,
    theirs: np.ndarray,
    best: np.ndarray,
    match: np.ndarray,
) -> np.ndarray:
    """Returns the rows whose `best` and `match` it has set."""
    hits = []
    for n, other in enumerate(others):
        at = np.searchsorted(values, their_values[n])
        if at == len(values) or values[at] != their_values[n] or tried[at] == TRIES:
            continue
        tried[at] += 1
        while at < len(values) and values[at] == their_values[n]:
            row, at = rows[at], at + 1
            score = similarity(ours[row], theirs[other])
            if score >= thresholds[row] and score > best[row]:
                best[row], match[row] = score, other
                hits.append(np.int64(row))
    return np.array(hits, np.int64)
