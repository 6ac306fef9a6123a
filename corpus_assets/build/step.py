"""A step is one asset's work, for one partition or for the whole corpus."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial

from corpus_assets.build.checks import steady
from corpus_assets.build.runtime import Runtime
from corpus_assets.build.samples import samples
from corpus_assets.build.workspace import Workspace
from corpus_assets.core.columns import Columns
from corpus_assets.core.counts import Check, Counts
from corpus_assets.core.partitions import Partition
from corpus_assets.store.manifest import STEADY, Manifest, Shard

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

    def announce(self, partitions: int, inputs: Inputs, runtime: Runtime) -> None:
        """Says what is to come, before that many partitions run. `inputs` are the first one's."""

    def is_native(self, partition: Partition | None) -> bool:
        """Whether the step may run in a thread, beside other steps. See `Trait.NATIVE`."""
        return False

    @property
    def is_all_tasks(self) -> bool:
        """Whether the step only waits for the engine, so that a cluster can have all partitions."""
        return False

    @property
    def shares_a_server(self) -> bool:
        """Whether the step asks one LLM server for all partitions, so that they can run at once."""
        return False

    def stamp(self) -> object:
        """Changes when a file that the step's settings name does."""
        return None

    def weight(self, partition: Partition | None, inputs: Inputs) -> int:
        """How much work the partition is, beside the step's others."""
        mine = (manifest for (_, each), manifest in inputs.items() if each == partition)
        return 1 + max((manifest.counts.rows_out for manifest in mine), default=0)

    def size(self, partition: Partition | None, inputs: Inputs) -> int:
        """Roughly the characters that the step reads for the partition."""
        mine = (manifest for (_, each), manifest in inputs.items() if each == partition)
        return max((manifest.counts.chars_out for manifest in mine), default=0)

    def compute(self, partition: Partition | None, inputs: Inputs, runtime: Runtime) -> Manifest:
        if isinstance(self, PartitionStep) and partition:
            manifest = self.run(partition, inputs, runtime)
            draw = partial(samples, self.workspace.store, step=self.name)
            for drawn in runtime.engine.map(draw, [manifest.shards] if manifest.shards else [], 0):
                manifest.samples = drawn
            return manifest
        assert isinstance(self, CorpusStep)
        return self.run(inputs, runtime)

    def compared(
        self, partition: Partition | None, manifest: Manifest, previous: Manifest | None
    ) -> list[Check]:
        """The checks that compare a result with the last build's."""
        return [steady(manifest.counts, previous)] if STEADY in self.checks else []

    def needs(self, partition: Partition | None) -> list[tuple["Step", Partition | None]]:
        return [
            (step, each)
            for step in self.upstream
            for each in step.partitions
            if None in (each, partition) or each == partition
        ]

    def input_name(self, need: "Step") -> str:
        """The name under which the step is given that one's results."""
        return need.name

    def shards(self, inputs: Inputs) -> list[Shard]:
        return [shard for each in self.partitions for shard in inputs[self.name, each].shards]

    def total(self, inputs: Inputs) -> Counts:
        return Counts.total(inputs[self.name, each].counts for each in self.partitions)


def final_shards(stages: list[Step], inputs: Inputs) -> list[Shard]:
    """The last stage's shards, with every stage's bounds as they are now. A bound that moves no
    document reruns no later stage, so their shards still have the old one."""
    each = (step.shards(inputs) for step in stages if isinstance(step, PartitionStep))
    return [with_bounds_of(shards) for shards in zip(*each, strict=True)]


def with_bounds_of(at_each_stage: tuple[Shard, ...]) -> Shard:
    """The last of these shards. Each of its layers has the bounds of the first that has it."""
    every = [layer for shard in reversed(at_each_stage) for layer in shard.layers]
    bounds = {
        (each.stage, each.decisions.checksum): each.bounds for each in every if each.decisions
    }
    layers = [
        each.model_copy(update={"bounds": bounds[each.stage, each.decisions.checksum]})
        if each.decisions
        else each
        for each in at_each_stage[-1].layers
    ]
    return at_each_stage[-1].model_copy(update={"layers": layers})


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
