"""A step is one asset's work, for one partition or for the whole corpus."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from corpus_assets.build.runtime import Runtime
from corpus_assets.build.samples import samples
from corpus_assets.build.workspace import Workspace
from corpus_assets.core.columns import Columns
from corpus_assets.core.counts import Counts
from corpus_assets.core.partitions import Partition
from corpus_assets.store.manifest import Manifest, Shard

Inputs = Mapping[tuple[str, Partition | None], Manifest]


@dataclass(eq=False)
class Step:
    workspace: Workspace
    name: str
    description: str
    columns: Columns
    checks: Mapping[str, str]  # each one's name and description
    upstream: list["Step"] = field(default_factory=list)
    pool: str | None = None
    optional: bool = False  # builds skip it until it has been asked for once

    @property
    def partitions(self) -> list[Partition] | list[None]:
        """The partitions that the step runs for. A corpus-wide step has the single entry None."""
        return self.workspace.recipe.partitions if isinstance(self, PartitionStep) else [None]

    @property
    def key(self) -> tuple[str, str]:
        return self.workspace.recipe.name, self.name

    def prepare(self) -> None:
        """Fetches what the step needs, so that a fault shows before any work."""

    def is_native(self, partition: Partition | None) -> bool:
        """Whether the step may run in a thread, beside other steps. See `Trait.NATIVE`."""
        return False

    def compute(self, partition: Partition | None, inputs: Inputs, runtime: Runtime) -> Manifest:
        if isinstance(self, PartitionStep) and partition:
            manifest = self.run(partition, inputs, runtime)
            manifest.samples = samples(self.workspace.store, manifest.shards, self.name)
            return manifest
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
        """Cache keys of what the result depends on, besides its inputs' own versions."""
        raise NotImplementedError

    def run(self, partition: Partition, inputs: Inputs, runtime: Runtime) -> Manifest:
        raise NotImplementedError


class CorpusStep(Step):
    def made_from(self, inputs: Inputs) -> dict[str, str]:
        raise NotImplementedError

    def run(self, inputs: Inputs, runtime: Runtime) -> Manifest:
        raise NotImplementedError
