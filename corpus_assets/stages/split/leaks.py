"""Checks a split from the stored measurements, without the buckets and families that made it."""

from collections.abc import Iterator

import numpy as np
import polars as pl
from numba import njit

from corpus_assets.core.columns import carried
from corpus_assets.core.corpus_stage import Measurements
from corpus_assets.stages.fingerprints import WIDTH
from corpus_assets.text.hashes import as_matrix
from corpus_assets.text.minhash import similarity

# Signatures this similar always share a band, so the split cannot have missed them by chance.
CERTAIN = 0.9
# A sample of the held-out documents is compared with every training one, in this many comparisons.
COMPARISONS, FEWEST_SAMPLED = 5 * 10**7, 20


def count_leaks(measurements: Measurements, held_out: pl.Series, threshold: float) -> int:
    """The held-out documents that share their text, their group or nearly their text with one that
    is trained on."""
    groups = {carried(each.group) for each in measurements.settings.values() if each.group}

    def scanned(held: bool) -> Iterator[pl.DataFrame]:
        for scope, part in measurements.scan(["digest", "signature", *sorted(groups)]):
            group = measurements.settings[scope].group
            name = pl.col(carried(group)) if group else pl.lit(None, pl.String)
            named = part.with_columns(
                group=name.str.strip_chars().str.to_lowercase().replace("", None)
            )
            mine = named.filter(pl.col("key").is_in(held_out.implode()) == held)
            yield mine.select("key", "digest", "signature", "group")

    if held_out.is_empty():
        return 0
    held = pl.concat(scanned(True)).sort("key")
    sample = held.drop_nulls("signature")
    sample = sample.head(max(FEWEST_SAMPLED, COMPARISONS // measurements.rows))
    signatures, close = as_matrix(sample["signature"], WIDTH), np.zeros(len(sample), bool)
    leaked: set[int] = set()
    for part in scanned(False):
        for column in ("digest", "group"):
            leaked.update(held.join(part.select(column), on=column, how="semi")["key"])
        trained = as_matrix(part["signature"].drop_nulls(), WIDTH)
        _mark_close(signatures.copy(), trained.copy(), max(threshold, CERTAIN), close)
    return len(leaked.union(sample["key"].filter(close)))


@njit(cache=True, nogil=True)
def _mark_close(held: np.ndarray, trained: np.ndarray, least: float, close: np.ndarray) -> None:
    for other in range(len(trained)):
        for row in range(len(held)):
            close[row] |= similarity(held[row], trained[other]) >= least
