"""Writes numbers as people do: in full, and never with an exponent."""

import math
from decimal import Decimal

# Smaller numbers get no comma, since a bound may be a year.
GROUPED_FROM = 10_000


def in_digits(value: float) -> str:
    """Without commas, to stand beside a measured value in the ledger."""
    return f"{_rounded(value):f}"


def written(value: float) -> str:
    """For a sentence, as in 0.00001, 1930 or 1,000,000."""
    return f"{_rounded(value):,f}" if abs(value) >= GROUPED_FROM else in_digits(value)


def figure(value: object) -> str:
    """A measurement of any type. A fraction gets six significant digits."""
    if not isinstance(value, int | float) or isinstance(value, bool) or not math.isfinite(value):
        return str(value)
    return written(float(f"{value:.6g}") if abs(value) < 10**5 else round(value))


def _rounded(value: float) -> Decimal:
    # Twelve digits keep all that a user typed, and hide the noise of 0.07 * 100.
    return Decimal(int(value) if value % 1 == 0 else f"{value:.12g}")
