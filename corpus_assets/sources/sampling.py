"""Chooses a partition's seeded sample while reading few of its files."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from corpus_assets.sources.documents import Reading
from corpus_assets.text.hashes import hash_of

# Files are read until they hold this many times the sample, so that it is rarely one whole file.
POOL = 2
EVERYTHING = 2**64 - 1


@dataclass(frozen=True)
class Ranks:
    """How many documents a sample could take, and the lowest of their ranks, in order."""

    candidates: int = 0
    lowest: np.ndarray = field(default_factory=lambda: np.zeros(0, np.uint64))

    def joined(self, other: "Ranks", size: int) -> "Ranks":
        lowest = np.sort(np.concatenate([self.lowest, other.lowest]), kind="stable")[:size]
        return Ranks(self.candidates + other.candidates, lowest)


def draw(
    readings: list[Reading],
    size: int,
    seed: int,
    ranks_in: Callable[[Reading], Ranks],
    is_broken: Callable[[Reading], bool],
) -> dict[str, int]:
    """The sample is the `size` lowest ranks in the first readings of a seeded order.

    Returns those readings, by their first file, each with the highest rank to take.
    """
    order = sorted(readings, key=lambda reading: hash_of(f"{seed} {reading.files[0].reached}"))
    # IndustryCorpus2 keeps each quality bucket in files of its own: take one of each first.
    firsts = {
        reading.files[0].quality_bucket: index for index, reading in [*enumerate(order)][::-1]
    }
    indexes = dict.fromkeys([*sorted(firsts.values()), *range(len(order))])
    chosen: list[Reading] = []
    found = Ranks()
    lacking = set(firsts)
    for index in indexes if size else []:
        bucket = order[index].files[0].quality_bucket
        if bucket not in lacking and found.candidates >= POOL * size:
            continue
        chosen.append(order[index])
        if (ranks := ranks_in(order[index])).candidates or not is_broken(order[index]):
            lacking.discard(bucket)
        found = found.joined(ranks, size)
    highest = int(found.lowest[-1]) if found.candidates > size else EVERYTHING
    return {reading.files[0].reached: highest for reading in chosen}
