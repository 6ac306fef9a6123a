import math
from collections import Counter

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from corpus_assets.text.grams import GRAM, repeats, room_for


# Grams that differ only above bit 32 have the same hash, and have to be told apart all the same.
@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([0, 0, 0, 1, 2**32]), min_size=GRAM, max_size=200), st.booleans())
def test_repeats_are_counted_exactly(items, only_the_most):
    grams = Counter(tuple(items[i : i + GRAM]) for i in range(len(items) - GRAM + 1))
    counts = sorted((count for count in grams.values() if count > 1), reverse=True)
    expected = sum(counts[: math.isqrt(len(grams)) if only_the_most else None])
    room = room_for(len(items))
    assert repeats(np.array(items, np.uint64), len(items), room, only_the_most) == expected
