"""Says whether one arm is better than another, beyond what chance explains.

Chance has two parts. Seeds change the model's start and the training sample; they are paired
between arms, and give Student's interval. Other evaluation documents would give other scores;
resampling them gives a second interval. The two are added as independent errors are.
"""

from itertools import combinations
from typing import Any

import numpy as np

RISK, POWER = 0.05, 0.8
RESAMPLES = 2000
NO_DIFFERENCE = "no detectable difference"


def judged(bits: dict[str, np.ndarray], sizes: np.ndarray) -> dict[str, Any]:
    """`bits` has, for each arm, a row for each seed and a column for each document. `sizes` has the
    documents' bytes."""
    by_seed = {arm: each.sum(axis=1) / sizes.sum() for arm, each in bits.items()}
    ranked = sorted(bits, key=lambda arm: by_seed[arm].mean())
    # The best arm is picked after looking, so the risk is shared among the pairs that it could win.
    pairs = list(combinations(ranked, 2))
    risk = RISK / max(1, len(ranked) - 1)
    differences = [
        {"lower": a, "higher": b} | _difference(bits[b] - bits[a], sizes, risk) for a, b in pairs
    ]
    of_best = differences[: len(ranked) - 1]
    better = ranked[0] if all(each["is_detected"] for each in of_best) else None
    return {
        "arms": {
            arm: {"bits_per_byte": _rounded(each.mean()), "seeds": list(map(_rounded, each))}
            for arm, each in by_seed.items()
        },
        "better": better,
        "verdict": _in_words(better, of_best, len(bits[ranked[0]])),
        "differences": differences,
    }


def _difference(bits: np.ndarray, sizes: np.ndarray, risk: float) -> dict[str, Any]:
    from scipy import stats

    by_seed, seeds = bits.sum(axis=1) / sizes.sum(), len(bits)
    found: dict[str, Any] = {"difference": _rounded(mean := by_seed.mean())}
    if seeds < 2 or len(sizes) < 2:
        return found | {"interval": None, "detectable": None, "is_detected": False}
    rng, each = np.random.default_rng(0), bits.mean(axis=0)
    draws = (rng.integers(len(sizes), size=len(sizes)) for _ in range(RESAMPLES))
    of_documents = np.std([each[rows].sum() / sizes[rows].sum() for rows in draws], ddof=1)
    of_seeds = by_seed.std(ddof=1) / np.sqrt(seeds)

    def reach(probability: float) -> float:
        by_seeds = stats.t.ppf(probability, seeds - 1) * of_seeds
        return float(np.hypot(by_seeds, stats.t.ppf(probability, len(sizes) - 1) * of_documents))

    half = reach(1 - risk / 2)
    return found | {
        "interval": [_rounded(mean - half), _rounded(mean + half)],
        "detectable": _rounded(half + reach(POWER)),
        "is_detected": bool(_rounded(mean - half) > 0),
    }


def _in_words(better: str | None, of_best: list[dict[str, Any]], seeds: int) -> str:
    if better:
        return f"{better} is better"
    undecided = [each for each in of_best if not each["is_detected"]]
    if undecided[0]["interval"] is None:
        return "not tested: an interval takes at least two seeds, and two passages to score"
    among = ""
    if len(undecided) < len(of_best):
        among = " between " + " and ".join([of_best[0]["lower"], *(e["higher"] for e in undecided)])
    more = ". More seeds would see a smaller one" * (seeds < 3)
    seen = max(each["detectable"] for each in undecided)
    return (
        f"{NO_DIFFERENCE}{among}; one of {seen:.4f} bits a byte would probably have been seen{more}"
    )


def _rounded(value: Any) -> float:
    return round(float(value), 5)
