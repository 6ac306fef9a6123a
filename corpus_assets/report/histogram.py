"""A measurement's histogram as plain numbers, which the pages draw as SVG."""

import math
from dataclasses import dataclass

import numpy as np

BINS, WIDTH, HEIGHT = 48, 480, 100


@dataclass(frozen=True)
class Histogram:
    """The outermost 1% on each side are counted in the end bars, so that the rest can be seen."""

    low: float
    high: float
    is_logarithmic: bool
    kept: list[int]
    dropped: list[int]

    @classmethod
    def of(cls, values: np.ndarray, dropped: np.ndarray, bounds: list[float]) -> "Histogram":
        ends = [*(np.percentile(values, [1, 99]) if len(values) else [0]), *bounds]
        low, high = float(min(ends)), float(max(ends))
        if is_logarithmic := low >= 0 and high > 100 * max(1, low):
            edges = np.geomspace(max(1, low) / 1.2, high * 1.2, BINS + 1)
        else:
            margin = (high - low) * 0.03 or 0.5
            edges = np.linspace(
                max(low - margin, 0 if low >= 0 else -math.inf), high + margin, BINS + 1
            )
        inside = values.clip(edges[0], edges[-1])
        counts = (np.histogram(inside[side], edges)[0].tolist() for side in (~dropped, dropped))
        return cls(edges[0], edges[-1], is_logarithmic, *counts)

    def x(self, value: float) -> float:
        scale = math.log if self.is_logarithmic else float
        low, high, at = map(scale, (self.low, self.high, min(max(value, self.low), self.high)))
        return round(WIDTH * (at - low) / (high - low), 1)

    @property
    def bars(self) -> list[tuple[int, float, float, int, int]]:
        """Each one's left edge, its two heights and its two counts."""
        pairs = list(zip(self.kept, self.dropped, strict=True))
        most = max(1, *map(sum, pairs))

        def height(count: int) -> float:
            return max(round(HEIGHT * count / most, 1), 1.5) if count else 0

        return [
            (n * WIDTH // BINS, height(kept), height(dropped), kept, dropped)
            for n, (kept, dropped) in enumerate(pairs)
            if kept or dropped
        ]

    @property
    def ticks(self) -> list[float]:
        if self.is_logarithmic:
            powers = range(math.ceil(math.log10(self.low)), math.floor(math.log10(self.high)) + 1)
            return [10.0**power for power in powers]
        rough = (self.high - self.low) / 6
        unit = 10.0 ** math.floor(math.log10(rough))
        step = next(unit * each for each in (1, 2, 5, 10) if unit * each >= rough)
        return [
            n * step for n in range(math.ceil(self.low / step), math.floor(self.high / step) + 1)
        ]
