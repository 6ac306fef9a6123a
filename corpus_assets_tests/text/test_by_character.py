import polars as pl
import regex
from hypothesis import example, given, settings
from hypothesis import strategies as st

from corpus_assets.text import folding
from corpus_assets.text.by_character import counts, replaced

LETTERS = "aZé1 \n\0字隊かＡﬁ㍿😀한\u1112\u1161\u11ab\u0301\u0323ｶﾞ「。ㅏ\u0bc6\u0bbe"
TEXTS = st.lists(st.none() | st.text(LETTERS), max_size=5).map(lambda x: pl.Series(x, dtype=str))
quick = settings(derandomize=True, deadline=None, max_examples=100)


@quick
@given(TEXTS)
@example(pl.Series(["a" * 1000 + "字" * 300, "é" * 128]))
def test_counts_agree_with_a_pattern(texts):
    patterns = [r"\p{Han}", r"\p{Latin}", r"\p{L}", r"\s", r"\d", r"\p{M}", "😀", "(?s:.)"]
    expected = [[len(regex.findall(each, text or "")) for text in texts] for each in patterns]
    assert counts(texts, patterns) == expected


@quick
@given(TEXTS)
def test_replacing_agrees_with_translate_and_a_null_refuses_the_text(texts):
    table = {"a": "字字字", "字": "", "😀": "b", "Z": None}
    expected = [
        None if text is None or "Z" in text else text.translate(str.maketrans(table))
        for text in texts[1:]
    ]
    assert replaced(texts[1:], lambda each: each.replace(table)).to_list() == expected


@quick
@given(TEXTS)
def test_folding_by_character_is_folding_the_whole(texts):
    table = str.maketrans(folding.ALIKE | {"隊": "队"})
    expected = [text and text.translate(table) for text in texts.str.normalize("NFKC")]
    assert folding.folded(texts).to_list() == expected


def test_every_character_that_nfkc_joins_to_the_last_is_known():
    every = pl.Series([chr(n) for n in range(0x20000) if not 0xD800 <= n < 0xE000])
    apart = every.str.normalize("NFD").filter(every.str.normalize("NFC") == every)
    later = apart.str.slice(1).str.extract_all("(?s).").explode().drop_nulls().unique()
    assert len(later) > 100 and later.str.contains(folding.JOINS_THE_LAST).all()
