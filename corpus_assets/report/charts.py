"""The report's charts, as SVG."""

import io
from typing import Any

import numpy as np

from corpus_assets.build.card.charts import chart

MOST_BOUNDS = 20


def funnel_chart(rows: list[dict[str, Any]]) -> str:
    from matplotlib.ticker import PercentFormatter

    with chart(7.5, 0.8 + 0.42 * len(rows), svg := io.StringIO()) as axes:
        for index, unit in enumerate(("documents", "characters", "tokens")):
            shares = [row[unit] / max(1, rows[0][unit]) for row in rows]
            axes.barh(np.arange(len(rows)) + (index - 1) * 0.27, shares, 0.25, label=unit)
        axes.set_yticks(range(len(rows)), [row["name"] for row in rows])
        axes.invert_yaxis()
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        axes.legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
    return svg.getvalue()


def histogram(title: str, values: np.ndarray, bounds: list[tuple[str, float]]) -> str:
    """The outermost 1% on each side are counted in the end bars, so that the rest can be seen."""
    ends = [*np.percentile(values, [1, 99]), *(value for _, value in bounds)]
    low, high = min(ends), max(ends)
    logarithmic = low >= 0 and high > 100 * max(1, low)
    margin = (high - low) * 0.03 or 0.5
    edges = (
        np.geomspace(max(1, low) / 1.2, high * 1.2, 41)
        if logarithmic
        else np.linspace(low - margin, high + margin, 41)
    )
    with chart(3.7, 2.1, svg := io.StringIO()) as axes:
        axes.stairs(np.histogram(values.clip(edges[0], edges[-1]), edges)[0], edges, fill=True)
        for _, value in bounds[:MOST_BOUNDS]:
            axes.axvline(value, color="C3", linewidth=1)
        if logarithmic:
            axes.set_xscale("log")
            axes.xaxis.set_major_formatter("{x:,.0f}")
            axes.minorticks_off()
        words = ", ".join(f"{side} {value:.4g}" for side, value in sorted(bounds, reverse=True)[:4])
        axes.set_title(title, loc="left", fontsize=9)
        axes.set_xlabel(words + "…" * (len(bounds) > 4), color="C3")
    return svg.getvalue()
