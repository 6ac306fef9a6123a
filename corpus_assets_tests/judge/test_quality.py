"""The n-gram kernel against a plain restatement, the shipped weights, and the model's file."""

import itertools
import json
import math
import re
import subprocess
import sys
from collections import Counter

import numpy as np
import opencc
import polars as pl
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from safetensors.numpy import save_file

from corpus_assets.core.errors import CorpusError
from corpus_assets.models import ngrams
from corpus_assets.models.quality import FORMAT, QualityModel
from corpus_assets.models.shipped import SHIPPED

PROSE = {
    "english": (
        "The river rose by two metres after a week of rain, and engineers opened the old sluice "
        "for the first time since 1998. The gate was built to divert water into the meadows east "
        "of the town, where it can spread without reaching any houses. Officials said that the "
        "scheme had worked as it was designed to, although several farms lost their winter crops. "
        "A report published last year found that floods of this size have become more common, "
        "partly because the hills upstream were drained for grazing. The council is expected to "
        "decide in March whether to restore the marshes, which would hold back more of the water. "
        "Researchers who studied the valley say that it would cost less than raising the walls. "
        "The work would take about six years."
    ),
    "chinese": (
        "连续一周的降雨使河水上涨了两米，水利部门昨天开启了多年未用的分洪闸。据介绍，这座闸门建于"
        "上世纪九十年代，可以把洪水引入城东的低洼草地，从而减轻下游居民区的压力。专家表示，近年来"
        "同等规模的洪水明显增多，主要原因是上游湿地面积减少，土壤的蓄水能力随之下降。研究显示，恢"
        "复湿地的费用低于加高堤防，而且有利于改善水质。目前，当地政府正在评估有关方案，预计明年三"
        "月作出决定。"
    ),
}
JUNK = [
    ("english", "Buy now! Best cheap watches, FREE shipping! Call us today for your quote! " * 5),
    ("english", "Home\nAbout Us\nProducts\nContact\nLogin\nMy Cart (0)\nSitemap\nPrivacy\n" * 4),
    ("chinese", "厂家直销，价格优惠！欢迎新老客户来电咨询订购！联系电话：0000-0000000 " * 4),
    ("chinese", "首页\n产品中心\n关于我们\n联系方式\n登录 | 注册\n第1页 第2页 下一页>>\n" * 4),
]
IDF = np.random.default_rng(0).uniform(1, 3, ngrams.BUCKETS).astype(np.float32)


@pytest.fixture(scope="module")
def model():
    return QualityModel.load(SHIPPED)


def plain_bucket(gram, size):
    state = 0
    for char in gram:
        state = (state + ord(char) + 1) * 0x9E3779B97F4A7C15 % 2**64
        state ^= state >> 29
    return (state >> 32) % size


def plain_features(text):
    # Python, unlike Unicode, counts the separators U+001C to U+001F as white space.
    text = re.sub(r"^[^\S\x1c-\x1f]+", "", text)[:700]
    text = re.sub("[０-９Ａ-Ｚａ-ｚ]", lambda wide: chr(ord(wide[0]) - 0xFEE0), text)
    text = re.sub("[\t\n\r \xa0\u3000]+", lambda gap: "\n" if "\n" in gap[0] else " ", text)
    text = re.sub("[0-9]", "0", text).strip(" \n")
    wording = re.sub("[A-Z]", lambda letter: letter[0].lower(), text)
    for pattern, mark in [("[a-z\xc0-\u1fff]", "a"), ("[A-Z]", "A"), ("[\u3400-\u9fff]", "字")]:
        text = re.sub(pattern, mark, text)
    shape = "".join(mark for mark, _ in itertools.groupby(text))

    row = {}
    for symbols, wide, first, size, norm in [
        (wording, 2, 0, ngrams.WORDING_BUCKETS, 1),
        (shape, 1, ngrams.WORDING_BUCKETS, ngrams.SHAPE_BUCKETS, ngrams.SHAPE_NORM),
    ]:
        grams = [symbols[at : at + n] for n in range(1, 6) for at in range(len(symbols) - n + 1)]
        counts = Counter(
            first + plain_bucket(gram, size)
            for gram in grams
            if sum(wide if char >= "\u2e80" else 1 for char in gram) <= 5
        )
        values = {at: float(IDF[at]) * (1 + math.log(count)) for at, count in counts.items()}
        length = math.hypot(*values.values())
        row |= {at: value * norm / length for at, value in values.items()}
    return row


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(st.text() | st.text("aZ9ａＺ９é字文。! \n\r\t\xa0\u3000\x00\x1c😀"), max_size=4))
@example([" \n" + PROSE["english"], "", PROSE["chinese"] * 5, "!?" * 400])
def test_the_kernel_agrees_with_plain_python(texts):
    values, buckets, offsets = ngrams.features(pl.Series(texts, dtype=pl.String), IDF)
    for text, (start, end) in zip(texts, itertools.pairwise(offsets), strict=True):
        expected = plain_features(text)
        assert sorted(buckets[start:end]) == sorted(expected)
        np.testing.assert_allclose(
            values[start:end], [expected[at] for at in buckets[start:end]], rtol=1e-5
        )


