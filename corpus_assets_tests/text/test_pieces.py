import re

import numpy as np
import polars as pl
import pytest
import regex
from hypothesis import given, settings
from hypothesis import strategies as st

from corpus_assets.stages.truncate import cut
from corpus_assets.text.breaks import by_chars, pieces
from corpus_assets.text.graphemes import end_before
from corpus_assets.text.passages import passages
from corpus_assets.text.pieces import by_tokens
from corpus_assets.text.stops import COMMAS, OTHER_STOPS, WIDE_STOPS
from corpus_assets_tests.text.plain import ANY_TEXT

TEXTS = st.text("ab 水。.\n", max_size=300)
BREAKS = [
    r"\n(?:[^\S\n]*+\n)++",
    r"\n",
    rf"[{WIDE_STOPS}][”’」』）]*+|[.!?{OTHER_STOPS}][\"'”’)]*+\s++",
    rf"\s++|[{COMMAS}]",
]


def plain_pieces(text, limit):
    while len(text) > limit:
        found = (list(re.compile(each).finditer(text, limit // 4, limit)) for each in BREAKS)
        end = next((matches[-1].end() for matches in found if matches), end_before(text, limit))
        yield text[:end]
        text = text[end:]
    yield text


@settings(derandomize=True, deadline=None, max_examples=300)
@given(
    st.lists(
        ANY_TEXT
        | st.text("a水𠀀 \u3000\r\n\n。.!”)」，", max_size=90)
        | st.text("a.。।”)」 ，")
        | st.text("aเกี่क्🇩🇪👩\u200d\u0301"),
        max_size=4,
    ),
    st.integers(1, 40),
)
def test_the_kernel_agrees_with_plain_python(texts, limit):
    expected = [list(plain_pieces(text, limit + row)) for row, text in enumerate(texts)]
    series = pl.Series(["sliced off", *texts], dtype=pl.String)[1:]
    found, counts = pieces(series, limit + np.arange(len(texts)))
    assert found.to_list() == [piece for each in expected for piece in each]
    assert counts.tolist() == list(map(len, expected))


def test_the_best_break_is_taken():
    assert list(by_chars("One two.\n\nThree.\nFour. Five", 24)) == [
        "One two.\n\n",
        "Three.\nFour. Five",
    ]
    assert list(by_chars("水泵运转正常。随后离开了机房。", 10)) == [
        "水泵运转正常。",
        "随后离开了机房。",
    ]


@settings(derandomize=True, deadline=None)
@given(TEXTS, st.integers(1, 40))
def test_pieces_fit_and_lose_nothing(text, limit):
    pieces = list(by_chars(text, limit))
    assert "".join(pieces) == text and max(map(len, pieces)) <= limit
    pieces = list(by_tokens(text, limit + 2, lambda piece: len(piece.encode())))
    assert "".join(pieces) == text and max(len(piece.encode()) for piece in pieces) <= limit + 2


@pytest.mark.parametrize(
    ("first", "rest"),
    [
        ("Die Pumpe läuft heute wieder ruhig.", " Sie wird z. B. am 3. Mai geprüft"),
        ("Die Pumpe läuft heute wieder ruhig.", " Der Ring bzw. Teller wird geprüft"),
        ("Morgen früh läuft die neue Pumpe an.", " Danach prüfen wir sie"),
        ("Sie sagte: „Die Pumpe läuft ruhig.“", " Dann ging sie nach Hause"),
        ("Die Pumpe läuft heute wieder ruhig.", " »Gut so«, sagte sie zu ihm"),
        ("Elle a dit : « La pompe tourne bien ! »", " Puis elle est partie"),
        ("Насос сегодня снова работает тихо.", " Его, т. е. насос, проверят"),
        ("पंप आज फिर से बिना आवाज़ के चल रहा है।", " उसकी जाँच कल सुबह होगी"),
        ("هل تعمل المضخة اليوم بهدوء من جديد؟", " سوف نفحصها غدا في الصباح"),
        ("پمپ آج پھر خاموشی سے چل رہا ہے۔", " اس کی جانچ کل صبح ہو گی"),
        ("펌프가 오늘은 다시 조용하게 잘 돈다.", " 내일 아침 한 번 더 점검할 것"),
        ("「ポンプは今日も静かに動いています。」", "明日の朝、もう一度点検します"),
        ("วันนี้เครื่องสูบน้ำทำงานเงียบดี", " จะตรวจ 2 ครั้งในวันพรุ่งนี้"),
    ],
)
def test_other_languages_are_cut_at_their_sentence_ends(first, rest):
    limit = int(len(first) * 1.4)
    assert by_chars(first + rest, limit, wary=True)[0].rstrip() == first
    assert cut(first + rest, limit, wary=True) == first


@pytest.mark.parametrize(
    "word", ["เครื่องสูบน้ำที่นี่", "क्षत्रियोंकीस्त्री", "か\u3099き\u3099く", "🇩🇪🇫🇷👩🏽\u200d🔧"]
)
def test_no_cut_falls_inside_a_grapheme(word):
    text = word * 6
    ends = {each.end() for each in regex.finditer(r"\X", text)}
    for limit in range(7, 20):
        assert set(np.cumsum([len(each) for each in by_chars(text, limit, wary=True)])) <= ends
        assert len(cut(text, limit, wary=True)) in ends


def test_passages_are_told_by_kind():
    text = (
        "5.1 外观............3\n"
        "## 3 术语和定义\n3.1\n\n支架 bracket\n\n把传感器固定在车身上的金属零件。\n"
        "## 5 技术要求\n5.1 支架表面应平整，不应有裂纹、毛刺和锈蚀等缺陷。\n"
        "**5.2** 安装孔的直径应为 8.5 mm，孔距的偏差不应超过\n0.2 mm。\n<|endoftext|>\n"
        "## 6 试验方法\n6.1 将样品在 85 ℃ 的环境中放置 48 h，取出后检查外观。\n"
    )
    found = list(passages(text))
    kinds = [
        ("terms", "3.1"),
        ("clauses", "5.1"),
        ("dimensions", "5.2"),
        ("test_conditions", "6.1"),
    ]
    assert [each[:2] for each in found] == kinds and found[2][2].endswith("0.2 mm。")
