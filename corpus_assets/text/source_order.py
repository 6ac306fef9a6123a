"""Where a document stands among the sources, in a form that is cheap to send to every task."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from corpus_assets.text.hashes import hash_of

POSITION_BITS = 34


@dataclass(frozen=True)
class SourceOrder:
    # The hashes of the files' names, sorted; each file's place; and the number of its data set.
    hashes: np.ndarray
    places: np.ndarray
    datasets: np.ndarray

    @classmethod
    def of(cls, datasets: Mapping[str, str]) -> "SourceOrder":
        """`datasets` has each source file, in source order, with its data set."""
        hashes = np.array(list(map(hash_of, datasets)), np.uint64)
        numbers = {name: number for number, name in enumerate(dict.fromkeys(datasets.values()))}
        places = np.argsort(hashes)
        of_files = np.array([numbers[name] for name in datasets.values()], np.int64)
        return cls(hashes[places], places, of_files[places])

    def ranks(self, table: pl.DataFrame) -> np.ndarray:
        """Numbers below 2**61 that sort rows by `source_file`, and then by `position`."""
        places = self.places[self._found(table["source_file"])]
        return (places << POSITION_BITS) + table["position"].to_numpy()

    def dataset_of(self, files: pl.Series) -> np.ndarray:
        return self.datasets[self._found(files)]

    def _found(self, files: pl.Series) -> np.ndarray:
        runs = files.rle().struct.unnest()
        hashes = np.array(list(map(hash_of, runs["value"])), np.uint64)
        return np.repeat(np.searchsorted(self.hashes, hashes), runs["len"].to_numpy())