@pytest.mark.parametrize("language", PROSE)
def test_prose_is_kept(model, language):
    [score] = model.score(pl.Series([PROSE[language]]), language)
    assert model.threshold(language) < score <= 1
    assert 0 < model.threshold(language) < model.high(language) < 1


@pytest.mark.parametrize(("language", "text"), JUNK)
def test_advertisements_and_menus_are_dropped(model, language, text):
    assert model.score(pl.Series([text]), language)[0] < model.threshold(language)


def kept(model, language, *texts):
    return (model.score(pl.Series(texts), language) >= model.threshold(language)).tolist()


@pytest.mark.parametrize("language", PROSE)
def test_nothing_is_dropped_and_a_few_words_are_not(model, language):
    scores = model.score(pl.Series([None, "", " \n" * 500, PROSE[language][:30]]), language)
    assert scores[:3].tolist() == [0, 0, 0] and scores[3] >= model.threshold(language)
    assert model.score(pl.Series([]), language).shape == (0,)


@pytest.mark.parametrize(("language", "junk"), JUNK[1::2])
def test_the_whole_document_counts_and_not_its_opening(model, language, junk):
    prose = PROSE[language]
    bad_opening, good_opening = junk * 8 + prose * 40, prose * 4 + junk * 200
    assert kept(model, language, bad_opening, good_opening) == [True, False]


def test_traditional_chinese_and_narrow_marks_score_as_simplified_does(model):
    texts = [PROSE["chinese"], *(text for language, text in JUNK if language == "chinese")]
    simplified = model.score(pl.Series(texts), "chinese")
    narrow = pl.Series(texts).str.replace_many({"，": ",", "。": ".", "！": "!"})
    assert model.score(narrow, "chinese").tolist() == simplified.tolist()
    for standard in ("s2t", "s2tw", "s2hk"):
        traditional = pl.Series(map(opencc.OpenCC(standard).convert, texts))
        assert (traditional != pl.Series(texts)).all()
        assert model.score(traditional, "chinese") == pytest.approx(simplified, abs=0.02)


@pytest.mark.parametrize("language", PROSE)
@pytest.mark.parametrize(
    "text",
    [
        "Το ποτάμι ανέβηκε δύο μέτρα μετά από μια εβδομάδα βροχής, και άνοιξε το φράγμα. ",
        "მდინარემ ერთკვირიანი წვიმის შემდეგ ორი მეტრით მოიმატა და ინჟინრებმა რაბი გახსნეს. ",
        "Joki nousi kaksi metriä viikon sateiden jälkeen, ja insinöörit avasivat vanhan sulun. ",
    ],
)
def test_what_is_unlike_anything_taught_is_kept(model, language, text):
    assert kept(model, language, text * 3) == [True]


@pytest.mark.parametrize(
    ("language", "text"),
    [
        (
            "english",
            "How do I cancel my order?\nLog in, open My Orders and click Cancel. "
            "We refund the full price to your card within five days.",
        ),
        ("chinese", "问：忘记密码怎么办？\n答：请在登录页面点击“找回密码”，按短信提示重新设置。"),
        ("chinese", "白日依山尽，黄河入海流。欲穷千里目，更上一层楼。"),
        (
            "english",
            "def mean(values):\n    if not values:\n"
            "        raise ValueError('no values')\n    return sum(values) / len(values)\n",
        ),
    ],
)
def test_short_answers_verse_and_code_are_kept(model, language, text):
    assert kept(model, language, text) == [True]


