"""All that is built of a recipe or a mixture, and how that stands to the recipe as it now is."""

from dataclasses import dataclass, replace
from functools import cached_property

from corpus_assets.build.card.facts import Facts
from corpus_assets.build.snapshot import Snapshot
from corpus_assets.build.workspace import Workspace
from corpus_assets.recipe.mixture import Mixture
from corpus_assets.recipe.model import Recipe
from corpus_assets.store.files import ReadOnlyStore, Store
from corpus_assets.store.journal import journal_of
from corpus_assets.store.manifest import Shard
from corpus_assets.text.masking import masked_name


@dataclass(frozen=True)
class Built:
    """One corpus: the recipe's own, or a component's."""

    workspace: Workspace
    snapshot: Snapshot

    @property
    def name(self) -> str:
        return self.workspace.recipe.name

    @property
    def is_edited(self) -> bool:
        """Whether the recipe is known to have been edited since the export that is shown."""
        published = journal_of(self.workspace.store).finished if self.snapshot.export else None
        then = published.recipes.get("recipe.yaml") if published and published.recipes else None
        return then not in (None, self.workspace.recipe.places.text)

    def shown(self, words: str) -> str:
        """Words that may name a file or a data set, masked if the build is."""
        return masked_name(words) if self.workspace.store.masks else words

    @cached_property
    def unreached(self) -> list[str]:
        names = [entry.name for entry in self.workspace.recipe.stages]
        return [] if self.snapshot.export else self.snapshot.unreached(names)

    @cached_property
    def notices(self) -> list[str]:
        found = [
            f"The check `{check.name}` stopped `{stage}`{f' for {where}' if where else ''}: "
            f"{self.shown(check.message)}"
            for stage, where, check in self.snapshot.failed_checks
            if check.blocking
        ][:3]
        if self.unreached:
            found.append(
                f"The build is not finished. Some documents have not been through "
                f"`{self.unreached[0]}`, and count as kept so far."
            )
        if self.is_edited:
            found.append("The recipe has been edited since this build.")
        return found

    def variants(self, stage: str) -> list[tuple[str, str]]:
        """The stage's settings in words, for each group of documents."""
        recipe, chains = self.workspace.recipe, self.snapshot.chains
        entry = next((each for each in recipe.stages if each.name == stage), None)
        if not entry or not chains.keys() >= set(recipe.partitions):
            return []
        read = {("documents", each): chains[each]["documents"] for each in recipe.partitions}
        found = Facts.gather(recipe, {}, read, []).variants(entry)  # type: ignore[arg-type]
        return [(self.shown(group), words) for group, words in found]


def built_of(recipe: Recipe, kind: type[Store] = ReadOnlyStore) -> list[Built]:
    """Only the corpora of which something is built."""
    corpora: dict[object, tuple[Recipe, list]] = {}
    for each in recipe.components if isinstance(recipe, Mixture) else []:
        partitions = corpora.setdefault(each.recipe.output, (each.recipe, []))[1]
        partitions += [partition for partition in each.partitions if partition not in partitions]
    found = []
    for corpus, partitions in corpora.values() or [(recipe, [])]:
        workspace = Workspace(corpus, kind(corpus.output, corpus.masks))
        snapshot = Snapshot.of(workspace, partitions)
        if snapshot.chains:
            found.append(Built(masking_as_built(workspace, snapshot.shards), snapshot))
    return found


def masking_as_built(workspace: Workspace, shards: list[Shard]) -> Workspace:
    """What was masked when it was built stays so, even if `redact` has left the recipe."""
    if any(layer.masks for shard in shards for layer in shard.layers):
        return replace(workspace, store=replace(workspace.store, masks=True))
    return workspace
