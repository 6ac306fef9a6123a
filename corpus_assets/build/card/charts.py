"""The chart of a mixture's shares, as SVG by matplotlib. The same figures give the same bytes."""

import io
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from corpus_assets.mixture.figures import PhaseFigures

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
