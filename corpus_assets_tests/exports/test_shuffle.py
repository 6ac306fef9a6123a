import numpy as np
import polars as pl

from corpus_assets.exports import shuffle


def test_slices_stay_small_however_large_the_corpus(tmp_path, monkeypatch):
    monkeypatch.setattr(shuffle, "SLICE_BYTES", 20_000)
    monkeypatch.setattr(shuffle, "MOST_SLICES", 3)
    ranks = np.random.default_rng(0).integers(2**64, size=2000, dtype=np.uint64)
    ranks[:2], ranks[500:900] = (0, 2**64 - 1), ranks[500]  # one document in 400 pieces
    table = pl.DataFrame({"rank": ranks, "text": [f"{n:100}" for n in range(2000)]})
    slices = list(shuffle.in_order(table.iter_slices(70), 220_000, tmp_path))
    assert pl.concat(slices).equals(table.sort("rank", maintain_order=True))
    assert all(len(part) <= 300 or part["rank"].n_unique() == 1 for part in slices)
    assert not list(tmp_path.iterdir())
