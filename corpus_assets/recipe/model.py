"""A loaded recipe, with each stage's settings resolved for every partition."""

from dataclasses import dataclass
from pathlib import Path

from corpus_assets.exports.base import Export
from corpus_assets.recipe.categories import Category
from corpus_assets.recipe.operation import Schedule
from corpus_assets.recipe.partitions import Partition, Scope
from corpus_assets.recipe.places import Places
from corpus_assets.recipe.source import Source
from corpus_assets.stages.base import CorpusStage, Stage
from corpus_assets.store.paths import AnyPath


@dataclass(frozen=True)
class StageEntry:
    name: str
    base: Stage  # before overrides
    by_scope: dict[Scope, Stage]  # without the scopes that `only` leaves out
    datasets: tuple[str, ...] = ()  # those that `only` and `overrides` name

    @classmethod
    def everywhere(cls, name: str, stage: Stage, partitions: list[Partition]) -> "StageEntry":
        return cls(name, stage, {Scope(*partition): stage for partition in partitions})

    def scope_of(self, partition: Partition, dataset: str | None) -> Scope:
        return Scope(*partition, dataset if dataset in self.datasets else None)

    def stage_for(self, partition: Partition, dataset: str | None) -> Stage | None:
        return self.by_scope.get(self.scope_of(partition, dataset))

    def within(self, partition: Partition) -> dict[Scope, Stage]:
        scopes = (Scope(*partition, dataset) for dataset in (None, *self.datasets))
        return {scope: self.by_scope[scope] for scope in scopes if scope in self.by_scope}

    @property
    def step_names(self) -> list[str]:
        """The stage's assets: one, or a corpus-wide stage's summary, fit and application."""
        if not isinstance(self.base, CorpusStage):
            return [self.name]
        prefix = "" if self.name == self.base.kind else f"{self.name}_"
        return [prefix + self.base.summary_name, prefix + self.base.fit_name, self.name]


@dataclass(frozen=True)
class Recipe:
    places: Places
    name: str
    output: AnyPath
    languages: list[str]
    categories: dict[str, Category]
    tokenizer: str | None
    seed: int
    engine: str
    schedule: Schedule | None
    watch: int | None
    sources: list[Source]
    stages: list[StageEntry]
    tokens: StageEntry | None  # the last stage, where tokens are needed
    exports: list[Export]

    @property
    def path(self) -> Path:
        return self.places.path

    @property
    def folder(self) -> Path:
        return self.path.parent

    @property
    def partitions(self) -> list[Partition]:
        return [Partition(c, language) for c in self.categories for language in self.languages]

    @property
    def entries(self) -> list[StageEntry]:
        return [*self.stages, *filter(None, [self.tokens])]

    @property
    def masks(self) -> bool:
        return any(entry.base.kind == "redact" for entry in self.stages)

    @property
    def has_split(self) -> bool:
        return any(entry.base.kind == "split" for entry in self.stages)

    @property
    def warnings(self) -> list[str]:
        kinds = [entry.base.kind for entry in self.stages]
        if "dedup" not in kinds:
            return []
        after = self.stages[len(kinds) - kinds[::-1].index("dedup") :]
        return [
            f"`{entry.name}` edits text after the last `dedup`, so duplicates can reappear. "
            "Move it before `dedup`."
            for entry in after
            if entry.base.edits_text
        ]
