"""The documents that one task compares with one another, and what it reports of a match."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from corpus_assets.stages.dedup.job import FOUND
from corpus_assets.stages.dedup.visit import FIRST_BAND, ID, TEXT, visit
from corpus_assets.stages.fingerprints import WIDTH, bands, digest_words, links
from corpus_assets.text.hashes import as_matrix

COLUMNS = ["priority", "signature", "id", "source_file"]
REASONS = {ID: "duplicate_id", TEXT: "duplicate_text", FIRST_BAND: "duplicate_near"}
SIMILARITY = pl.format("similarity {}", pl.col("score").round(2))


@dataclass(frozen=True)
class Compared:
    """In priority order: by the judge's grade, then in source order."""

    table: pl.DataFrame
    digests: np.ndarray
    signatures: np.ndarray
    signed: np.ndarray
    thresholds: np.ndarray

    @classmethod
    def of(cls, table: pl.DataFrame) -> "Compared":
        table = table.sort("priority")
        return cls(
            table,
            digest_words(table["digest"]),
            as_matrix(table["signature"].fill_null(bytes(WIDTH)), WIDTH).copy(),
            table["signature"].is_not_null().to_numpy(),
            table["threshold"].to_numpy().copy(),
        )

    def visited(
        self, by_id: np.ndarray, by_text: np.ndarray, near: np.ndarray, lowest: float
    ) -> pl.DataFrame:
        """The `matches` of a visit. The arrays say which documents take part in each way."""
        ids = self.table.select("id_0", "id_1").to_numpy() if by_id.any() else self.digests
        channels = [(ids, by_id), (self.digests, by_text)]
        channels += bands(self.signatures, near & self.signed, lowest)
        return self.matches(*visit(links(channels), self.signatures, self.thresholds))

    def matches(
        self, survivor: np.ndarray, matched: np.ndarray, scores: np.ndarray
    ) -> pl.DataFrame:
        """A row for each document that has a survivor."""
        rows = np.flatnonzero(survivor >= 0)
        same_text = (self.digests[rows] == self.digests[survivor[rows]]).all(axis=1)
        score = np.where(same_text, 1, scores[rows].clip(max=0.99) * self.signed[rows])
        survivors = self.table.select(duplicate_of="id", duplicate_of_key="key")[survivor[rows]]
        found = self.table.select("key", "batch", "source_file")[rows].hstack(survivors)
        return found.with_columns(matched=matched[rows], score=score.astype(float))


def as_dropped(matches: pl.DataFrame) -> pl.DataFrame:
    return matches.with_columns(
        reason=pl.col("matched").replace_strict(REASONS, return_dtype=pl.String),
        detail=pl.when(matched=TEXT).then(pl.lit("the same text")).otherwise(SIMILARITY),
    ).select(*FOUND, "batch")


def as_counted(matches: pl.DataFrame) -> pl.DataFrame:
    words = pl.format("kept, though near to {}: {}", "duplicate_of", SIMILARITY)
    return as_found(matches.select("key", "batch", detail=words))


def as_found(table: pl.DataFrame) -> pl.DataFrame:
    return table.match_to_schema(FOUND | {"batch": pl.UInt32}, missing_columns="insert")


def repeated(matches: pl.DataFrame) -> int:
    """The matches that have the very same text."""
    return int((matches["score"] == 1).sum())
