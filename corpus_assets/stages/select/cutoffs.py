"""Finds where a budget runs out among documents in order of merit, without sorting or holding them.

A document's order is its place, which follows from its value, and then its rank. Tasks add up the
weights in equal ranges of place. The range in which the budget runs out is divided again, until it
is one place, and then the same is done with the ranks of the documents that tie there.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import polars as pl

from corpus_assets.store.exchange import Spread

RANGES = 2**10
# Reads some documents' `place`, `rank` and `weight`.
Block = Callable[[], pl.DataFrame]
SIGN = np.uint64(2**63)
NO_VALUE = np.uint64(2**64 - 1)


def places_of(values: pl.Series, highest_first: bool) -> np.ndarray:
    """Integers that sort as the values do, best first, and with nulls last."""
    # Adding zero turns -0.0 into 0.0, so that the two tie.
    floats = values.fill_null(0).to_numpy() * (-1.0 if highest_first else 1.0) + 0.0
    bits = floats.view(np.uint64)
    places = np.where(bits & SIGN, ~bits, bits | SIGN)
    return np.where(values.is_null().to_numpy(), NO_VALUE, places)


def value_at(place: int | None, highest_first: bool) -> float | None:
    if place is None:
        return None
    bits = np.uint64(place) ^ SIGN if np.uint64(place) & SIGN else ~np.uint64(place)
    return float(bits.view(np.float64)) * (-1.0 if highest_first else 1.0) + 0.0


def is_ahead(places: np.ndarray, ranks: np.ndarray, place: int, rank: int) -> np.ndarray:
    ties = places == np.uint64(place)
    return (places < np.uint64(place)) | ties & (ranks < np.uint64(rank))


@dataclass
class Contest:
    """The documents that compete for one budget."""

    spread: Spread
    blocks: list[Block] = field(default_factory=list)
    documents: int = 0
    with_value: int = 0

    def first_left_out(self, budget: int) -> tuple[int, int] | None:
        """The place and rank of the first document that does not fit, or None if all do."""
        among, found = pl.lit(True), []
        for name in ("place", "rank"):
            low, high = 0, 2**64 - 1
            while low < high:
                weigh = partial(_weights, name, among, low, high)
                ranges = pl.concat(self.spread(weigh, self.blocks)).group_by("range")
                table = ranges.agg(pl.sum("weight"), pl.min("low"), pl.max("high")).sort("range")
                fitting = table.filter(pl.col("weight").cum_sum() <= budget)
                if len(fitting) == len(table):
                    return None
                budget -= int(fitting["weight"].sum())
                low, high = table.select("low", "high").row(len(fitting))
            among = pl.col(name) == pl.lit(low, pl.UInt64)
            found.append(low)
        return found[0], found[1]

    def worst_ahead_of(self, place: int, rank: int) -> int | None:
        """The place of the last document with a value that comes before this one."""
        worst = self.spread(partial(_worst, place, rank), self.blocks)
        return max((each for each in worst if each is not None), default=None)


def _weights(name: str, among: pl.Expr, low: int, high: int, block: Block) -> pl.DataFrame:
    number, start = pl.col(name), pl.lit(low, pl.UInt64)
    table = block().filter(among, number.is_between(start, pl.lit(high, pl.UInt64)))
    width = pl.lit((high - low) // RANGES + 1, pl.UInt64)
    return table.group_by(range=(number - start) // width).agg(
        pl.sum("weight"), low=number.min(), high=number.max()
    )


def _worst(place: int, rank: int, block: Block) -> int | None:
    table = block()
    places = table["place"].to_numpy()
    ahead = places[is_ahead(places, table["rank"].to_numpy(), place, rank) & (places != NO_VALUE)]
    return int(ahead.max()) if len(ahead) else None
