"""Finds two scans of one book, whose OCR errors leave them far less alike than near duplicates.

Two books may be that alike too, if one holds some of the other or both repeat a formula. So the
books are compared in eighths: every eighth has to be like its counterpart, and unlike the others.
"""

from collections import Counter

import numpy as np
import polars as pl
from numba import njit

from corpus_assets.stages.dedup.compared import COLUMNS, Compared, as_dropped, repeated
from corpus_assets.stages.dedup.job import Job, Share, asks
from corpus_assets.stages.dedup.visit import FIRST_BAND, TRIES
from corpus_assets.stages.fingerprints import WIDTH, links, signatures_of
from corpus_assets.store.exchange import Mail, Parcel
from corpus_assets.text.hashes import as_matrix
from corpus_assets.text.minhash import similarity

PARTS, SHORTEST = 8, 8000
LEAST_SIMILARITY, LENGTHS_WITHIN = 0.15, 0.05
BANDS_A_PART = 16  # of two values each, which find a pair this unlike 19 times in 20


def signatures(texts: pl.Series) -> pl.Series:
    """The signatures of each long text's parts, end to end."""

    def of(text: str) -> bytes | None:
        parts = [text[len(text) * n // PARTS : len(text) * (n + 1) // PARTS] for n in range(PARTS)]
        found = signatures_of(pl.Series(parts))
        return None if found.has_nulls() else b"".join(found)

    found = [of(text) if len(text) >= SHORTEST else None for text in texts]
    return pl.Series("part_signatures", found, pl.Binary)


def sent(job: Job, share: Share) -> Parcel:
    """All the books go to one task: their bands are too narrow to divide them into groups."""
    table = job.documents(share, [*COLUMNS, "part_signatures", "chars"])
    books = table.filter("kept", asks("scan"), pl.col("part_signatures").is_not_null())
    return job.exchange.send(books)


def compared(job: Job, mail: Mail) -> tuple[Parcel, Counter[str]]:
    """Finds each book's earlier scan that is kept."""
    books = Compared.of(mail.read())
    matrix = as_matrix(books.table["part_signatures"], PARTS * WIDTH).copy()
    values, everyone = matrix.view(np.uint16).T, np.ones(len(matrix), bool)
    channels = [(band[:, None], everyone) for band in values[:: WIDTH // 2 // BANDS_A_PART]]
    chars = books.table["chars"].to_numpy().copy()
    survivor, scores = _visit(links(channels), matrix.reshape(-1, PARTS, WIDTH), chars)
    found = books.matches(survivor, np.full(len(matrix), FIRST_BAND, np.uint8), scores)
    return job.answer(as_dropped(found)), Counter(repeated_documents=repeated(found))


@njit(cache=True, nogil=True)
def _visit(
    earlier: np.ndarray, parts: np.ndarray, chars: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    survivor, scores = np.full(len(chars), -1, np.int32), np.zeros(len(chars), np.float32)
    for row in range(len(chars)):
        for channel in range(len(earlier)):
            other = earlier[channel, row]
            for _ in range(TRIES):
                if other < 0 or survivor[row] >= 0:
                    break
                as_long = abs(chars[row] - chars[other]) <= LENGTHS_WITHIN * chars[row]
                if as_long and survivor[other] < 0:
                    scores[row] = _likeness(parts[row], parts[other])
                    survivor[row] = other if scores[row] else -1
                other = earlier[channel, other]
    return survivor, scores


@njit(cache=True)
def _likeness(first: np.ndarray, second: np.ndarray) -> float:
    """The parts' mean similarity, or 0 if these are not scans of one book."""
    alike = across = 0.0
    for part in range(PARTS):
        score = similarity(first[part], second[part])
        if score < LEAST_SIMILARITY:
            return 0.0
        alike += score
        across += similarity(first[part], second[(part + PARTS // 2) % PARTS])
    return alike / PARTS if alike > 3 * across else 0.0
