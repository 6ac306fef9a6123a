"""Finds the documents that another corpus already has."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl
from numba import njit

from corpus_assets.stages.dedup.compared import REASONS, Compared, as_found
from corpus_assets.stages.dedup.groups import Members
from corpus_assets.stages.dedup.job import asks, flags
from corpus_assets.stages.dedup.visit import FIRST_BAND, TEXT, TRIES
from corpus_assets.stages.fingerprints import WIDTH, bands, digest_words
from corpus_assets.store.exchange import Mail, Parcel
from corpus_assets.text.hashes import as_matrix
from corpus_assets.text.minhash import similarity

FIGURE = "already_in_another_corpus"
SAME_TEXT = 2.0  # a score above any similarity
MATCHES = {"row": pl.Int64, "score": pl.Float64, "duplicate_of": pl.String, "place": pl.String}
# Reads some of the other corpus's fingerprints.
Table = Callable[[], pl.DataFrame]


def size_of(read: Table) -> int:
    return len(read())


def channels(read: Table) -> pl.DataFrame:
    table = read()
    text = pl.when(pl.col("digest").is_not_null()).then(digest_words(table["digest"])[:, 0])
    return table.select("signature", text=text)


def sent(task: tuple[int, Table, Members]) -> Parcel:
    number, read, members = task
    table = read().select("id", "place", "digest", "signature", table=number)
    return members.send(table, table["digest"].is_not_null().to_numpy())


def already_known(
    group: Compared, theirs: Mail, against: list[tuple[int, ...]], lowest: float
) -> tuple[pl.DataFrame, np.ndarray]:
    """The finding, with each document's best match; and which documents have none."""
    found, near = [pl.DataFrame(schema=MATCHES)], flags(group.table, asks("near")) & group.signed
    tables = theirs.read().partition_by("table", as_dict=True) if theirs else {}
    for number, listed in enumerate(against):
        if mine := [tables[each,] for each in listed if (each,) in tables]:
            among = flags(group.table, pl.col("against") == number)
            found += _matches(group, mine, among, among & near, lowest)
    # A later match is listed only if it is better.
    best = pl.concat(found).unique("row", keep="last").sort("row")
    new = np.ones(len(near), bool)
    new[best["row"].to_numpy()] = False
    same, score = pl.col("score") == SAME_TEXT, pl.col("score").clip(upper_bound=0.99).round(2)
    rows = best.hstack(group.table.select("key", "batch")[best["row"]]).select(
        "key",
        "batch",
        "duplicate_of",
        reason=pl.when(same).then(pl.lit(REASONS[TEXT])).otherwise(pl.lit(REASONS[FIRST_BAND])),
        detail=pl.when(same)
        .then(pl.format("the same text as {}", "place"))
        .otherwise(pl.format("similarity {} to {}", score, "place")),
    )
    return as_found(rows), new


@dataclass(frozen=True)
class _Index:
    """This corpus's documents, sorted by their values in one channel."""

    values: np.ndarray
    rows: np.ndarray
    tried: np.ndarray  # at each bucket's start: how many of the other corpus were compared with it

    @classmethod
    def of(cls, values: np.ndarray, members: np.ndarray) -> "_Index":
        rows = np.flatnonzero(members).astype(np.int32)
        rows = rows[np.argsort(values[rows])]
        return cls(values[rows].astype(np.uint64), rows, np.zeros(len(rows), np.uint8))


def _matches(
    group: Compared,
    tables: Iterable[pl.DataFrame],
    exact: np.ndarray,
    near: np.ndarray,
    lowest: float,
) -> Iterator[pl.DataFrame]:
    by_digest = _Index.of(group.digests[:, 0], exact)
    by_band = [_Index.of(band[:, 0], near) for band, _ in bands(group.signatures, near, lowest)]
    best, match = np.zeros(len(exact)), np.full(len(exact), -1, np.int32)
    for table in tables:
        digests = digest_words(table["digest"])
        hits = [_same(by_digest.values, by_digest.rows, group.digests, digests, best, match)]
        signatures = as_matrix(table["signature"].fill_null(bytes(WIDTH)), WIDTH).copy()
        signed = np.flatnonzero(table["signature"].is_not_null().to_numpy())
        theirs = bands(signatures, np.ones(len(signed), bool), lowest)
        for index, (band, _) in zip(by_band, theirs, strict=False):
            values = band[signed, 0].astype(np.uint64)
            ours = index.values, index.rows, index.tried, group.signatures, group.thresholds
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
