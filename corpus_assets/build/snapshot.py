"""The build as it stands in the store, even if it is unfinished, has failed or is under way."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from corpus_assets.build.step import with_bounds_of
from corpus_assets.build.workspace import Workspace
from corpus_assets.core.counts import Check, Counts
from corpus_assets.core.partitions import Partition
from corpus_assets.store.files import Store
from corpus_assets.store.journal import EXPORT_MANIFEST
from corpus_assets.store.manifest import Manifest, Shard
from corpus_assets.store.paths import files_below


@dataclass(frozen=True)
class Snapshot:
    # For each partition: the manifests of the stages that it has been through, in order.
    chains: dict[Partition, dict[str, Manifest]]
    stages: list[str]  # from `documents`
    export: Manifest | None  # if the published export is of these very shards

    @classmethod
    def of(cls, workspace: Workspace, partitions: list[Partition] | None = None) -> "Snapshot":
        store, recipe = workspace.store, workspace.recipe
        export = store.read_json(EXPORT_MANIFEST, Manifest)
        published = export.shards if export else []
        names = [entry.name for entry in recipe.stages]
        chains = {}
        for partition in partitions or _partitions(store, recipe.partitions, published):
            if chain := _chain(store, partition, names, published):
                chains[partition] = chain
        longest_first = sorted(chains.values(), key=len, reverse=True)
        stages = list(dict.fromkeys(name for chain in longest_first for name in chain))
        found = cls(chains, stages, None)
        is_published = sorted(map(_trail, published)) == sorted(map(_trail, found.shards))
        return cls(chains, stages, export if is_published and chains else None)

    def after(self, stage: str, partition: Partition) -> list[Shard]:
        """The shards after a stage. One that has not been built for them changes nothing."""
        chain = self.chains[partition]
        last = next(n for n in reversed(self.stages[: self.stages.index(stage) + 1]) if n in chain)
        return [shard if last == stage else shard.passed_on() for shard in chain[last].shards]

    def counts(self, stage: str, partitions: list[Partition] | None = None) -> Counts:
        chosen = (each for each in partitions or self.chains if each in self.chains)
        return Counts.total(shard.counts for each in chosen for shard in self.after(stage, each))

    @cached_property
    def by_partition(self) -> dict[Partition, list[Shard]]:
        return {
            partition: list(
                map(with_bounds_of, zip(*(m.shards for m in chain.values()), strict=True))
            )
            for partition, chain in self.chains.items()
        }

    @property
    def shards(self) -> list[Shard]:
        return [shard for shards in self.by_partition.values() for shard in shards]

    @property
    def failed_checks(self) -> Iterator[tuple[str, Partition | None, Check]]:
        """The blocking ones first."""
        every: list[tuple[str, Partition | None, Check]] = [
            (stage, partition, check)
            for partition, chain in self.chains.items()
            for stage, manifest in chain.items()
            for check in manifest.checks
        ]
        every += [("export", None, check) for check in self.export.checks] if self.export else []
        failed = (each for each in every if not each[2].passed)
        return iter(sorted(failed, key=lambda each: not each[2].blocking))

    def unreached(self, names: list[str]) -> list[str]:
        """Those of a recipe's stages that some documents have yet to go through."""
        filled = [c for c in self.chains.values() if [*c.values()][-1].counts.rows_out]
        return [name for name in names if any(name not in chain for chain in filled)]


def _trail(shard: Shard) -> list[str]:
    """What the shard is made of, step by step. Counting tokens changes no document."""
    decided = (layer for layer in shard.layers if layer.decisions and "ids" not in layer.columns)
    steps = (f"{each.stage} {each.measuring} {each.files[-1].checksum}" for each in decided)
    return [shard.documents.checksum + shard.texts.checksum, *steps]


def _goes_on(later: list[Shard], earlier: list[Shard]) -> bool:
    trails = zip(map(_trail, later), map(_trail, earlier), strict=False)
    return len(later) == len(earlier) and all(new[: len(old)] == old for new, old in trails)


def _partitions(store: Store, listed: list[Partition], published: list[Shard]) -> list[Partition]:
    """The recipe's, and any that an edit has taken out of it since the export."""
    exported = {shard.documents.checksum for shard in published}
    found = []
    for name in files_below(store.root / "manifests" / "documents"):
        category, _, language = name.removesuffix(".json").partition("/")
        if (partition := Partition(category, language)) not in listed:
            manifest = store.read_json(f"manifests/documents/{partition}", Manifest)
            if manifest and any(each.documents.checksum in exported for each in manifest.shards):
                found.append(partition)
    return listed + found


def _chain(
    store: Store, partition: Partition, names: list[str], published: list[Shard]
) -> dict[str, Manifest]:
    """A later stage's manifest may be left from an earlier build. It counts only if it goes on from
    the results before it."""
    read = {}
    exported = [layer.stage for shard in published for layer in shard.layers]
    for name in dict.fromkeys(["documents", *names, *exported]):
        if manifest := store.read_json(f"manifests/{name}/{partition}", Manifest):
            read[name] = manifest
    if not (last := read.get("documents")):
        return {}
    for name, manifest in read.items():
        decides = name in names or any(_decided(name, shard) for shard in manifest.shards)
        last = manifest if decides and _goes_on(manifest.shards, last.shards) else last
    chain = {
        name: manifest
        for name, manifest in read.items()
        if _goes_on(last.shards, manifest.shards)
        and (name in ("documents", *names) or any(_decided(name, s) for s in manifest.shards))
    }
    return dict(sorted(chain.items(), key=lambda each: sum(len(_trail(s)) for s in each[1].shards)))


def _decided(stage: str, shard: Shard) -> bool:
    return any(step.startswith(f"{stage} ") for step in _trail(shard))
