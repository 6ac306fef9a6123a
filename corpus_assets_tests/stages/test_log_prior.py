import math
import random
import shutil
from collections import Counter

import numpy as np
import polars as pl
import pytest

from corpus_assets.core.errors import CorpusError
from corpus_assets.stages import log_prior
from corpus_assets_tests.tiny_tokenizer import save_word_tokenizer


def texts(count, seed=0, words=range(1, 30)):
    rng = random.Random(seed)
    weights = [1 / rank for rank in range(1, len(words) + 1)]
    return [" ".join(f"w{id}" for id in rng.choices(words, weights, k=50)) for _ in range(count)]


@pytest.fixture
def stage(project):
    name = save_word_tokenizer(project.folder / "words", 100)
    return lambda **settings: {"log_prior": {"tokenizer": name} | settings}


def table(project):
    return pl.read_parquet(project.export / "prior_table" / "prior_table.parquet")


def test_the_band_and_the_drops_follow_the_formula(project, stage, monkeypatch):
    monkeypatch.setattr(log_prior, "HEAD_CHARS", 200)
    documents = [text.ljust(200) + "w99 " * (n % 3) for n, text in enumerate(texts(200))]
    project.write("data/a.jsonl", documents)
    project.recipe(stage()).build()
    counts = Counter(word for text in documents for word in text[:200].split())
    scores = [
        np.mean([math.log2(counts.get(w, 1) / counts.total()) for w in text.split()])
        for text in documents
    ]
    low, high = np.percentile(scores, [2.5, 97.5])
    assert project.reasons == [
        "prior_low" if s < low else "prior_high" if s > high else None for s in scores
    ]
    assert table(project).select("low", "high").row(0) == pytest.approx((low, high))
    assert project.manifest("prior_table").figures["english_low"] == round(low, 3)


def test_each_language_has_its_own_table_and_a_small_one_drops_nothing(project, stage):
    project.write("data/english/a.jsonl", texts(100))
    project.write("data/chinese/a.jsonl", texts(39, words=range(50, 80)))
    project.recipe(
        stage(sample=80), sources=["data/{language}/*"], languages=["english", "chinese"]
    ).build()
    assert table(project).filter(language="chinese")["token"].min() == 50
    assert table(project).filter(language="english")["documents"][0] == 80
    assert set(project.ledger.filter(~pl.col("kept"))["language"]) == {"english"}
    check = project.check("prior_table", "has_band")
    assert not check.passed and not check.blocking and "chinese has 39" in check.message


def test_a_pinned_table_judges_a_later_build(project, stage):
    project.write("data/a.jsonl", texts(100))
    project.recipe(stage()).build()
    shutil.copy(
        project.export / "prior_table" / "prior_table.parquet", project.folder / "pin.parquet"
    )
    project.write("data/a.jsonl", ["w1 w1 w1", "w77 w78", ""])
    assert project.recipe(stage(pinned="pin.parquet")).build().reasons == [
        "prior_high",
        "prior_low",
        None,
    ]
    other = save_word_tokenizer(project.folder / "other", 90)
    with pytest.raises(CorpusError, match="fitted with this tokenizer"):
        project.recipe(stage(pinned="pin.parquet", tokenizer=other)).build()
    with pytest.raises(CorpusError, match="cannot read"):
        project.recipe(stage(pinned="data/a.jsonl")).pipeline()
