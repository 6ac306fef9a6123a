"""The tokens that the filters count."""

import jieba
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corpus_assets.text import words
from corpus_assets.text.words import token_batches, tokens_of
from corpus_assets.text.words.characters import ENDER, NOT_WORD, kinds

LANGUAGES = ["english", "chinese", "french", "japanese", "thai"]
CHINESE_PARTS = [
    *"的了是在人中国研究生命起源南京市长江大桥李小明龘靐，。 \n１𠀀é",
    *["我们", "电动汽车", "充电", "T恤", "C++", "AT&T", "3.14", "50%", "a-b", "_", "...", "x"],
]


@pytest.mark.parametrize(
    ("language", "text", "tokens"),
    [
        ("english", "It's Ann’s, isn't it?", "It 's Ann ’s , is n't it ?"),
        ("english", '("Well-known," he said.)', '( " Well - known , " he said . )'),
        ("english", "Mr. J. Ross left the U.S. in May.", "Mr. J. Ross left the U.S. in May ."),
        ("english", "$1,200.50, 15% or 5kg", "$ 1,200.50 , 15 % or 5 kg"),
        ("english", "1990-95: wait...what…", "1990 - 95 : wait ... what …"),
        ("english", "at https://a.org/b-c/d, a-b.com/e", "at https://a.org/b-c/d , a-b.com/e"),
        ("english", "here.There input/output **bold**", "here . There input / output * * bold * *"),
        ("german", "Das E-Auto, „schnell“.", "Das E-Auto , „ schnell “ ."),
        ("french", "L'eau d'ici.", "L' eau d' ici ."),
        ("hindi", "यह किताब है।", "यह किताब है ।"),
        (
            "japanese",
            "東京大学のコンピュータを2台買う。",
            "東京 大学 の コンピュータ を 2 台買 う 。",
        ),
    ],
)
def test_tokens(language, text, tokens):
    assert tokens_of(text, language) == tokens.split()


@pytest.fixture(scope="module")
def segmenter(tmp_path_factory):
    tokenizer = jieba.Tokenizer()
    tokenizer.tmp_dir = tmp_path_factory.mktemp("jieba")
    return tokenizer


@settings(derandomize=True, deadline=None, max_examples=400)
@given(st.lists(st.sampled_from(CHINESE_PARTS), max_size=60).map("".join))
def test_chinese_words_are_jiebas(segmenter, text):
    assert tokens_of(text, "chinese") == [word for word in segmenter.cut(text) if word.strip()]


@settings(derandomize=True, deadline=None)
@given(st.text() | st.text("aZ1 .-'(/:,+%…กเ้のア字"), st.sampled_from(LANGUAGES))
def test_tokens_hold_every_character_but_the_spaces(text, language):
    tokens = tokens_of(text, language)
    assert all(tokens)
    assert "".join(tokens) == "".join(text.split())


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_text_is_cut_alike_whatever_its_neighbours(language, monkeypatch):
    texts = ["研究", "生命.", "", "..well", "-known", "ภาษาไทย", " ", "東", "京の", "isn", "'t"] * 3
    alone = [tokens_of(text, language) for text in texts]
    monkeypatch.setattr(words, "BATCH_BYTES", 40)
    found = []
    for batch in token_batches(pl.Series(texts), language):
        for first, last in zip(batch.firsts, batch.firsts[1:], strict=False):
            spans = zip(batch.starts[first:last], batch.ends[first:last], strict=True)
            text = texts[len(found)]
            found.append([text[start:end] for start, end in spans])
    assert found == alone


def test_thai_is_cut_into_pieces_as_long_as_words():
    text = "วันนี้อากาศดีมากเราจึงออกไปเดินเล่นที่สวนสาธารณะใกล้บ้านกับครอบครัวและเพื่อน"
    tokens = tokens_of(text, "thai")
    assert 2.5 < len(text) / len(tokens) < 7
    assert tokens_of("มา" + text, "thai")[-len(tokens) + 1 :] == tokens[1:]


def test_the_sets_of_punctuation_have_their_published_sizes():
    assert (kinds() & ENDER != 0).sum() == 159
    assert (kinds() & NOT_WORD != 0).sum() == 281
