import random

import numpy as np
import polars as pl
import pytest

from corpus_assets import open_corpus
from corpus_assets.core.errors import CorpusError
from corpus_assets.stages.select import cutoffs
from corpus_assets_tests.project import chinese, english
from corpus_assets_tests.tiny_tokenizer import save_word_tokenizer


def rows(values, text=english):
    return [{"id": f"d{n}", "text": text(n), "worth": value} for n, value in enumerate(values)]


def test_the_best_share_is_kept_and_the_ledger_has_the_cutoff(project):
    project.write("data/a.jsonl", rows(range(100)))
    project.recipe({"select": {"by": "worth", "top": 0.07}}).build()
    assert project.kept["id"].to_list() == [f"d{n}" for n in range(93, 100)]
    assert (
        project.ledger.row(5, named=True).items()
        >= {
            "stage": "select",
            "reason": "below_cutoff",
            "detail": "worth 5 < 93, the last of the best 7% of english",
        }.items()
    )
    assert project.check("export", "characters_kept").passed


def test_ties_are_drawn_by_the_seed_whatever_the_shards(project, monkeypatch):
    for start in range(0, 60, 20):
        project.write(f"data/{start}.jsonl", rows([1] * 60)[start : start + 20])
    stage = {"select": {"by": "worth", "top": 0.5}}
    first = project.recipe(stage).build().kept["id"].to_list()
    assert len(first) == 30 and first != [f"d{n}" for n in range(30)]
    assert "lost the seeded draw" in project.ledger["detail"].drop_nulls()[0]
    assert len(project.manifest("select").shards) == 3
    monkeypatch.setattr("corpus_assets.sources.readings.FEW_FILES", 1)
    assert project.recipe(stage, output="other").build().manifest("select").counts.rows_out == 30
    assert len(project.manifest("select").shards) == 1
    assert sorted(open_corpus(project.path).survivors().collect()["id"]) == sorted(first)
    assert project.recipe(stage, seed=9).build().kept["id"].to_list() != first


@pytest.mark.parametrize(
    ("per", "kept"),
    [
        ("language", {"sports/english": 10, "general/chinese": 5}),
        ("partition", {"general/english": 5, "sports/english": 5, "general/chinese": 5}),
        ("corpus", {"sports/english": 10, "general/english": 5}),
    ],
)
def test_documents_compete_within_their_group(project, per, kept):
    project.write("data/general/chinese/a.jsonl", rows(range(10), chinese))
    project.write("data/general/english/a.jsonl", rows(range(10, 20)))
    project.write("data/sports/english/a.jsonl", rows(range(20, 30)))
    project.recipe(
        {"select": {"by": "worth", "top": 0.5, "per": per}},
        languages=["chinese", "english"],
        categories=["general", "sports"],
        sources=["data/{category}/{language}/*"],
    ).build()
    found = project.ledger.filter("kept").select(pl.format("{}/{}", "category", "language"))
    assert dict(found.to_series().value_counts().iter_rows()) == kept


def test_a_budget_takes_the_best_that_fit_and_moving_it_counts_nothing_again(project, monkeypatch):
    project.write("data/a.jsonl", rows([4, 3, 2, 1], lambda n: "w1 " * [9, 19, 29, 1][n]))
    tokenizer = save_word_tokenizer(project.folder / "words")

    def kept(tokens):
        project.recipe({"select": {"by": "worth", "tokens": tokens}}, tokenizer=tokenizer).build()
        return project.kept["id"].to_list()

    assert kept(30) == ["d0", "d1"]
    monkeypatch.setattr("corpus_assets.stages.select.ids_of", None)
    assert [len(kept(each)) for each in (9, 29, 59, 60, 62, 10**15)] == [0, 1, 2, 3, 4, 4]


