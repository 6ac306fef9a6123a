"""Gathers a finished build's figures from its manifests."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import polars as pl

from corpus_assets.build.card.losses import DatasetFunnel, characters_kept, dataset_funnels
from corpus_assets.core.columns import DERIVED_FROM, REWRITTEN
from corpus_assets.core.counts import Check, Counts
from corpus_assets.core.export import Export
from corpus_assets.core.languages import LANGUAGES
from corpus_assets.core.partitions import Partition
from corpus_assets.core.traits import Trait
from corpus_assets.recipe.model import Recipe, StageEntry
from corpus_assets.sources.documents import remedy
from corpus_assets.stages.judge import UNJUDGED, Judge
from corpus_assets.stages.judge.embedded import no_model_for
from corpus_assets.store.carried import carried_types
from corpus_assets.store.files import Store
from corpus_assets.store.manifest import OF_HISTORY, Manifest, Shard, counts_by_dataset
from corpus_assets.store.shards import survivors

DEDUP_REASONS = {
    "by_id": "duplicate_id",
    "by_text": "duplicate_text",
    "near": "duplicate_near",
    "empty": "empty",
}


def tallied(store: Store, shard: Shard) -> tuple[dict[str, int], dict[str, int]]:
    """The numbers of a shard's kept documents, by quality and by source file."""
    kept = survivors(store, shard, ["quality", "source_file"])
    grades = kept.get_column("quality", default=pl.repeat("unjudged", len(kept), eager=True))
    by_quality = grades.fill_null("unjudged").value_counts()
    return dict(by_quality.iter_rows()), dict(kept["source_file"].value_counts().iter_rows())


