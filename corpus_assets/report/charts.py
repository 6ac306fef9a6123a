"""Charts as SVG, by matplotlib. The same figures give the same bytes."""

import io
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from corpus_assets.mixture.figures import PhaseFigures

MOST_BOUNDS = 20
STYLE: Any = {
    # The viewer draws the text, with fonts that know Chinese.
    "svg.fonttype": "none",
    "svg.hashsalt": "corpus-assets",
    "text.parse_math": False,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
}


@contextmanager
def chart(width: float, height: float, svg: io.StringIO) -> Iterator[Any]:
    """Gives the axes, and writes the finished chart to `svg`."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    with rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure = Figure((width, height), layout="constrained")
        yield figure.add_subplot()
        figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})


def share_chart(phases: Mapping[str, PhaseFigures]) -> str:
    from matplotlib.ticker import EngFormatter, PercentFormatter

    with chart(7.5, 3, svg := io.StringIO()) as axes:
        for number, (name, phase) in enumerate(phases.items()):
            start, end = phase.first_token, phase.first_token + phase.tokens
            positions = [start + position for position in phase.positions]
            for index, (component, part) in enumerate(phase.components.items()):
                axes.plot(positions, part.curve, f"C{index}", label=None if number else component)
                axes.hlines(part.target, start, end, f"C{index}", "dotted", linewidth=1)
            axes.axvline(start, color="0.7", linewidth=0.8)
            axes.text(start, 1.04, f" {name}", color="0.3")
        axes.set(ylim=(-0.02, 1.02), xlabel="position in the run, in tokens")
        axes.set_ylabel("share of the phase so far")
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.legend(frameon=False, loc="center left", bbox_to_anchor=(1, 0.5))
    return svg.getvalue()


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
