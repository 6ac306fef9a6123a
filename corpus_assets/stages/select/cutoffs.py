"""Finds where a budget runs out among documents in order of merit, without sorting or holding them.

A document's order is a 128-bit number: its place, which follows from its value, and then its rank.
The number of the first that is left out is found 16 bits at a time, from the top.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

ENTRY = np.dtype([("place", "<u8"), ("rank", "<u8"), ("weight", "<i8")])
BLOCK = 2**20
DIGITS = 2**16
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


class Contest:
    """The documents that compete for one budget, in a scratch file."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self.documents = self.with_value = self._weight = 0

    def add(self, places: np.ndarray, ranks: np.ndarray, weights: np.ndarray | int) -> None:
        entries = np.empty(len(places), ENTRY)
        entries["place"], entries["rank"], entries["weight"] = places, ranks, weights
        with self._path.open("ab") as file:
            file.write(entries.tobytes())
        self.documents += len(entries)
        self.with_value += int((places != NO_VALUE).sum())
        self._weight += int(entries["weight"].sum())

    def first_left_out(self, budget: int) -> tuple[int, int] | None:
        """The place and rank of the first document that does not fit, or None if all do."""
        if self._weight <= budget:
            return None
        path = self._path
        for field, shift in [(f, shift) for f in ("place", "rank") for shift in (48, 32, 16, 0)]:
            if path.stat().st_size == ENTRY.itemsize:
                break
            weights = np.zeros(DIGITS, np.int64)
            for block in _blocks(path):
                digits = _digits(block[field], shift)
                weights += np.bincount(digits, block["weight"], DIGITS).astype(np.int64)
            digit = int(np.searchsorted(np.cumsum(weights), budget, "right"))
            budget -= int(weights[:digit].sum())
            narrowed = self._path.with_suffix(f".{field}{shift}")
            with narrowed.open("wb") as file:
                for block in _blocks(path):
                    file.write(block[_digits(block[field], shift) == digit].tobytes())
            if path != self._path:
                path.unlink()
            path = narrowed
        first = next(_blocks(path))[0]
        return int(first["place"]), int(first["rank"])

    def worst_ahead_of(self, place: int, rank: int) -> int | None:
        """The place of the last document with a value that comes before this one."""
        worst = []
        for block in _blocks(self._path):
            places = block["place"]
            ahead = places[is_ahead(places, block["rank"], place, rank) & (places != NO_VALUE)]
            worst += [int(ahead.max())] if len(ahead) else []
        return max(worst, default=None)


def _digits(numbers: np.ndarray, shift: int) -> np.ndarray:
    return (numbers >> np.uint64(shift)).astype(np.uint16)


def _blocks(path: Path) -> Iterator[np.ndarray]:
    with path.open("rb") as file:
        while content := file.read(BLOCK * ENTRY.itemsize):
            yield np.frombuffer(content, ENTRY)
