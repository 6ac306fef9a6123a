import re

import numpy as np
import polars as pl
from hypothesis import given, settings
from hypothesis import strategies as st

from corpus_assets.text.breaks import by_chars, pieces
from corpus_assets.text.passages import passages
from corpus_assets.text.pieces import by_tokens
from corpus_assets_tests.text.plain import ANY_TEXT

TEXTS = st.text("ab 水。.\n", max_size=300)
BREAKS = [
    r"\n(?:[^\S\n]*+\n)++",
    r"\n",
    r"[。！？][”’」』）]*+|[.!?][\"'”’)]*+\s++",
    r"\s++|[，；、]",
]


def plain_pieces(text, limit):
    while len(text) > limit:
        found = (list(re.compile(each).finditer(text, limit // 4, limit)) for each in BREAKS)
        end = next((matches[-1].end() for matches in found if matches), limit)
        yield text[:end]
        text = text[end:]
    yield text


@settings(derandomize=True, deadline=None, max_examples=300)
@given(
    st.lists(
        ANY_TEXT | st.text("a水𠀀 \u3000\r\n\n。.!”)」，", max_size=90) | st.text("a.。”)」 ，"),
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
