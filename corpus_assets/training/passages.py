"""Samples are drawn in passages, and no one document may be much of a sample."""

import numpy as np
import polars as pl

PASSAGE_BYTES = 2000
# The most of an arm that one document may be, unless there are too few documents for that.
MOST_SHARE = 0.02
LONGEST_NOTED = 100  # the cap can bite only on fewer documents than 1 / MOST_SHARE


def passages_of(texts: pl.Series) -> pl.DataFrame:
    """For each passage: the `row` of its text, its `number` in that, and its `text`."""
    from corpus_assets.text.breaks import pieces

    chars, size = (
        each.to_numpy().astype(np.int64) for each in (texts.str.len_chars(), texts.str.len_bytes())
    )
    # A little over an equal share, since each passage ends at a break before its limit.
    limits = np.ceil(1.2 * chars / np.maximum(1, np.ceil(size / PASSAGE_BYTES))) + 1
    found, counts = pieces(texts, limits)
    rows = np.repeat(np.arange(len(texts)), counts)
    numbers = np.arange(len(rows)) - (np.cumsum(counts) - counts)[rows]
    return pl.DataFrame({"row": rows, "number": numbers, "text": found})


def cap_of(longest: np.ndarray, total: float, documents: int) -> tuple[float, float]:
    """The size that documents are cut to, and their total then. `longest` has the largest sizes.

    At that size, a document is `MOST_SHARE` of what is left, or twice the mean if that is more.
    """
    share = max(MOST_SHARE, 2 / max(1, documents))
    for cut, size in enumerate(np.sort(longest)[::-1]):
        # With `cut` documents at the cap and the rest whole: cap = share × (cut × cap + total).
        if cut * share >= 1 or size <= (cap := share * total / (1 - cut * share)):
            return (cap, total + cut * cap) if cut else (float("inf"), total)
        total -= size
    return float("inf"), total + float(longest.sum())