def test_a_short_note_in_sentences_stays_and_a_login_page_goes(model):
    note = (
        "Locked accounts\n\nYour account is locked after five wrong passwords. Click Sign in again "
        "after an hour, or email the service desk with your username."
    )
    page = (
        "Sign in\nUsername\nPassword\nRemember me\nForgot your password?\nCreate an account\n"
        "Privacy policy | Terms of use | Contact us | Cookie settings"
    )
    assert kept(model, "english", note, page) == [True, False]


def test_a_list_of_links_goes_and_prose_with_links_stays(model):
    sentences = PROSE["english"].split(". ")
    links = "".join(
        f"* [{each[:40]}](https://example.com/{n})\n" for n, each in enumerate(sentences)
    )
    linked = "".join(f"{each} ([source](https://example.com/a)). " for each in sentences)
    assert kept(model, "english", links * 3, linked) == [False, True]


def test_a_file_of_format_1_still_reads_the_opening_as_it_was_taught(tmp_path):
    weights = np.random.default_rng(1).normal(size=ngrams.BUCKETS).astype(np.float16)
    header = {"format": 1, "languages": {"chinese": {"bias": 0.5, "threshold": 0.4, "high": 0.7}}}
    tensors = {"chinese.idf": IDF, "chinese.weights": weights}
    save_file(tensors, tmp_path / "model", {"corpus_assets.quality": json.dumps(header)})
    text = PROSE["chinese"] * 4 + JUNK[2][1] * 20
    logit = 0.5 + sum(value * float(weights[at]) for at, value in plain_features(text).items())
    [score] = QualityModel.load(tmp_path / "model").score(pl.Series([text]), "chinese")
    assert score == pytest.approx(1 / (1 + math.exp(-logit)), abs=1e-5)


def test_a_score_does_not_depend_on_the_batch(model):
    texts = pl.Series([PROSE["english"][start:] for start in range(300)])
    alone = [model.score(texts.slice(at, 1), "english")[0] for at in range(len(texts))]
    assert model.score(texts, "english").tolist() == alone


def test_an_unknown_language_names_the_fix(model):
    assert model.languages == ["chinese", "english"]
    with pytest.raises(CorpusError, match=r"not french.*corpus judge train"):
        model.score(pl.Series(["Bonjour"]), "french")


def test_saving_gives_back_the_same_small_file(model, tmp_path):
    model.save(tmp_path / "copy")
    assert (tmp_path / "copy").read_bytes() == SHIPPED.read_bytes()
    assert SHIPPED.stat().st_size < 2_000_000
    with pytest.raises(CorpusError, match="Cannot write"):
        model.save(tmp_path / "no" / "folder")


def test_a_missing_or_damaged_file_is_refused(tmp_path):
    path = tmp_path / "model"
    with pytest.raises(CorpusError, match="no quality model"):
        QualityModel.load(path)
    for content in [b"", b"some notes", SHIPPED.read_bytes()[:5000]]:
        path.write_bytes(content)
        with pytest.raises(CorpusError, match="not a quality model"):
            QualityModel.load(path)


@pytest.mark.parametrize(
    ("header", "message"),
    [
        (None, "not a quality model"),
        ({"format": FORMAT + 1}, "Train it again"),
        ({"format": FORMAT, "languages": {"x": {"bias": 0, "threshold": 0, "high": 0}}}, "damaged"),
    ],
)
def test_a_foreign_file_is_refused(tmp_path, header, message):
    metadata = header and {"corpus_assets.quality": json.dumps(header)}
    save_file({"x.idf": np.ones(3), "x.weights": np.ones(3)}, tmp_path / "model", metadata)
    with pytest.raises(CorpusError, match=message):
        QualityModel.load(tmp_path / "model")


def test_scoring_imports_neither_sklearn_nor_torch():
    script = """
import sys, polars
from corpus_assets.models import quality, shipped, topic
quality.QualityModel.load(shipped.SHIPPED).score(polars.Series(["text"]), "english")
assert not {"sklearn", "torch", "transformers"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
