import math
import re
from collections import Counter

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corpus_assets.text import utf8
from corpus_assets.text.grams import LARGEST_TABLE
from corpus_assets.text.statistics import NAMES, statistics
from corpus_assets.text.utf8 import UNSPACED_RANGES
from corpus_assets_tests.project import english
from corpus_assets_tests.text.plain import (
    ANY_TEXT,
    LONG_RUNS,
    is_accent,
    is_han,
    is_mark,
    lower,
    within,
)


def is_letter(char):
    return char.isalpha() or is_mark(char)


def in_fours(piece):
    """Puts a space before each fifth letter of a script that has no spaces."""
    places = [at for at, c in enumerate(piece) if c.isalpha() and within(c, UNSPACED_RANGES)]
    return "".join(" " * (at in places[4::4]) + char for at, char in enumerate(piece))


def plain_words(text):
    spaced = "".join(f" {char} " if is_han(char) else char for char in text)
    words = []
    for piece in " ".join(map(in_fours, spaced.split())).split():
        letters = "".join("L" if is_letter(char) else "-" for char in piece)
        if span := re.search("L(.*L)?", letters):
            words.append(lower(piece[span.start() : span.end()]))
    return words


def plain_statistics(text):
    def grams(items):
        return Counter(tuple(items[i : i + 10]) for i in range(len(items) - 9))

    def share(part, whole):
        return part / whole if whole else 0

    words = plain_words(text)
    chars, phrases = grams(text), grams(words)
    repeated = sorted((count for count in chars.values() if count > 1), reverse=True)
    accents = sum(map(is_accent, text))
    accents *= 100 * accents >= len(text)
    return (
        len(words),
        share(sum(char.isalnum() or is_mark(char) for char in text) + accents, len(text)),
        share(sum(not is_letter(char) for char in text) - accents, len(text)),
        share(sum(repeated[: math.isqrt(len(chars))]), chars.total()),
        share(sum(count for count in phrases.values() if count > 1), phrases.total()),
    )


def measured(text):
    return dict(zip(NAMES, statistics(pl.Series([text])).row(0), strict=True))


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(ANY_TEXT | LONG_RUNS, max_size=4))
def test_the_kernel_agrees_with_plain_python(texts):
    found = statistics(pl.Series(["sliced off", *texts], dtype=pl.String)[1:])
    assert found.rows() == [plain_statistics(text) for text in texts]


def test_a_text_too_long_for_the_table_gets_the_same_values():
    text = english(1, 5000) * 36
    assert len(text) > LARGEST_TABLE
    assert tuple(measured(text).values()) == plain_statistics(text)


def test_words_are_the_same_in_any_case_whatever_their_length():
    words = [
        "Kelvin",
        "\u212aelvin",
        "İt",
        "it",
        "É" * 3,
        "é" * 3,
        "A" * 16,
        "a" * 16,
        "B" * 17,
        "b" * 17,
    ]
    first, second = (" ".join(words[start::2] + list("vwxyz")) for start in (0, 1))
    assert measured(f"{first} {second}")["word_rep_ratio"] == 2 / 11


def test_blocks_change_no_value(monkeypatch):
    texts = pl.Series([english(seed, seed) for seed in range(40)])
    whole = statistics(texts)
    monkeypatch.setattr(utf8, "BLOCK_BYTES", 100)
    assert len(utf8.in_blocks(texts)) > 10
    assert statistics(texts).equals(whole)
    assert statistics(texts[:0]).is_empty()


def test_unspaced_chinese_repetition_is_word_repetition():
    assert measured("刹车片需要更换" * 30)["word_rep_ratio"] == 1


@pytest.mark.parametrize("text", ["发动机运转平稳", "一上士"])
def test_han_characters_are_letters(text):
    found = measured(text)
    assert (found["alnum_ratio"], found["special_char_ratio"], found["num_words"]) == (
        1,
        0,
        len(text),
    )
