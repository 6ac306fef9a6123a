"""Plans a mixture from lengths alone: what is held out, and what each phase takes in what order."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from corpus_assets.core.errors import CorpusError
from corpus_assets.core.numerals import written
from corpus_assets.mixture.settings import Phase
from corpus_assets.text.hashes import ranks

DEFAULT_VALIDATION, MOST_DEFAULT_VALIDATION = 0.001, 2_000_000
# The validation set may grow beyond its budget to include every component, but only up to this
# share of the phase and of each component.
MOST_GROWTH = 0.05


class ImpossiblePlanError(CorpusError):
    pass


@dataclass(frozen=True)
class Units:
    """What is interleaved: documents, or their pieces. The arrays are parallel."""

    component: np.ndarray
    key: np.ndarray
    tokens: np.ndarray

    def queue(self, members: np.ndarray, seed: int, purpose: str) -> np.ndarray:
        order = ranks(pl.Series(self.key[members]), seed, purpose).arg_sort().to_numpy()
        return members[order].astype(np.int32)


@dataclass(frozen=True)
class Terms:
    max_epochs: Mapping[str, float]  # by component, in the order that numbers them
    phases: Mapping[str, Phase]
    seed: int

    def shares(self, phase: Phase) -> np.ndarray:
        return np.array([phase.share_of(name) for name in self.max_epochs])


def plan_training(units: Units, usable: np.ndarray, terms: Terms) -> dict[str, np.ndarray]:
    """Each phase's units, in order."""
    from corpus_assets.mixture.interleave import interleave

    members = [
        np.flatnonzero(usable & (units.component == c)) for c in range(len(terms.max_epochs))
    ]
    sizes = np.array([units.tokens[each].sum(dtype=np.int64) for each in members])
    limits = sizes * np.array(list(terms.max_epochs.values()))
    wanted = sum(terms.shares(phase) * phase.tokens for phase in terms.phases.values())
    queues = []
    for c, (name, most) in enumerate(terms.max_epochs.items()):
        # A phase may overshoot by a document, which is at most an epoch.
        spare = len(terms.phases) * units.tokens[members[c]].max(initial=0)
        epochs = math.ceil(min(most, (wanted[c] + spare) / max(1, sizes[c])))  # type: ignore[index]
        if epochs * len(members[c]) >= 2**31:
            raise ImpossiblePlanError(f"`{name}` would give over two billion documents.")
        each = [units.queue(members[c], terms.seed, f"epoch {n}") for n in range(epochs)]
        queues.append(np.concatenate([np.zeros(0, np.int32), *each]))
    ends = np.cumsum([len(each) for each in queues])
    heads, lengths = (
        ends - [len(each) for each in queues],
        np.array([max(1, len(m)) for m in members]),
    )
    queue, used, plan = np.concatenate(queues), np.zeros(len(sizes)), {}
    del queues, members
    for name, phase in terms.phases.items():
        shares, left = terms.shares(phase), limits - used
        order, dry = interleave(units.tokens, queue, heads, ends, lengths, shares, phase.tokens)
        used += np.bincount(units.component[order], units.tokens[order], len(sizes))
        if dry >= 0 or (used > limits).any():
            raise _impossible(name, phase, terms, units, sizes, left)
        plan[name] = order.copy()
    return plan


def _impossible(
    name: str, phase: Phase, terms: Terms, units: Units, sizes: np.ndarray, left: np.ndarray
) -> ImpossiblePlanError:
    shares, room = terms.shares(phase), left.copy()
    for c, epochs in enumerate(terms.max_epochs.values()):
        if epochs % 1:  # a part of an epoch does not end where a document does
            room[c] = max(0, room[c] - units.tokens[units.component == c].max(initial=0))
    budgets = np.divide(room, shares, out=np.full(len(room), np.inf), where=shares > 0)
    component, epochs = list(terms.max_epochs.items())[c := int(budgets.argmin())]
    short = (
        f"Phase `{name}` needs {round(shares[c] * phase.tokens):,} tokens of `{component}`, which "
        f"has {int(left[c]):,} left: {sizes[c]:,} an epoch once validation is held out, with "
        f"`max_epochs` {written(epochs)} over all phases."
    )
    if budgets[c] < 1:
        return ImpossiblePlanError(f"{short} Give it a share of 0 there, more epochs or more text.")
    short += f" The largest budget that fits the phase is {int(budgets[c]):,} tokens."
    if room[shares > 0].sum() < phase.tokens:
        return ImpossiblePlanError(f"{short} At this budget, no shares of its components fit.")
    share = math.floor(room[c] / phase.tokens * 1e4) / 1e4
    return ImpossiblePlanError(
        f"{short} At this budget, the largest share of `{component}` is {written(share)}."
    )


def validation_budgets(terms: Terms, given: float | None) -> dict[str, int]:
    def budget(tokens: int) -> float:
        if given is None:
            return min(DEFAULT_VALIDATION * tokens, MOST_DEFAULT_VALIDATION)
        return given if given >= 1 else given * tokens

    return {name: math.ceil(budget(phase.tokens)) for name, phase in terms.phases.items()}


def plan_validation(
    units: Units,
    usable: np.ndarray,
    preferred: np.ndarray,
    terms: Terms,
    budgets: Mapping[str, int],
) -> dict[str, np.ndarray]:
    """Each phase's validation units, in order. Every phase takes from the start of the same
    queues, so that as little as possible is kept from training."""
    from corpus_assets.mixture.interleave import interleave

    queues = []
    for c in range(len(terms.max_epochs)):
        queue = units.queue(
            np.flatnonzero(usable & (units.component == c)), terms.seed, "validation"
        )
        most = max(terms.shares(phase)[c] * budgets[name] for name, phase in terms.phases.items())
        # A long document would fill the component's part of the validation set by itself, so long
        # ones come last, the shortest of them first.
        length = np.where(units.tokens[queue] > most / 4, units.tokens[queue], 0)
        queues.append(queue[np.lexsort([length, ~preferred[queue]])])
    ends = np.cumsum([len(each) for each in queues])
    starts, whole = ends - [len(each) for each in queues], np.concatenate(queues)
    firsts = np.array([units.tokens[each[:1]].sum() for each in queues])
    spare = np.maximum(firsts, [MOST_GROWTH * units.tokens[each].sum() for each in queues])
    plan = {}
    for name, phase in terms.phases.items():
        shares, budget = terms.shares(phase), budgets[name]
        # The smallest budget at which every component's share has room for its first document.
        grown = math.ceil((firsts[shares > 0] / shares[shares > 0]).max())
        if 0 < budget < grown <= MOST_GROWTH * phase.tokens and (grown * shares <= spare + 1).all():
            budget = grown
        order, dry = interleave(
            units.tokens, whole, starts.copy(), ends, np.ones_like(ends), shares, budget
        )
        if dry >= 0:
            raise ImpossiblePlanError(
                f"`{list(terms.max_epochs)[dry]}` is too small for {budget:,} validation tokens in "
                f"phase `{name}`. Lower `validation`."
            )
        plan[name] = order.copy()
    return plan