@dataclass(frozen=True)
class Facts:
    recipe: Recipe
    manifests: Mapping[tuple[str, Partition | None], Manifest]
    datasets: Mapping[str, str]
    by_quality: Counter[str]
    by_file: Counter[str]
    part: list[Partition] | None = None  # set if a mixture takes only these partitions

    @classmethod
    def gather(
        cls,
        recipe: Recipe,
        datasets: Mapping[str, str],
        manifests: Mapping[tuple[str, Partition | None], Manifest],
        kept: Iterable[tuple[dict[str, int], dict[str, int]]],
    ) -> "Facts":
        """`kept` has what `tallied` gives for each shard of the last stage."""
        facts = cls(recipe, manifests, datasets, Counter(), Counter())
        for by_quality, by_file in kept:
            facts.by_quality.update(by_quality)
            facts.by_file.update(by_file)
        return facts

    @property
    def partitions(self) -> list[Partition]:
        return self.recipe.partitions if self.part is None else self.part

    @property
    def masks(self) -> bool:
        return self.recipe.masks

    @property
    def exports(self) -> dict[str, Export]:
        return {
            kind: export.as_written([self.manifests[kind, None].figures])
            for kind, export in self.recipe.exports.items()
        }

    @property
    def judges(self) -> list[StageEntry]:
        return [each for each in self.recipe.stages if isinstance(each.base, Judge)]

    @property
    def columns(self) -> dict[str, str]:
        """The carried and added columns, with their types."""
        return carried_types(self.shards(self.stage_names[-1]))

    @property
    def is_synthetic(self) -> bool:
        return set(REWRITTEN) <= self.columns.keys()

    @property
    def rewriters(self) -> list[str]:
        """What each `rewrite` did, in this recipe and in those that it reads."""
        entries = (entry for each in self.recipe.lineage for entry in each.stages)
        stages = (stage for entry in entries for stage in entry.by_scope.values())
        return list(dict.fromkeys(s.describe() for s in stages if DERIVED_FROM in s.adds))

    @property
    def stage_names(self) -> list[str]:
        return ["documents", *(entry.name for entry in self.recipe.stages)]

    def counts(self, stage: str, partitions: Iterable[Partition] | None = None) -> Counts:
        chosen = self.partitions if partitions is None else partitions
        return Counts.total(self.manifests[stage, each].counts for each in chosen)

    def kept(self, partitions: Iterable[Partition] | None = None) -> Counts:
        return self.counts(self.stage_names[-1], partitions)

    def shards(self, stage: str) -> list[Shard]:
        return [s for each in self.partitions for s in self.manifests[stage, each].shards]

    @cached_property
    def funnels(self) -> list[DatasetFunnel]:
        return dataset_funnels({name: self.shards(name) for name in self.stage_names})

    @property
    def characters_kept(self) -> Check:
        entries = {entry.name: entry for entry in self.recipe.stages}

        def advice(dataset: str, name: str, reason: str | None) -> str:
            if name not in entries:
                return remedy(reason)
            stages = (entries[name].stage_for(each, dataset) for each in self.filled)
            return next(filter(None, stages), entries[name].base).remedy(reason)

        return characters_kept(self.funnels, advice)

    def figures(self, entry: StageEntry) -> dict[str, float]:
        """What the stage tallied, and what its fit found."""
        fits = [self.manifests[name, None].figures for name in entry.step_names[1:2]]
        return {**self.counts(entry.name).tallies, **(fits[0] if fits else {})}

    def figure(self, stage: str, name: str) -> float:
        return sum(self.manifests[stage, each].figures.get(name, 0) for each in self.partitions)

    @property
    def has_validation(self) -> bool:
        return any(self.figures(entry).get("validation_documents") for entry in self.recipe.stages)

    @property
    def filled(self) -> list[Partition]:
        """The partitions that had any input."""
        return [each for each in self.partitions if self.counts("documents", [each]).rows_in]

    @property
    def languages(self) -> list[str]:
        """Those of the recipe that the corpus has documents in."""
        found = {each.language for each in self.recipe.partitions if self.kept([each]).rows_out}
        return [name for name in self.recipe.languages if name in found]

    def unjudged(self, entry: StageEntry) -> str:
        """A sentence on the languages that this judge has no model for, if there are any."""
        found = [
            p.language for p in self.filled if UNJUDGED in self.counts(entry.name, [p]).tallies
        ]
        return no_model_for(found) if found else ""

    @property
    def warnings(self) -> list[tuple[str, Partition | None, Check]]:
        found: list[tuple[str, Partition | None, Check]] = [("export", None, self.characters_kept)]
        found += [
            (step, partition, check)
            for (step, partition), manifest in self.manifests.items()
            for check in manifest.checks
        ]
        return [each for each in found if not each[2].passed and each[2].name not in OF_HISTORY]

    def variants(self, entry: StageEntry) -> list[tuple[str, str]]:
        """Pairs of a label and a description of the stage. With overrides there are several, and
        each label says which documents its description applies to."""
        groups: dict[str | None, dict[str, list[Partition]]] = defaultdict(dict)
        for partition in self.filled:
            datasets = counts_by_dataset(self.manifests["documents", partition].shards)
            for scope in dict.fromkeys(entry.scope_of(partition, each) for each in datasets):
                stage = entry.by_scope.get(scope)
                words = stage.describe() if stage else "Not applied."
                groups[scope.dataset].setdefault(words, []).append(partition)
        if len(every := {words for group in groups.values() for words in group}) <= 1:
            return [("", next(iter(every), entry.base.describe()))]
        found = []
        for dataset, group in sorted(groups.items(), key=lambda item: item[0] is None):
            named = f"Data set {dataset}" if dataset else "Other data sets" * (len(groups) > 1)
            among = [partition for partitions in group.values() for partition in partitions]
            for words, partitions in group.items():
                some = self._in_words(partitions, among) * (len(group) > 1)
                found.append((", ".join(filter(None, [named, some])), words))
        return found

    def _in_words(self, partitions: list[Partition], among: list[Partition]) -> str:
        phrases = []
        for language in self.recipe.languages:
            mine = [each.category for each in partitions if each.language == language]
            rest = (each for each in self.filled if each in among and each not in partitions)
            others = [each.category for each in rest if each.language == language]
            if mine and not others:
                phrases.append(LANGUAGES[language].title)
            elif len(mine) > len(others):
                phrases.append(f"{LANGUAGES[language].title}, except {', '.join(others)}")
            elif mine:
                phrases.append(f"{LANGUAGES[language].title}, {', '.join(mine)}")
        return "; ".join(phrases)

    def dataset_info(self) -> dict[str, Any]:
        recipe = self.recipe

        def totals(name_of: Any) -> dict[str, int]:
            sums: Counter[str] = Counter()
            for partition in recipe.partitions:
                sums[name_of(partition)] += self.kept([partition]).rows_out
            return dict(sums)

        dedups = [self.counts(entry.name) for entry in recipe.with_trait(Trait.DEDUPLICATES)]
        removed = Counts.total(dedups).reasons
        return {
            "name": recipe.name,
            "seed": recipe.seed,
            **({"synthetic": True} if self.is_synthetic else {}),
            "records_read": self.counts("documents").rows_in,
            "rows_passed_over": self.figure("documents", "rows_passed_over"),
            "total": self.kept().rows_out,
            "characters": self.kept().chars_out,
            "dedup": {name: removed.get(reason, 0) for name, reason in DEDUP_REASONS.items()},
            "by_quality": dict(sorted(self.by_quality.items())),
            "by_language": totals(lambda each: each.language),
            "by_slug": totals(lambda each: each.category),
            "by_category": totals(lambda each: recipe.categories[each.category].name),
            "by_dataset": {funnel.name: funnel.figures() for funnel in self.funnels},
            "by_input_file": {file: self.by_file[file] for file in self.datasets},
            "stages": {name: self.counts(name).model_dump() for name in self.stage_names},
            "figures": {entry.name: self.figures(entry) for entry in recipe.entries},
        }