def test_documents_without_a_number_come_last_and_a_language_without_any_is_kept(project):
    project.write("data/english/a.jsonl", rows([None, -5, "high", -7]))
    project.write("data/chinese/a.jsonl", rows([None] * 2, chinese))
    keys = {"languages": ["english", "chinese"], "sources": ["data/{language}/*"]}
    project.recipe({"select": {"by": "worth", "top": 0.5}}, **keys).build()
    assert project.reasons == ["no_value", None, "no_value", None, None, None]
    check = project.check("cutoffs", "has_values")
    assert not check.passed and not check.blocking and "chinese" in check.message


def test_a_column_of_words_stops_the_build(project):
    project.write("data/a.jsonl", rows(["high", "low"]))
    project.recipe({"select": {"by": "worth", "top": 0.5}}).build()
    assert project.check("cutoffs", "has_values").blocks and not project.export.exists()


@pytest.mark.parametrize("by", ["chars", "num_words", "rules.num_words"])
def test_it_goes_by_statistics_and_measurements_too(project, by):
    project.write("data/a.jsonl", [english(n, words) for n, words in enumerate([30, 10, 20, 40])])
    project.recipe("rules", {"select": {"by": by, "top": 0.5, "best": "lowest"}}).build()
    assert project.reasons == ["below_cutoff", None, None, "below_cutoff"]


def test_a_judges_score_needs_no_stage_name_in_select_and_rules_says_that_it_does(project):
    project.write("data/a.jsonl", [english(n) for n in range(8)])
    judge = {"judge": {"threshold": 0, "topic": False}}
    project.recipe(judge, {"select": {"by": "score", "top": 0.25}}).build()
    best = open_corpus(project.path).survivors("judge").collect().top_k(2, by="score")
    assert set(project.kept["id"]) == set(best["id"])
    with pytest.raises(CorpusError, match=r"write `judge.score`"):
        project.recipe(judge, {"rules": {"min": {"score": 0.5}}}).build()


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"by": "worth"}, "either `top`"),
        ({"by": "worth", "top": 20}, "top"),
        ({"by": "worth", "tokens": 5}, "`tokenizer`"),
        ({"by": "wrth", "top": 0.5}, "`worth`"),
    ],
)
def test_wrong_settings_are_refused(project, settings, words):
    project.write("data/a.jsonl", rows([1]))
    with pytest.raises(CorpusError, match=words):
        project.recipe({"select": settings}).build()


@pytest.mark.parametrize("seed", range(25))
def test_the_cutoff_is_the_one_that_sorting_gives(seed):
    rng = random.Random(seed)
    pool = [None, 0.0, -0.0, 1.0, 1 + 2**-52, -1.0, 1e300, -1e-300, float("inf"), -float("inf")]
    values = [rng.choice([*pool, rng.gauss(0, 1)]) for _ in range(rng.randint(1, 200))]
    ranks = rng.sample(range(2 ** rng.choice([9, 62])), len(values))
    weights = [rng.randint(0, 9) for _ in values]
    highest, budget = rng.random() < 0.5, rng.randint(0, sum(weights) + 5)
    places = cutoffs.places_of(pl.Series(values, dtype=pl.Float64), highest)
    table = pl.DataFrame({"place": places, "rank": np.array(ranks, np.uint64), "weight": weights})
    contest = cutoffs.Contest(map, [block.clone for block in table.iter_slices(70)])

    def merit(row):
        return values[row] is None, (values[row] or 0) * (-1 if highest else 1), ranks[row]

    order = sorted(range(len(values)), key=merit)
    expected = [
        row
        for row, so_far in zip(order, np.cumsum(np.array(weights)[order]), strict=True)
        if so_far <= budget
    ]
    if (first := contest.first_left_out(budget)) is None:
        assert len(expected) == len(values)
        return
    kept = np.flatnonzero(cutoffs.is_ahead(places, np.array(ranks, np.uint64), *first))
    assert sorted(kept) == sorted(expected)
    known = [None, *(values[row] for row in expected if values[row] is not None)]
    assert cutoffs.value_at(contest.worst_ahead_of(*first), highest) == known[-1]
