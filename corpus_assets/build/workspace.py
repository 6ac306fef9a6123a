"""A recipe together with its store and its source files."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from corpus_assets.build.last_seen import LAST_SEEN, LastSeen, folders_with
from corpus_assets.core.context import Context
from corpus_assets.core.partitions import Partition, Scope
from corpus_assets.core.stage import Stage
from corpus_assets.core.traits import Trait
from corpus_assets.models.tokenizer import TokenizerName
from corpus_assets.recipe.model import Recipe
from corpus_assets.sources.documents import Reading
from corpus_assets.sources.files import Found, find_files
from corpus_assets.sources.readings import grouping, plan_readings
from corpus_assets.store.files import Store
from corpus_assets.store.s3 import Stat
from corpus_assets.text.source_order import SourceOrder

if TYPE_CHECKING:
    from corpus_assets.llm.session import JudgeSession


@dataclass
class Workspace:
    """The source files are listed once, so that every step of a build sees the same ones."""

    recipe: Recipe
    store: Store
    manifests: str = "manifests"  # the store's folder for the manifests
    # Set for a mixture's steps that write to a component's store. It is the component's own
    # workspace, which lists the source files.
    origin: "Workspace | None" = None

    @classmethod
    def of(cls, recipe: Recipe) -> "Workspace":
        return cls(recipe, Store(recipe.output, recipe.masks))

    def look_again(self) -> None:
        """Forgets the list of source files. Call this after a step has fetched new ones."""
        for name in (
            "found",
            "readings",
            "feeding",
            "datasets",
            "folders",
            "places",
            "source_order",
        ):
            self.__dict__.pop(name, None)

    def context(
        self, partition: Partition | None = None, judges: "JudgeSession | None" = None
    ) -> Context:
        recipe = self.recipe
        shared = Context(
            recipe.folder,
            self.store.root,
            recipe.seed,
            recipe.tokenizer or "",
            masks=self.store.masks,
            framing=recipe.framing,
            on_cluster=recipe.engine == "ray",
        )
        if partition is None:
            return shared
        category = recipe.categories[partition.category]
        carried = tuple(dict.fromkeys(name for each in recipe.sources for name in each.columns))
        return replace(
            shared, language=partition.language, category=category, carried=carried, judges=judges
        )

    def context_of(self, stage: Stage, judges: "JudgeSession", scope: Scope) -> Context:
        return self.context(scope.partition, judges if Trait.JUDGES in stage.traits else None)

    @cached_property
    def table_stats(self) -> dict[str, Stat]:
        return self.store.table_stats()

    @cached_property
    def tokenizer(self) -> TokenizerName:
        return TokenizerName.of(self.context())

    @cached_property
    def found(self) -> Found:
        return self.origin.found if self.origin else find_files(self.recipe)

    @cached_property
    def readings(self) -> list[Reading]:
        recipe = self.recipe
        return plan_readings(
            recipe, self.found.files, recipe.source_columns, self.last_seen.grouping
        )

    @cached_property
    def last_seen(self) -> LastSeen:
        return self.store.read_json(LAST_SEEN, LastSeen) or LastSeen()

    def remember_sources(self) -> None:
        """Stores what this build sees of the sources, for the next one."""
        now = LastSeen(grouping=grouping(self.readings), volumes=self.found.volumes)
        if now != self.last_seen:
            self.store.write_json(LAST_SEEN, now)
            self.last_seen = now

    @cached_property
    def feeding(self) -> dict[Partition, list[Reading]]:
        feeding: dict[Partition, list[Reading]] = {each: [] for each in self.recipe.partitions}
        for reading in self.readings:
            for partition in reading.partitions:
                feeding[partition].append(reading)
        return feeding

    @cached_property
    def folders(self) -> tuple[set[str], set[str]]:
        return folders_with(self.found.files)

    @cached_property
    def places(self) -> dict[str, int]:
        return {label: place for place, label in enumerate(self.datasets)}

    @cached_property
    def source_order(self) -> SourceOrder:
        return SourceOrder.of(self.datasets)

    @cached_property
    def datasets(self) -> dict[str, str]:
        """Each source file, in source order, with its data set."""
        return {file.label: file.dataset for file in self.found.files}
