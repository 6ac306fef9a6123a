"""Checks what a phase delivered against its targets. Each message names the exports."""

import math
from dataclasses import dataclass

import numpy as np
import polars as pl

from corpus_assets.build.mixture.layout import Part
from corpus_assets.core.counts import Check
from corpus_assets.core.numerals import written
from corpus_assets.mixture.figures import ComponentFigures, PlanFigures, worst_prefix
from corpus_assets.recipe.mixture import Mixture

# A share further than this from its target is worth a warning, whatever the documents' length.
NOTABLE_MISS = 0.01
NOTHING = "Nothing is trained on."


@dataclass(frozen=True)
class Delivered:
    """The training rows of one phase, in the exports that share one plan."""

    plan: PlanFigures
    phase: str
    rows: pl.DataFrame  # as the writer took them
    earlier: list[pl.DataFrame]  # the planned rows of each earlier phase

    @property
    def components(self) -> dict[str, ComponentFigures]:
        return self.plan.phases[self.phase].components

    @property
    def targets(self) -> np.ndarray:
        return np.array([part.target for part in self.components.values()])

    def says(self, words: str) -> str:
        return f"In {self.plan.label}: {words}."


def shares(delivered: list[Delivered]) -> Check:
    passed, sentences = True, []
    for each in (each for each in delivered if len(each.rows)):
        which, tokens = each.rows["component"].to_numpy(), each.rows["tokens"].to_numpy()
        achieved = np.bincount(which, tokens, len(each.targets)) / tokens.sum(dtype=np.int64)
        parts = zip(each.components, achieved, each.targets, strict=True)
        words = ", ".join(f"{name} {got:.2%} (target {target:.2%})" for name, got, target in parts)
        sentences.append(each.says(words))
        if np.abs(achieved - each.targets).max() > NOTABLE_MISS:
            passed = False
            sentences.append("Its documents are long for a phase of this size.")
    message = " ".join(sentences) or NOTHING
    return Check(name="shares", passed=passed, blocking=False, message=message)


def prefixes(delivered: list[Delivered], parts: list[Part]) -> Check:
    passed, sentences = True, []
    for each in (each for each in delivered if len(each.rows)):
        which, tokens = each.rows["component"].to_numpy(), each.rows["tokens"].to_numpy()
        worst, longest = worst_prefix(which, tokens, each.targets), int(tokens.max())
        if worst > longest:
            # A component may be waiting for a longer document that the phase ends before.
            drawn = (part for part in parts if each.targets[part.component] > 0)
            longest = max(int(part.read("tokens")["tokens"].to_numpy().max()) for part in drawn)
        passed &= worst <= longest
        words = f"at worst {worst:,} tokens from a share; the longest document has {longest:,}"
        sentences.append(each.says(words))
    message = " ".join(sentences) or NOTHING
    return Check(name="worst_prefix", passed=passed, blocking=True, message=message)


def epochs(mixture: Mixture, delivered: list[Delivered]) -> Check:
    """Counts how often each row was written, in this phase and in the plans of earlier ones."""
    passed, sentences = True, []
    for each in delivered:
        every = pl.concat([each.rows, *(table.select(each.rows.columns) for table in each.earlier)])
        uses = every.group_by("component", "key", "start").len()
        most, words = dict(uses.group_by("component").agg(pl.max("len")).iter_rows()), []
        for number, component in enumerate(mixture.components):
            name, limit, times = component.name, component.max_epochs, most.get(number, 0)
            planned = each.components[name].epochs_so_far
            passed &= planned <= limit + 1e-9 and times <= math.ceil(limit)
            words.append(f"{name} {planned:.2f} of {written(limit)}, none over {times}×")
        sentences.append(each.says("; ".join(words)))
    message = " ".join(sentences) or NOTHING
    return Check(name="epochs", passed=passed, blocking=True, message=message)
