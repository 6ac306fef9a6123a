"""The statistics of distillation: the samples' sizes, the student's bound, the audit's interval.

The student is fixed before the calibration sample is drawn. So its mistakes form a fixed list,
ordered from the most confident down, and each is drawn into the sample independently, with the same
chance. The bound is the confidence of the n-th mistake drawn. The number of undrawn mistakes above
that bound is then at most negative binomial, whatever the texts are and however the training
documents were chosen. `bound` takes the largest n that keeps this number within the allowance.
"""

import math

import numpy as np

# The accepted chance that a language's agreement with the LLM ends up below its target.
RISK = 0.05
# A student that is wrong more often than this on the documents that it would decide is not used.
USELESS = 0.2
# The largest training sample. Training holds the features of all its documents in memory.
MOST_TRAINED = 10_000


def allowed_mistakes(documents: int, agreement: float) -> int:
    return math.floor(round(documents * (1 - agreement), 6))


def training_size(documents: int) -> int:
    return math.ceil(min(0.3 * documents, 12 * math.sqrt(documents), MOST_TRAINED))


def calibration_rate(mistakes: int) -> float:
    """The chance that a document is drawn for calibration. A larger sample costs LLM calls, but
    lets the student decide more. At about this rate, the two effects balance."""
    return min(0.5, 1.6 / math.sqrt(max(1, mistakes)))


def audit_size(decided: int) -> int:
    return min(decided, max(30, min(decided // 15, round(3 * math.sqrt(decided)))))


def sampled(documents: int, agreement: float) -> int:
    """About how many verdicts the three samples take, if the student is sure of all the rest."""
    rest = max(0, documents - training_size(documents))
    rest = round(rest * (1 - calibration_rate(allowed_mistakes(documents, agreement))))
    return documents - rest + audit_size(rest)


def bound(sure: np.ndarray, wrong: np.ndarray, mistakes: int, agreement: float) -> float | None:
    """The confidence that the student needs to decide alone, set from the calibration sample. None
    if it never should."""
    from scipy.stats import nbinom

    stops = np.arange(1, mistakes + 2)
    # Stopping at the n-th drawn mistake is safe if the chance of too many undrawn ones above it is
    # at most `RISK`. This is the largest safe n.
    stop = int((nbinom.sf(mistakes, stops, calibration_rate(mistakes)) <= RISK).sum())
    if not stop:
        return None
    surest_wrong = np.sort(sure[wrong])[::-1]
    least = float(surest_wrong[stop - 1]) if len(surest_wrong) >= stop else 0.0
    # A student that decides nothing makes no mistake, so rejecting it here keeps the guarantee.
    reached = wrong[sure >= least]
    return least if len(reached) and reached.mean() <= max(USELESS, 1 - agreement) else None


def agreement_interval(wrong: int, audited: int, share: float) -> tuple[float, float, float]:
    """The estimated agreement with the LLM, and the ends of its 95% Clopper-Pearson interval.
    `share` is the share of the documents that the student decided."""
    from scipy.stats import binomtest

    if not audited:
        return 1 - share, 1 - share, 1.0
    rate = binomtest(wrong, audited).proportion_ci(0.95)
    return 1 - share * wrong / audited, float(1 - share * rate.high), float(1 - share * rate.low)
