"""What every step has, and what it is given to run."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from corpus_assets.engine import Engine
from corpus_assets.recipe.model import Recipe
from corpus_assets.recipe.partitions import Partition
from corpus_assets.sources.documents import Reading
from corpus_assets.sources.files import Found, find_files
from corpus_assets.sources.readings import plan_readings
from corpus_assets.stages.base import Context, Stage
from corpus_assets.store.files import Store
from corpus_assets.store.manifest import Counts, Manifest, Shard
from corpus_assets.store.s3 import Stat
from corpus_assets.store.schemas import Columns
from corpus_assets.text.tokens import TokenizerName

if TYPE_CHECKING:
    from corpus_assets.judge.session import JudgeSession


@dataclass
class Site:
    """A recipe with its store, and its source files as they were when first asked for."""

    recipe: Recipe
    records: str = "manifests"
    # For a mixture's steps in a component's store: the component's own site, which has the files.
    origin: "Site | None" = None
    trial: Path | None = None  # see `Store`

    @cached_property
    def store(self) -> Store:
        return Store(self.recipe.output, self.recipe.masks, self.trial)

    def look_again(self) -> None:
        """After a step has fetched source files."""
        for name in ("found", "readings", "feeding", "datasets"):
            self.__dict__.pop(name, None)

    def context(self, partition: Partition, session: "JudgeSession | None" = None) -> Context:
        recipe = self.recipe
        category = recipe.categories[partition.category]
        return Context(
            partition.language,
            category,
            recipe.folder,
            self.store.root,
            recipe.seed,
            recipe.tokenizer,
            session,
        )

    @cached_property
    def table_stats(self) -> dict[str, Stat]:
        return self.store.table_stats()

    @cached_property
    def tokenizer(self) -> TokenizerName:
        return TokenizerName(self.recipe.tokenizer or "", self.recipe.folder, self.store.root)

    @cached_property
    def found(self) -> Found:
        return self.origin.found if self.origin else find_files(self.recipe)

    @cached_property
    def readings(self) -> list[Reading]:
        return plan_readings(self.recipe, self.found.files)

    @cached_property
    def feeding(self) -> dict[Partition, list[Reading]]:
        feeding: dict[Partition, list[Reading]] = {each: [] for each in self.recipe.partitions}
        for reading in self.readings:
            for partition in reading.partitions:
                feeding[partition].append(reading)
        return feeding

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
    # In a forecast, a stage that may not measure sets aside the documents that are new to it.
    may_measure: Callable[[Stage], bool] = lambda _: True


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
    optional: bool = False  # a build keeps it up to date only once it exists

    @property
    def partitions(self) -> list[Partition] | list[None]:
        """[None] for a corpus-wide step."""
        return self.site.recipe.partitions if isinstance(self, PartitionStep) else [None]

    @property
    def key(self) -> tuple[str, str]:
        return self.site.recipe.name, self.name

    def prepare(self) -> None:
        """Fetches what the step needs, so that a fault shows before any work."""

    def is_native(self, partition: Partition | None) -> bool:
        """Whether it may run beside other steps, in a thread: see `Stage.is_native`."""
        return False

    def compute(self, partition: Partition | None, inputs: Inputs, runtime: Runtime) -> Manifest:
        if isinstance(self, PartitionStep) and partition:
            return self.run(partition, inputs, runtime)
        assert isinstance(self, CorpusStep)
        return self.run(inputs, runtime)

    def needs(self, partition: Partition | None) -> list[tuple["Step", Partition | None]]:
        return [
            (step, each)
            for step in self.upstream
            for each in step.partitions
            if None in (each, partition) or each == partition
        ]

    def shards(self, inputs: Inputs) -> list[Shard]:
        return [shard for each in self.partitions for shard in inputs[self.name, each].shards]

    def total(self, inputs: Inputs) -> Counts:
        return Counts.total(inputs[self.name, each].counts for each in self.partitions)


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
