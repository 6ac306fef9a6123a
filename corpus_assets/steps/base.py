"""What every step has, and what it is given to run."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from corpus_assets.engine import Engine
from corpus_assets.recipe.model import Recipe
from corpus_assets.recipe.partitions import Partition
from corpus_assets.sources.documents import Reading
from corpus_assets.sources.files import Found, find_files
from corpus_assets.sources.readings import plan_readings
from corpus_assets.store.files import Store
from corpus_assets.store.manifest import Manifest
from corpus_assets.store.schemas import Columns

if TYPE_CHECKING:
    from corpus_assets.judge.session import JudgeSession


@dataclass
class Site:
    """A recipe with its store, and its source files as they were when first asked for."""

    recipe: Recipe

    @cached_property
    def store(self) -> Store:
        return Store(self.recipe.output)

    @cached_property
    def found(self) -> Found:
        return find_files(self.recipe)

    @cached_property
    def readings(self) -> list[Reading]:
        return plan_readings(self.recipe, self.found.files)

    @cached_property
    def datasets(self) -> dict[str, str]:
        """Each source file, in source order, with its data set."""
        return {file.label: file.dataset for file in self.found.files}


@dataclass(frozen=True)
class Runtime:
    engine: Engine
    judges: "JudgeSession"
    # Called with a step's name, its finished tasks and its number of tasks.
    progress: Callable[[str, int, int], None] = lambda *_: None


Inputs = Mapping[tuple[str, Partition | None], Manifest]


@dataclass(eq=False)
class Step:
    site: Site
    name: str
    description: str
    columns: Columns
    checks: Mapping[str, str]  # each one's name and description
    upstream: list["Step"] = field(default_factory=list)
    pool: str | None = None

    @property
    def partitions(self) -> list[Partition] | list[None]:
        """[None] for a corpus-wide step."""
        return self.site.recipe.partitions if isinstance(self, PartitionStep) else [None]

    def needs(self, partition: Partition | None) -> list[tuple["Step", Partition | None]]:
        return [
            (step, each)
            for step in self.upstream
            for each in step.partitions
            if None in (each, partition) or each == partition
        ]


class PartitionStep(Step):
    def made_from(self, partition: Partition, inputs: Inputs) -> dict[str, str]:
        """Fingerprints of what the result depends on, besides its inputs' own versions."""
        raise NotImplementedError

    def run(self, partition: Partition, inputs: Inputs, runtime: Runtime) -> Manifest:
        raise NotImplementedError


class CorpusStep(Step):
    def made_from(self, inputs: Inputs) -> dict[str, str]:
        raise NotImplementedError

    def run(self, inputs: Inputs, runtime: Runtime) -> Manifest:
        raise NotImplementedError
