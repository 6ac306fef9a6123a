"""Joins related documents into families, and sends each family whole to one side."""

import numpy as np
import polars as pl
from numba import njit

from corpus_assets.core.columns import carried
from corpus_assets.core.corpus_stage import Fit, Measurements
from corpus_assets.core.counts import Check
from corpus_assets.stages.dedup.linking import root_of
from corpus_assets.stages.fingerprints import Gathered, bands, gather, links, on_disk
from corpus_assets.stages.split.leaks import count_leaks
from corpus_assets.text.hashes import hash_of, ranks
from corpus_assets.text.minhash import similarity

EXACT_CHANNELS = 2
# How many earlier documents in its bucket each one is compared with. This bounds the work where
# boilerplate fills a bucket.
TRIES = 256


def choose_sides(measurements: Measurements) -> Fit:
    prints = gather(measurements)
    groups, amounts, threshold = _settings(prints)
    channels = [(prints.digests, ~prints.blank), (groups[:, None], groups > 0)]
    channels += bands(prints.signatures, prints.signed, threshold)
    empty = on_disk(measurements, "earlier", np.int32, len(channels), measurements.rows)
    earlier = links(channels, empty)
    family = _families(earlier, prints.signatures, threshold)
    held_out = _held_out(prints, family, groups, amounts)
    table = pl.DataFrame({"key": prints.keys[held_out]}).with_columns(split=pl.lit("validation"))
    leaks = count_leaks(measurements, table["key"], threshold)
    figures = {
        "validation_documents": len(table),
        "train_documents": measurements.rows - len(table),
    }
    sizes = (
        f"{len(table):,} documents are held out, and {measurements.rows - len(table):,} are not."
    )
    both = 0 < len(table) < measurements.rows or not amounts.any()
    checks = [
        Check(
            name="no_leak",
            passed=not leaks,
            blocking=True,
            message=f"{leaks:,} held-out documents are related to one that is trained on.",
        ),
        Check(name="both_sides", passed=both, blocking=False, message=sizes),
    ]
    return Fit(table.sort("key"), checks, figures)


def _settings(prints: Gathered) -> tuple[np.ndarray, np.ndarray, float]:
    """Each document's group as a hash, or 0 without one; each document's `validation` setting; and
    the lowest threshold of any scope."""
    settings = list(prints.measurements.settings.values())
    groups, amounts = np.zeros(len(prints.keys), np.uint64), np.zeros(len(prints.keys))
    for at, stage, part in prints.scan([carried(each.group) for each in settings if each.group]):
        amounts[at] = stage.validation
        if stage.group:
            names = part[carried(stage.group)].str.strip_chars().str.to_lowercase()
            groups[at] = np.array([hash_of(name) if name else 0 for name in names], np.uint64)
    return groups, amounts, min((each.threshold for each in settings), default=1.0)


def _held_out(
    prints: Gathered, family: np.ndarray, groups: np.ndarray, amounts: np.ndarray
) -> np.ndarray:
    if not len(family):
        return np.zeros(0, bool)
    seed = prints.measurements.context(next(iter(prints.measurements.settings))).seed
    # A family is ranked by its group where it has one, so that adding a document to the group, such
    # as a new edition, does not move the family to the other side.
    columns = {"family": family, "group": groups, "key": prints.keys, "amount": amounts}
    table = pl.DataFrame(columns | {"text": prints.digests[:, 0]})
    table = table.join(prints.measurements.anchors(), on="key")
    name = pl.col("group").filter(pl.col("group") > 0).min().fill_null(pl.col("anchor").min())
    table = table.group_by("family").agg(
        pl.col("amount").max(), pl.col("text", "key").min(), name=name, size=pl.len()
    )
    # Two data sets may have the same id, and so the same rank.
    table = table.with_columns(ranks(table["name"], seed, "split")).sort("rank", "text", "key")
    amount, size = pl.col("amount"), pl.col("size")
    by_count = (size.cum_sum() - size).over("amount") < amount
    chosen = table.select(
        pl.when(amount < 1).then(pl.col("rank") / 2**64 < amount).otherwise(by_count)
    ).to_series()
    # A small corpus still gets both sides, if it has two families.
    if chosen.all():
        chosen[-1] = False
    elif (
        not chosen.any() and len(table) > 1 and (wanting := (table["amount"] > 0).arg_true()).len()
    ):
        chosen[wanting[0]] = True
    return np.isin(family, table["family"].filter(chosen).to_numpy())


@njit(cache=True, nogil=True)
def _families(earlier: np.ndarray, signatures: np.ndarray, threshold: float) -> np.ndarray:
    """Each document's family: its connected component. Chains of similar documents may join unlike
    ones, which is harmless here because, unlike in `dedup`, nothing is dropped."""
    channels, rows = earlier.shape
    parent = np.arange(rows)
    for channel in range(channels):
        for row in range(rows):
            other = earlier[channel, row]
            for _ in range(1 if channel < EXACT_CHANNELS else TRIES):
                if other < 0:
                    break
                mine, theirs = root_of(parent, row), root_of(parent, other)
                if mine != theirs and (
                    channel < EXACT_CHANNELS
                    or similarity(signatures[row], signatures[other]) >= threshold
                ):
                    parent[max(mine, theirs)] = min(mine, theirs)
                other = earlier[channel, other]
    for row in range(rows):
        parent[row] = root_of(parent, row)
    return parent
