import hashlib
import unicodedata

import polars as pl
from hypothesis import example, given, settings
from hypothesis import strategies as st

from corpus_assets.text.folding import han_variants
from corpus_assets.text.normalise import KEPT_APART, SPELLINGS, digests, normal_forms, normalised
from corpus_assets_tests.text.plain import ANY_TEXT, LONG_RUNS, lower

VARIANTS = str.maketrans(han_variants() | SPELLINGS)


def folded(char):
    if char.isspace() or unicodedata.decomposition(char).startswith(KEPT_APART):
        return lower(char)
    return lower(unicodedata.normalize("NFKD", char).translate(VARIANTS).strip())


@settings(derandomize=True, deadline=None, max_examples=200)
@given(
    st.lists(
        ANY_TEXT.filter(lambda text: all(ord(c) < 0x10000 for c in text)) | LONG_RUNS, max_size=4
    )
)
@example(["Ⱥ" * 9, " ", "\u3000A\x1c\u00a0 b ", "ﷺ㎏" * 2000, "a \u200b b"])
def test_the_kernel_agrees_with_plain_python(texts):
    expected = [" ".join("".join(map(folded, text)).split()) for text in texts]
    series = pl.Series(texts, dtype=pl.String)
    assert normalised(series).to_list() == expected
    assert digests(normal_forms(series)).to_list() == [
        hashlib.sha1(t.encode()).digest() if t else None for t in expected
    ]
