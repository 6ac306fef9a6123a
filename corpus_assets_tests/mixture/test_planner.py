import re
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corpus_assets.mixture.planner import ImpossiblePlanError, Terms, Units, plan_training
from corpus_assets.mixture.settings import Phase


def plan(lengths, phases, epochs=1):
    """`lengths` has a list for each component, and `phases` a (budget, shares) for each phase."""
    names = [f"c{c}" for c in range(len(lengths))]
    tokens = np.concatenate(lengths).astype(np.int32)
    component = np.repeat(np.arange(len(lengths)), [len(each) for each in lengths]).astype(
        np.uint16
    )
    units = Units(component, np.arange(len(tokens), dtype=np.uint64), tokens)
    asked = {
        f"p{n}": Phase(tokens=budget, shares=dict(zip(names, shares, strict=True)))
        for n, (budget, shares) in enumerate(phases)
    }
    return units, list(
        plan_training(
            units, np.ones(len(tokens), bool), Terms(dict.fromkeys(names, epochs), asked, 0)
        ).values()
    )


def furthest_from_share(units, order, shares):
    got, total, worst = Counter(), 0, 0
    for unit in order:
        got[units.component[unit]] += int(units.tokens[unit])
        total += int(units.tokens[unit])
        worst = max(worst, *(abs(got[c] - share * total) for c, share in enumerate(shares)))
    return worst


def test_half_and_half_of_short_and_long_documents():
    units, (order,) = plan([[10] * 100, [100] * 10], [(2000, [0.5, 0.5])])
    assert (
        sorted(order) == list(range(110)) and furthest_from_share(units, order, [0.5, 0.5]) <= 100
    )


@st.composite
def mixtures(draw):
    count = draw(st.integers(1, 6))
    lengths = st.lists(st.integers(1, 9) | st.integers(50, 400), min_size=1, max_size=12)
    weights = st.lists(st.integers(0, 20), min_size=count, max_size=count).filter(any)
    shares = weights.map(lambda each: [weight / sum(each) for weight in each])
    phases = st.lists(st.tuples(st.integers(1, 2000), shares), min_size=1, max_size=3)
    return [draw(lengths) for _ in range(count)], draw(phases)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(mixtures())
def test_every_prefix_is_within_one_document_and_none_comes_again_early(mixture):
    lengths, phases = mixture
    units, orders = plan(lengths, phases, epochs=10**6)
    for order, (budget, shares) in zip(orders, phases, strict=True):
        assert units.tokens[order[:-1]].sum() < budget <= units.tokens[order].sum()
        longest = units.tokens[np.array(shares)[units.component] > 0].max()
        assert furthest_from_share(units, order, shares) <= longest + 1e-6
        assert all(shares[c] > 0 for c in units.component[order])
    run = np.concatenate(orders)
    for c, each in enumerate(lengths):
        mine = run[units.component[run] == c]
        epochs = [mine[start : start + len(each)] for start in range(0, len(mine), len(each))]
        assert all(len(set(epoch)) == len(epoch) for epoch in epochs)


def test_a_repeat_is_reshuffled():
    _, (order,) = plan([[1] * 50], [(100, [1])], epochs=2)
    assert sorted(order[:50]) == sorted(order[50:]) and list(order[:50]) != list(order[50:])


def test_the_last_long_document_is_chosen_to_fit():
    books = list(range(1000, 100_000, 1000))
    units, (order,) = plan([books, [100] * 5000], [(500_000, [0.21, 0.79])])
    tokens = units.tokens[order]
    assert tokens[units.component[order] == 0].sum() / tokens.sum() == pytest.approx(
        0.21, abs=0.003
    )


@pytest.mark.parametrize("epochs", [2, 1.5])
def test_an_impossible_plan_names_a_budget_and_a_share_that_fit(epochs):
    lengths, first = [[70] * 10, [3] * 5000], (1000, [0.5, 0.5])
    with pytest.raises(
        ImpossiblePlanError, match="Phase `p1` needs 1,800 tokens of `c0`"
    ) as refusal:
        plan(lengths, [first, (4000, [0.45, 0.55])], epochs)
    budget, share = re.search(r"is ([\d,]+) tokens.* is ([\d.]+)\.$", str(refusal.value)).groups()
    budget = int(budget.replace(",", ""))
    assert plan(lengths, [first, (budget, [0.45, 0.55])], epochs)
    assert plan(lengths, [first, (4000, [float(share), 1 - float(share)])], epochs)
    with pytest.raises(ImpossiblePlanError):
        plan(lengths, [first, (budget + 400, [0.45, 0.55])], epochs)
