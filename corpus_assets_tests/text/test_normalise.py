import hashlib

import polars as pl
from hypothesis import example, given, settings
from hypothesis import strategies as st

from corpus_assets.text.normalise import digests, normalised
from corpus_assets_tests.text.plain import ANY_TEXT, lower


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.lists(ANY_TEXT, max_size=4))
@example(["Ⱥ" * 9, " ", "\u3000A\x1c\u00a0 b "])
def test_the_kernel_agrees_with_plain_python(texts):
    expected = [lower(" ".join(text.split())) for text in texts]
    series = pl.Series(texts, dtype=pl.String)
    assert normalised(series).to_list() == expected
    assert digests(series).to_list() == [
        hashlib.sha1(t.encode()).digest() if t else None for t in expected
    ]
