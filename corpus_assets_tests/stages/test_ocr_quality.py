"""The OCR score, the ratio of letters and digits, and the reasons that they give."""

import random
from pathlib import Path

import polars as pl
import pytest

from corpus_assets.core.context import Context
from corpus_assets.stages.ocr_quality import OcrQuality
from corpus_assets.store.validation import validated

PROSE = (
    "The water in the boiler is heated by the fire, and the steam which rises from it is led "
    "through a pipe to the cylinder, where it drives the piston from one end to the other. "
)
FRENCH = (
    "La vapeur qui sort de la chaudière est conduite dans le cylindre, où elle pousse le piston "
    "avec une force qui dépend de la pression et de la surface sur laquelle elle agit. "
)


def misread(words, seed=0):
    rng = random.Random(seed)
    return " ".join("".join(rng.choices("iljrnmcvfxq", k=rng.randint(2, 6))) for _ in range(words))


def run(*texts, **settings):
    stage = OcrQuality(**settings)
    documents = pl.DataFrame({"text": texts}, {"text": pl.String})
    measured = validated(
        stage.measure(documents, Context(Path(), None, 0, "", "english")), stage.columns
    )
    return measured.hstack(stage.decide(measured, None)).to_dicts()


def test_keeps_prose_and_drops_misread_text():
    good, bad = run(PROSE * 100, PROSE * 40 + misread(1500))
    assert good["ocr_score"] > 0.95
    assert good["reason"] is None
    assert bad["ocr_score"] == pytest.approx(0.5, abs=0.1)
    assert bad["reason"] == "ocr_score_low"
    assert bad["detail"].endswith(" < 0.85")


def test_the_bounds_are_settings():
    [row] = run(PROSE * 40 + misread(1500), min_score=0.3)
    assert row["reason"] is None


def test_the_ratio_leaves_white_space_out():
    spaced, symbols = run("ab   \n\n  c.", "ab+= -")
    assert (spaced["ocr_alnum_ratio"], spaced["reason"]) == (0.75, None)
    assert symbols["reason"] == "alnum_ratio_low"
    assert symbols["detail"] == "ocr_alnum_ratio 0.4 < 0.65"


@pytest.mark.parametrize(
    "text",
    [
        "Only seven words stand on this page.",
        "锅炉中的水受热后变成蒸汽，推动活塞往复运动。" * 50,
        "第一章\n总论\n蒸汽机\n锅炉中的水受热后变成蒸汽。\n" * 50,
        "1204 3318 4471 " * 50,
    ],
)
def test_text_that_cannot_be_scored_passes(text):
    [row] = run(text)
    assert (row["ocr_score"], row["reason"]) == (None, None)


def test_no_documents_and_an_empty_one():
    assert run() == []
    assert run("")[0]["reason"] == "alnum_ratio_low"


@pytest.mark.parametrize(
    "odd", ["\x00", "\x07", "\x0b", "\x7f", "\x85", "\x9c", "\ufdd0", "\uffff"]
)
def test_control_characters_cause_no_error(odd):
    [row] = run(PROSE.replace("fire,", f"fire{odd}") * 50)
    assert row["ocr_score"] > 0.9


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_joins_hyphenated_words(ending):
    broken = " ".join(f"{w[:2]}-{ending}{w[2:]}" if len(w) > 3 else w for w in PROSE.split(" "))
    whole, joined = run(PROSE * 50, broken * 50)
    assert joined["ocr_score"] == whole["ocr_score"]


def test_one_chapter_in_another_language_is_not_misread():
    [row] = run(PROSE * 700 + FRENCH * 70 + PROSE * 700)
    assert row["ocr_score"] > 0.98


def test_a_long_book_is_sampled_the_same_way_each_time():
    book = "".join(PROSE * 8 + misread(70, seed) + " " for seed in range(200))
    first, second = run(book, book)
    assert first == second
    assert first["ocr_score"] == pytest.approx(0.8, abs=0.05)
