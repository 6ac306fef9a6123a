"""The kernels that walk buckets, against comparing every pair."""

from itertools import combinations

import numpy as np
import pytest

from corpus_assets.stages.dedup import linking
from corpus_assets.stages.dedup.visit import FIRST_BAND, TRIES, visit
from corpus_assets.stages.split import sides
from corpus_assets.text.minhash import similarity

ROWS, CHANNELS, THRESHOLD = 14, 5, 0.8


def corpus(seed, exact_channels):
    """Links, signatures, and the channels in which two documents match."""
    rng = np.random.default_rng(seed)
    buckets = np.array(
        [rng.integers(40 if c < exact_channels else 4, size=ROWS) for c in range(CHANNELS)]
    )
    signatures = (rng.random((ROWS, 128)) < 0.12).astype(np.uint8)
    earlier = np.array(
        [
            [max(np.flatnonzero(each[:row] == each[row]), default=-1) for row in range(ROWS)]
            for each in buckets
        ],
        np.int32,
    )

    def matching(a, b):
        close = similarity(signatures[a], signatures[b]) >= THRESHOLD
        shared = np.flatnonzero(buckets[:, a] == buckets[:, b])
        return [channel for channel in shared if channel < exact_channels or close]

    return earlier, signatures, matching


@pytest.mark.parametrize("seed", range(20))
def test_a_document_goes_exactly_if_it_matches_a_kept_one(seed):
    earlier, signatures, matching = corpus(seed, FIRST_BAND)
    survivors = visit(earlier, signatures, np.full(ROWS, THRESHOLD))[0]
    kept = []
    for row, survivor in enumerate(survivors):
        matches = [other for other in kept if matching(row, other)]
        assert survivor in (matches or [-1])
        kept += [] if matches else [row]


@pytest.mark.parametrize("seed", range(20))
def test_families_are_connected_components(seed):
    earlier, signatures, matching = corpus(seed, sides.EXACT_CHANNELS)
    expected = np.arange(ROWS)
    for a, b in combinations(range(ROWS), 2):
        if matching(a, b):
            low, high = sorted(expected[[a, b]])
            expected[expected == high] = low
    assert sides._families(earlier, signatures, THRESHOLD).tolist() == expected.tolist()


@pytest.mark.parametrize("seed", range(20))
def test_links_join_exactly_the_documents_of_a_bucket_that_may_match(seed):
    rng, documents, ours = np.random.default_rng(seed), 120, 100
    crowd = [(0, number) for number in range(TRIES + seed % 2)]
    entries = sorted(
        {*crowd, *zip(rng.integers(1, 50, 90), rng.integers(60, 120, 90), strict=True)}
    )
    values, numbers = (np.array(each) for each in zip(*entries, strict=True))
    sketches = rng.integers(2**7, size=(documents, 2), dtype=np.uint64)
    differing = None if seed % 5 == 0 else 2 + seed % 5

    expected = np.full(documents, -1)
    for value in set(values):
        bucket = numbers[values == value]
        for a, b in combinations(bucket if bucket[0] < ours else [], 2):
            distance = sum(int(word).bit_count() for word in sketches[a] ^ sketches[b])
            if differing is None or len(bucket) > TRIES or distance <= differing:
                expected[[a, b]] = np.where(expected[[a, b]] < 0, [a, b], expected[[a, b]])
                low, high = sorted(expected[[a, b]])
                expected[expected == high] = low

    given = sketches[numbers if differing else numbers[:0]]
    links = linking.links_among(values.astype(np.uint64), numbers, given, differing or 0, ours)
    parents = np.full(documents, -1, np.int32)
    linking.unite(parents, *(numbers[each].astype(np.int32) for each in links))
    assert linking.roots_of(parents) == (expected >= 0).sum()
    assert parents.tolist() == expected.tolist()
