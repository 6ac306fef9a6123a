import math

import numpy as np
import polars as pl
import pytest

from corpus_assets.training import trainer
from corpus_assets.training.passages import cap_of, passages_of
from corpus_assets.training.schedule import Schedule
from corpus_assets.training.verdict import judged
from corpus_assets_tests.project import chinese, english


def scores(rng, gaps, seeds=3, documents=60):
    """Bits for each arm, with noise from seeds and from documents, and the documents' bytes."""
    sizes = rng.integers(200, 2000, documents)
    shared = 2 + rng.normal(0, 0.2, documents) + rng.normal(0, 0.05, (seeds, 1))

    def own():
        return rng.normal(0, 0.03, documents) + rng.normal(0, 0.005, (seeds, 1))

    return {f"arm{n}": (shared + gap + own()) * sizes for n, gap in enumerate(gaps)}, sizes


@pytest.fixture(autouse=True)
def few_resamples(monkeypatch):
    monkeypatch.setattr("corpus_assets.training.verdict.RESAMPLES", 100)


@pytest.mark.parametrize("arms", [2, 4])
def test_equal_arms_seldom_have_a_winner(arms):
    rng = np.random.default_rng(0)
    assert sum(judged(*scores(rng, [0] * arms))["better"] is not None for _ in range(100)) <= 5


def test_a_difference_that_is_called_detectable_is_mostly_detected():
    rng = np.random.default_rng(1)
    gap = np.median(
        [judged(*scores(rng, [0, 0]))["differences"][0]["detectable"] for _ in range(40)]
    )
    winners = [judged(*scores(rng, [gap, 0]))["better"] for _ in range(60)]
    assert 0.6 < winners.count("arm1") / 60 < 0.97 and "arm0" not in winners


def test_the_best_has_to_beat_every_other_arm():
    verdict = judged(*scores(np.random.default_rng(2), [0, 0, 0.5]))
    assert verdict["better"] is None and "arm2" not in verdict["verdict"]
    assert [each["is_detected"] for each in verdict["differences"]] == [False, True, True]


def test_a_gain_on_one_document_is_no_verdict():
    sizes, bits = np.full(30, 1000), np.full((3, 30), 2000.0)
    assert judged({"a": bits, "b": bits - 1500 * (np.arange(30) == 0)}, sizes)["better"] is None


@pytest.mark.parametrize("seed", range(20))
def test_no_document_is_over_its_share_after_the_cap(seed):
    rng = np.random.default_rng(seed)
    sizes = np.ceil(rng.pareto(rng.uniform(0.3, 3), rng.choice([1, 2, 3, 40, 500])) * 100)
    cap, total = cap_of(np.sort(sizes)[-100:], sizes.sum(), len(sizes))
    cut, share = np.minimum(sizes, cap), max(0.02, 2 / len(sizes))
    assert cut.sum() == pytest.approx(total) and cut.max() <= share * total * (1 + 1e-9)
    assert math.isinf(cap) or cap == pytest.approx(share * total)


def test_passages_make_up_their_texts():
    texts = pl.Series(["short", english(1, 3000), chinese(1, 5000)])
    table = passages_of(texts)
    assert (
        table.group_by("row", maintain_order=True)
        .agg(pl.col("text").str.join())["text"]
        .equals(texts)
    )
    assert table["text"].str.len_bytes().max() < 2500


@pytest.mark.parametrize("pretrained", [False, True])
def test_the_rate_ends_at_zero_within_the_budget(pretrained):
    schedule = Schedule.of(1_234_567, pretrained)
    shares = [schedule.share_of_rate(step) for step in range(schedule.steps + 1)]
    assert 0.99 * 1_234_567 < schedule.tokens <= 1_234_567
    assert shares[0] < 0.1 and max(shares) == pytest.approx(1, abs=0.02) and shares[-1] == 0


def test_every_token_is_scored_once_and_no_given_one():
    import torch

    model, rng = trainer.tiny_model(32, 16, 0), np.random.default_rng(0)
    lengths = [(1, 1), (1, 16), (1, 17), (1, 70), (5, 3), (40, 3), (40, 40), (1, 0)]
    texts = [
        (rng.integers(32, size=given), rng.integers(32, size=scored)) for given, scored in lengths
    ]
    ids = torch.tensor(np.concatenate(texts[4]))
    chances = model(ids[None]).logits[0].log_softmax(-1).detach()
    by_hand = -sum(float(chances[at - 1, ids[at]]) for at in range(5, 8)) / math.log(2)
    assert trainer.bits(model, texts, 16)[4] == pytest.approx(by_hand, rel=1e-4)
    torch.nn.init.zeros_(model.lm_head.weight)  # each of 32 tokens then costs five bits
    assert trainer.bits(model, texts, 16) == pytest.approx([5 * scored for _, scored in lengths])
