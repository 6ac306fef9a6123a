import numpy as np
import pytest

from corpus_assets.models import guarantee


@pytest.mark.parametrize(
    "chance_wrong",
    [lambda sure: 1 - sure, lambda sure: 0.12 + 0 * sure, lambda sure: 0.3 * (sure > 0.8)],
    ids=["honest", "blind", "wrong where surest"],
)
def test_the_bound_keeps_to_its_risk_whatever_the_student(chance_wrong):
    rng, documents, runs = np.random.default_rng(0), 2000, 600
    sure = rng.uniform(0.5, 1, documents)
    wrong = rng.random(documents) < chance_wrong(sure)
    allowed = guarantee.allowed_mistakes(documents, 0.95)
    made = []
    for _ in range(runs):
        drawn = rng.random(documents) < guarantee.calibration_rate(allowed)
        bound = guarantee.bound(sure[drawn], wrong[drawn], allowed, 0.95)
        made.append(0 if bound is None else (wrong & ~drawn & (sure > bound)).sum())
    assert np.mean(np.array(made) > allowed) <= guarantee.RISK + 0.02
    assert max(made) > allowed / 2  # and not by deciding nothing


def test_too_few_documents_or_no_allowance_give_no_bound():
    sure, wrong = np.full(20, 0.99), np.zeros(20, bool)
    assert guarantee.bound(sure, wrong, guarantee.allowed_mistakes(40, 0.95), 0.95) is None
    assert guarantee.bound(sure, wrong, guarantee.allowed_mistakes(10**6, 1), 1) is None
    assert guarantee.bound(sure, wrong, guarantee.allowed_mistakes(400, 0.95), 0.95) == 0


def test_the_samples_are_a_small_share_of_a_large_corpus():
    assert guarantee.sampled(10**6, 0.95) < 25_000


def test_the_interval_covers_only_the_students_share():
    estimate, low, high = guarantee.agreement_interval(10, 100, 0.5)
    assert (estimate, low, high) == pytest.approx((0.95, 0.9119, 0.9755), abs=1e-4)
    assert guarantee.agreement_interval(0, 0, 0) == (1, 1, 1)
