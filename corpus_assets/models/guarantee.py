"""The statistics of distillation: the samples' sizes, the student's bound, the audit's interval.

The student is fixed before the calibration sample is drawn, so its mistakes are a fixed list, from
the surest down, and each is drawn independently at one rate. The bound stops at the first drawn
mistake beyond an allowance. How many undrawn ones lie above it is then negative binomial at most,
whatever the texts are and however the training documents were chosen.
"""

import math

import numpy as np

# The chance that a language ends under its target.
RISK = 0.05
# A student that is wrong more often than this where it is surest is only spending the allowance.
USELESS = 0.2
# Training holds all their features in memory.
MOST_TRAINED = 10_000


def allowed_mistakes(documents: int, agreement: float) -> int:
    return math.floor(round(documents * (1 - agreement), 6))


def training_size(documents: int) -> int:
    return math.ceil(min(0.3 * documents, 12 * math.sqrt(documents), MOST_TRAINED))


def calibration_rate(mistakes: int) -> float:
    """A larger sample costs calls, and saves others by narrowing the margin. This is about even."""
    return min(0.5, 1.6 / math.sqrt(max(1, mistakes)))


def audit_size(decided: int) -> int:
    return min(decided, max(30, min(decided // 15, round(3 * math.sqrt(decided)))))


def sampled(documents: int, agreement: float) -> int:
    """About how many verdicts the three samples take, if the student is sure of all the rest."""
    rest = max(0, documents - training_size(documents))
    rest = round(rest * (1 - calibration_rate(allowed_mistakes(documents, agreement))))
    return documents - rest + audit_size(rest)


def bound(sure: np.ndarray, wrong: np.ndarray, mistakes: int, agreement: float) -> float | None:
    """From the calibration sample: how sure the student has to be. None if it is no good."""
    from scipy.stats import nbinom

    stops = np.arange(1, mistakes + 2)
    # Stopping at the n-th drawn mistake is safe while too many undrawn ones are this unlikely.
    stop = int((nbinom.sf(mistakes, stops, calibration_rate(mistakes)) <= RISK).sum())
    if not stop:
        return None
    surest_wrong = np.sort(sure[wrong])[::-1]
    least = float(surest_wrong[stop - 1]) if len(surest_wrong) >= stop else 0.0
    # Deciding nothing makes no mistake, so this further test cannot weaken the guarantee.
    reached = wrong[sure >= least]
    return least if len(reached) and reached.mean() <= max(USELESS, 1 - agreement) else None


def agreement_interval(wrong: int, audited: int, share: float) -> tuple[float, float, float]:
    """The estimate and its 95% Clopper-Pearson interval, where the student decided this share."""
    from scipy.stats import binomtest

    if not audited:
        return 1 - share, 1 - share, 1.0
    rate = binomtest(wrong, audited).proportion_ci(0.95)
    return 1 - share * wrong / audited, float(1 - share * rate.high), float(1 - share * rate.low)
