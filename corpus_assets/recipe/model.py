"""A loaded recipe, with each stage's settings resolved for every partition."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate

import polars as pl

from corpus_assets.core.context import Framing
from corpus_assets.core.corpus_stage import CorpusStage
from corpus_assets.core.export import Export
from corpus_assets.core.partitions import Partition, Scope
from corpus_assets.core.stage import Stage, edits_text
from corpus_assets.core.traits import Trait
from corpus_assets.recipe.operation import Schedule
from corpus_assets.sources.source_list import SourceList


@dataclass(frozen=True)
class StageEntry:
    name: str
    kind: str  # its entry point's name
    base: Stage  # before overrides
    by_scope: dict[Scope, Stage]  # without the scopes that `only` leaves out
    datasets: tuple[str, ...] = ()  # the data sets that `only` and `overrides` name

    @classmethod
    def everywhere(cls, name: str, stage: Stage, partitions: list[Partition]) -> "StageEntry":
        return cls(name, name, stage, {Scope(*partition): stage for partition in partitions})

    def scope_of(self, partition: Partition, dataset: str | None) -> Scope:
        return Scope(*partition, dataset if dataset in self.datasets else None)

    def stage_for(self, partition: Partition, dataset: str | None) -> Stage | None:
        return self.by_scope.get(self.scope_of(partition, dataset))

    def within(self, partition: Partition) -> dict[Scope, Stage]:
        scopes = (Scope(*partition, dataset) for dataset in (None, *self.datasets))
        return {scope: self.by_scope[scope] for scope in scopes if scope in self.by_scope}

    @property
    def step_names(self) -> list[str]:
        """The names of the stage's assets. A corpus-wide stage has three: to measure, to fit and to
        decide. Any other stage has one."""
        if not isinstance(self.base, CorpusStage):
            return [self.name]
        prefix = "" if self.name == self.kind else f"{self.name}_"
        return [prefix + self.base.summary_name, prefix + self.base.fit_name, self.name]


def columns_given_by(entries: list[StageEntry]) -> list[str]:
    """What a later stage can name: the added columns, and each measurement as STAGE.COLUMN."""
    names: dict[str, None] = {}
    for entry in entries:
        for stage in [entry.base, *entry.by_scope.values()]:
            columns = stage.all_columns.items()
            numbers = (n for n, c in columns if c.dtype in (pl.Int64, pl.Float64, pl.Boolean))
            names |= dict.fromkeys([*stage.adds, *(f"{entry.name}.{name}" for name in numbers)])
    return list(names)


@dataclass(frozen=True)
class Recipe(SourceList):
    name: str
    tokenizer: str | None
    framing: Framing
    seed: int
    engine: str
    schedule: Schedule | None
    watch: int | None
    stages: list[StageEntry]
    tokens: StageEntry | None  # a final stage that tokenizes; None if nothing needs tokens
    exports: dict[str, Export]  # by their entry points' names
    upstream: Mapping[int, "Recipe"] = field(default_factory=dict, kw_only=True)
    # Its own name, if a comparison has renamed it because another of its recipes has that name.
    renamed_from: str | None = field(default=None, kw_only=True)

    @property
    def own_name(self) -> str:
        return self.renamed_from or self.name

    @property
    def lineage(self) -> list["Recipe"]:
        """The recipes that it reads, directly or not, and then itself."""
        every = [*(each for near in self.upstream.values() for each in near.lineage), self]
        return list({each.path.resolve(): each for each in every}.values())

    @property
    def built_on(self) -> list["Recipe"]:
        """All other recipes that it needs: those that it reads, its components or its arms."""
        return self.lineage[:-1]

    @property
    def texts(self) -> dict[str, str]:
        """The recipe's files as they were loaded, by their names in a version."""
        # A component or an arm of plain files has no file of its own.
        others = (each for each in self.built_on if each.path != self.path)
        earlier = {f"recipe.{each.name}.yaml": each.places.text for each in others}
        return {"recipe.yaml": self.places.text} | earlier

    @property
    def entries(self) -> list[StageEntry]:
        return [*self.stages, *filter(None, [self.tokens])]

    def with_trait(self, trait: Trait) -> list[StageEntry]:
        return [entry for entry in self.stages if trait in entry.base.traits]

    @property
    def masks(self) -> bool:
        return any(each.with_trait(Trait.MASKS) for each in self.lineage)

    @property
    def has_split(self) -> bool:
        return bool(self.with_trait(Trait.SPLITS))

    def source_columns(self, partition: Partition) -> list[str]:
        """The source's own columns that the partition's stages decide by."""
        return [
            name
            for entry, given in zip(self.stages, self.given_before, strict=True)
            for stage in entry.within(partition).values()
            for name in stage.source_columns()
            if name not in given
        ]

    @cached_property
    def given_before(self) -> list[list[str]]:
        """For each stage, the columns that it can name of those that earlier stages give."""
        return [[], *accumulate(columns_given_by([entry]) for entry in self.stages)][:-1]

    @property
    def column_names(self) -> list[str]:
        """The columns that its documents have, for a recipe that reads them."""
        names = [name for source in self.sources for name in source.columns]
        for entry, upstream in self.upstream.items():
            names += [] if self.sources[entry].columns else upstream.column_names
        stages = (stage for entry in self.stages for stage in entry.by_scope.values())
        return list(dict.fromkeys([*names, *(name for stage in stages for name in stage.adds)]))

    @property
    def warnings(self) -> list[str]:
        if not (dedups := self.with_trait(Trait.DEDUPLICATES)):
            return []
        return [
            f"`{entry.name}` edits text after the last `dedup`, so duplicates can reappear. "
            "Move it before `dedup`."
            for entry in self.stages[self.stages.index(dedups[-1]) + 1 :]
            if edits_text(entry.base)
        ]
