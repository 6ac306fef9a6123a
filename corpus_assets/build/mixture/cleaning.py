"""How one component was cleaned, for the mixture's `DATA_CLEANING.md`."""

from collections import Counter
from dataclasses import dataclass, replace

from corpus_assets.build.card.facts import Facts
from corpus_assets.build.step import Inputs, Step
from corpus_assets.core.partitions import Partition
from corpus_assets.recipe.mixture import Component
from corpus_assets.recipe.model import Recipe, StageEntry


def full_name(step: Step) -> str:
    """Tells apart the steps of two components, which both have one named `documents`."""
    return "/".join(step.key)


@dataclass(frozen=True)
class Cleaning:
    component: Component
    steps: list[Step]  # those of the component's recipe, then the mixture's cut if it has one
    cut: list[StageEntry]

    @property
    def recipe(self) -> Recipe:
        """The stages that the mixture's documents went through."""
        own = self.component.recipe
        return replace(own, stages=[*own.stages, *self.cut], tokens=None)

    @property
    def needs(self) -> list[tuple[Step, Partition | None]]:
        taken = [None, *self.component.partitions]
        return [(step, each) for step in self.steps for each in step.partitions if each in taken]

    def facts(self, inputs: Inputs) -> Facts:
        manifests = {(step.name, each): inputs[full_name(step), each] for step, each in self.needs}
        partitions, files = self.component.partitions, self.steps[0].workspace.found.files
        datasets = {file.label: file.dataset for file in files if any(map(file.feeds, partitions))}
        return Facts(self.recipe, manifests, datasets, Counter(), Counter(), partitions)
