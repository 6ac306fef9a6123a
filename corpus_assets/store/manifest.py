"""Manifests say what is in the store. Each is written after its files."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from pydantic import BaseModel

from corpus_assets.core.counts import Check, Counts
from corpus_assets.core.keys import cache_key

STEADY, STILL_THERE = "steady_keep_rate", "sources_still_there"
# The checks that depend on earlier builds. The exports leave them out for that reason.
OF_HISTORY = (STEADY, STILL_THERE)


class File(BaseModel):
    path: str  # below the output folder
    size: int
    checksum: str
    footer: "File | None" = None  # of a large table; see `store/tables.py`


class Bound(BaseModel):
    column: str
    side: str  # min or max
    value: float

    def holds(self, value: float) -> bool:
        return value >= self.value if self.side == "min" else value <= self.value


class Layer(BaseModel):
    """What one stage wrote beside one shard."""

    stage: str
    measuring: str  # the measurements' cache key; their table may hold extra documents
    measurements: File
    columns: list[str]
    adds: dict[str, str] = {}  # see `Stage.adds`
    decisions: File | None = None
    decided: list[str] = []  # the decisions' columns besides `reason` and `detail`
    bounds: list[Bound] = []  # the bounds in force when the stage decided
    charted: list[str] = []  # measurements worth a histogram even without a bound
    # A file that the stage uses was changed while it worked, so no later build may reuse this.
    unsettled: bool = False

    @property
    def files(self) -> list[File]:
        return [self.measurements, *filter(None, [self.decisions])]

    @property
    def masks(self) -> bool:
        """Whether it is `redact`'s. The recipe cannot tell, since it may have been edited."""
        return "masked_email" in self.columns


class Shard(BaseModel):
    """A table of documents, and the layers of the stages that it has been through."""

    documents: File
    texts: File  # stored apart from the other columns, which are read far more often
    layers: list[Layer] = []
    counts: Counts  # the counts of the last stage
    dataset: str | None = None  # the data set that all its documents belong to
    corpus: str | None = None  # the corpus whose export or version they were read from
    first_file: str | None = None  # none of its documents comes before this source file
    carried: dict[str, str] = {}  # the source's `columns`, each with the type of its values

    @property
    def files(self) -> list[File]:
        return [
            self.documents,
            self.texts,
            *(file for layer in self.layers for file in layer.files),
        ]

    @property
    def columns(self) -> dict[str, str]:
        """The source's `columns` and those that stages have added, each with its type."""
        return self.carried | {n: type for layer in self.layers for n, type in layer.adds.items()}

    def with_layer(self, layer: Layer, counts: Counts) -> "Shard":
        return self.model_copy(update={"layers": [*self.layers, layer], "counts": counts})

    def since_last_edit(self) -> "Shard":
        """A copy without the layers before the last one that edits text."""
        edits = [index for index, layer in enumerate(self.layers) if "text" in layer.columns]
        return self.model_copy(update={"layers": self.layers[max(edits, default=0) :]})

    def passed_on(self) -> "Shard":
        return self.model_copy(update={"counts": self.counts.passed_on()})

    @property
    def version(self) -> str:
        """A cache key that changes when the documents, their measurements or the decisions do."""
        layers = [(layer.stage, layer.measuring, layer.decisions) for layer in self.layers]
        return cache_key(
            self.documents, self.texts, layers, self.dataset, self.corpus, self.carried
        )

    @property
    def text_version(self) -> str:
        """A cache key that changes whenever a document's text may have changed."""
        edits = [layer.measuring for layer in self.layers if "text" in layer.columns]
        return cache_key(self.documents, self.texts, edits)


def counts_by_dataset(shards: Iterable[Shard]) -> dict[str, Counts]:
    parts = defaultdict(list)
    for shard in shards:
        parts[shard.dataset].append(shard.counts)
    return {dataset: Counts.total(counts) for dataset, counts in parts.items() if dataset}


class Sample(BaseModel):
    id: str
    text: str | None
    reason: str | None
    detail: str | None


class Manifest(BaseModel):
    """The result of one step, for one partition or for the whole corpus."""

    # The cache key of each thing that the result depends on, by a description of that thing.
    made_from: dict[str, str] = {}
    # A file that the step uses was changed while it ran, so no later build goes on from this.
    unsettled: bool = False
    shards: list[Shard] = []
    files: list[File] = []
    # Tables that are no part of the result, but save work the next time, so `corpus gc` keeps them.
    spare: list[File] = []
    counts: Counts = Counts()
    checks: list[Check] = []
    samples: list[Sample] = []
    figures: dict[str, int | float] = {}
    details: list[dict[str, Any]] = []  # figures too intricate for the UI's list
    picture: str | None = None  # SVG, for the UI

    @property
    def all_files(self) -> list[File]:
        return [*self.files, *self.spare, *(file for s in self.shards for file in s.files)]

    @property
    def version(self) -> str:
        return cache_key([shard.version for shard in self.shards], self.files, self.figures)
