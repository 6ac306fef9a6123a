"""Measures how well an order of documents keeps to the target shares, independently of the planner
that made it."""

from collections.abc import Mapping

import numpy as np
from pydantic import BaseModel

CURVE_POINTS = 200


class ComponentFigures(BaseModel):
    target: float
    tokens: int
    documents: int
    share: float
    share_of_documents: float
    epochs: float
    epochs_so_far: float
    validation_tokens: int
    # The component's share of the tokens so far, at each of the phase's `positions`.
    curve: list[float]


class PhaseFigures(BaseModel):
    first_token: int
    first_fraction: float
    tokens: int
    documents: int
    longest_document: int
    # The most tokens by which any component is ahead of or behind its share, anywhere in the phase.
    worst_prefix: int
    positions: list[int]
    components: dict[str, ComponentFigures]


class PlanFigures(BaseModel):
    exports: list[str]
    tokens: int
    available: dict[str, int]  # each component's tokens, less duplicates and validation
    phases: dict[str, PhaseFigures]

    @property
    def label(self) -> str:
        """Names the exports, since another plan of the mixture has other figures."""
        return ", ".join(self.exports)


def worst_prefix(component: np.ndarray, tokens: np.ndarray, shares: np.ndarray) -> int:
    total = np.cumsum(tokens, dtype=np.int64)
    gaps = (
        np.cumsum(tokens * (component == c), dtype=np.int64) - share * total
        for c, share in enumerate(shares)
    )
    return round(max(np.abs(gap).max(initial=0) for gap in gaps))


def measure_plan(
    component: np.ndarray,
    tokens: np.ndarray,
    training: Mapping[str, np.ndarray],
    validation: Mapping[str, np.ndarray],
    shares: Mapping[str, np.ndarray],
    available: dict[str, int],
) -> PlanFigures:
    whole = sum(int(tokens[order].sum(dtype=np.int64)) for order in training.values())
    phases, first, so_far = {}, 0, dict.fromkeys(available, 0)
    for phase, order in training.items():
        which, lengths, held = component[order], tokens[order], validation[phase]
        totals = np.cumsum(lengths, dtype=np.int64)
        marks = np.linspace(0, totals[-1], CURVE_POINTS + 1)[1:]
        at = np.unique(np.searchsorted(totals, marks))
        parts = {}
        for c, (name, size) in enumerate(available.items()):
            mine = np.cumsum(lengths * (which == c), dtype=np.int64)
            so_far[name] += int(mine[-1])
            parts[name] = ComponentFigures(
                target=shares[phase][c],
                tokens=mine[-1],
                documents=(which == c).sum(),
                share=mine[-1] / totals[-1],
                share_of_documents=(which == c).mean(),
                epochs=mine[-1] / max(1, size),
                epochs_so_far=so_far[name] / max(1, size),
                validation_tokens=tokens[held][component[held] == c].sum(),
                curve=(mine[at] / totals[at]).round(4).tolist(),
            )
        phases[phase] = PhaseFigures(
            first_token=first,
            first_fraction=first / whole,
            tokens=totals[-1],
            documents=len(order),
            longest_document=lengths.max(),
            worst_prefix=worst_prefix(which, lengths, shares[phase]),
            positions=totals[at].tolist(),
            components=parts,
        )
        first += int(totals[-1])
    return PlanFigures(exports=[], tokens=whole, available=available, phases=phases)
