"""The topic test with the real model, which the first run downloads."""

import json
import sys
from pathlib import Path

import polars as pl
import pytest

from corpus_assets.core.categories import BUILT_IN, Category
from corpus_assets.core.errors import CorpusError
from corpus_assets.models import topic_vectors, word_vectors
from corpus_assets.models.topic import DEFAULT_THRESHOLD
from corpus_assets.models.topic_transformer import TransformerTopics, excerpt, signature
from corpus_assets.models.vector_files import MODEL

SCIENCE = Category(name="Science", description="Physics, chemistry and biology")
SPORTS = [
    "The visitors scored twice in the second half and won the cup final, their coach's first.",
    "主队在下半场连进两球，以二比一逆转对手，夺得了本赛季的足球联赛冠军。",
]
FINANCE = [
    "Shares fell after the central bank raised interest rates, and investors moved into bonds.",
    "央行宣布加息之后，股市大幅下跌，不少投资者卖出股票，转而买入债券。",
]
CHEMISTRY = [
    "An enzyme speeds up a reaction in the cell by lowering the energy that its molecules need.",
    "原子由原子核和电子组成，化学反应的实质是原子之间的电子转移或共用。",
]


@pytest.fixture(scope="module")
def model():
    return TransformerTopics(MODEL)


@pytest.fixture(params=["word vectors", "transformer"])
def score(request):
    if request.param == "transformer":
        return request.getfixturevalue("model").score
    return lambda texts, category: topic_vectors.score(pl.Series(texts, dtype=pl.String), category)


@pytest.mark.parametrize(
    ("category", "fitting", "misfiled", "belongs"),
    [
        (BUILT_IN["sports"], SPORTS, FINANCE, "Finance & Economics"),
        (BUILT_IN["finance_economics"], FINANCE, SPORTS, "Sports"),
        (SCIENCE, CHEMISTRY, SPORTS, "Sports"),
    ],
)
def test_it_keeps_what_fits_and_places_the_rest(score, category, fitting, misfiled, belongs):
    scores, nearest = score(fitting + misfiled, category)
    assert (scores >= DEFAULT_THRESHOLD).tolist() == [True, True, False, False]
    assert nearest[-1] == belongs
    # A description alone tells fitting from misfiled, but is too little to name the best fit.
    assert category is SCIENCE or nearest == [category.name] * 2 + [belongs] * 2


def test_a_category_that_overlaps_a_built_in_one_keeps_its_texts(score):
    scores, _ = score(SPORTS, Category(name="Football", description="Football matches"))
    assert scores.min() >= DEFAULT_THRESHOLD


def test_it_reads_on_past_an_opening_about_something_else(score):
    opening = f"{FINANCE[0]} " * 3
    scores, _ = score([opening, opening + f"{SPORTS[0]} " * 5], BUILT_IN["sports"])
    assert scores[0] < DEFAULT_THRESHOLD <= scores[1]


def test_a_score_depends_on_the_excerpt_and_not_on_the_batch(model):
    texts = [*SPORTS, "", " \n", "\n\n" + f"{FINANCE[0]}\n\n" * 100_000, FINANCE[1] * 3]
    together, _ = model.score(texts, BUILT_IN["sports"])
    alone = [model.score([excerpt(text)], BUILT_IN["sports"])[0][0] for text in texts]
    assert together.tolist() == pytest.approx(alone, abs=1e-5)
    scores, nearest = model.score([], SCIENCE)
    assert len(scores) == len(nearest) == 0


def test_word_vectors_read_to_the_end_whatever_the_batch_or_the_script():
    late = FINANCE[0] * 6 + SPORTS[0] * 500
    traditional = "主隊在下半場連進兩球，以二比一逆轉對手，奪得了本賽季的足球聯賽冠軍。"
    texts = pl.Series([late, SPORTS[1], traditional, "", None])
    together, _ = topic_vectors.score(texts, BUILT_IN["sports"])
    alone = [topic_vectors.score(texts[n : n + 1], BUILT_IN["sports"])[0][0] for n in range(5)]
    assert together.tolist() == pytest.approx(alone, abs=1e-9)
    assert together[1] == pytest.approx(together[2]) and together.min() >= DEFAULT_THRESHOLD


def test_vectors_that_cannot_be_fetched_name_the_ways_out(monkeypatch):
    def offline(*_, **__):
        raise FileNotFoundError("no network")

    monkeypatch.setattr("huggingface_hub.hf_hub_download", offline)
    with pytest.raises(CorpusError, match=r"(?s)no network.*HF_ENDPOINT.*`topic: false`"):
        word_vectors.WordVectors()


def test_the_signature_follows_what_is_compared():
    sports = BUILT_IN["sports"]
    assert json.loads(json.dumps(signature(sports))) == signature(sports)
    assert signature(sports.model_copy(update={"wants_employment": True})) == signature(sports)
    chess = signature(sports.model_copy(update={"description": "Chess"}))
    assert chess["topics"]["Sports"] == ["Sports: Chess", "Chess"]


def test_without_torch_the_message_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(CorpusError, match=r"pip install '\.\[models\]'"):
        TransformerTopics(MODEL)


def test_a_folder_without_a_model_names_the_fixes(tmp_path):
    with pytest.raises(CorpusError, match=r"local folder.*`topic_model`"):
        TransformerTopics(str(tmp_path))


def test_a_local_folder_works_once_it_is_complete(model, tmp_path):
    from transformers.utils import cached_file

    files = Path(cached_file(MODEL, "config.json", local_files_only=True)).parent
    for name in ["config.json", "model.safetensors"]:
        (tmp_path / name).symlink_to(files / name)
    with pytest.raises(CorpusError, match="tokenizer"):
        TransformerTopics(str(tmp_path))
    for path in files.glob("token*"):
        (tmp_path / path.name).symlink_to(path)
    local, _ = TransformerTopics(str(tmp_path)).score(CHEMISTRY, SCIENCE)
    assert local == pytest.approx(model.score(CHEMISTRY, SCIENCE)[0], abs=1e-5)
