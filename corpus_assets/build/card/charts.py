"""The chart of a mixture's shares, as SVG by matplotlib. The same figures give the same bytes."""

import io
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from corpus_assets.mixture.figures import PhaseFigures, PlanFigures

STYLE: Any = {
    # Text stays text, so that the viewer draws it with its own fonts, which cover Chinese.
    "svg.fonttype": "none",
    "svg.hashsalt": "corpus-assets",
    "text.parse_math": False,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
}


@contextmanager
def _figure(width: float, height: float, svg: io.StringIO) -> Iterator[Any]:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    with rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure = Figure((width, height), layout="constrained")
        yield figure
        figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})


@contextmanager
def chart(width: float, height: float, svg: io.StringIO) -> Iterator[Any]:
    """Gives the axes, and writes the finished chart to `svg`."""
    with _figure(width, height, svg) as figure:
        yield figure.add_subplot()


def share_chart(plans: Sequence[PlanFigures], phases: Sequence[str]) -> str:
    """A panel for each plan, with these phases."""
    with _figure(7.5, 3.2 * len(plans), svg := io.StringIO()) as figure:
        for number, plan in enumerate(plans, 1):
            axes = figure.add_subplot(len(plans), 1, number)
            axes.set_title(f"In {plan.label}", loc="left", pad=20, fontsize=10)
            _draw_shares(axes, {name: plan.phases[name] for name in phases})
    return svg.getvalue()


def _draw_shares(axes: Any, phases: Mapping[str, PhaseFigures]) -> None:
    from matplotlib.ticker import EngFormatter, PercentFormatter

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
