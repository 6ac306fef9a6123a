"""The `export` step: writes the card and the figures, and publishes the whole folder."""

from functools import partial

from corpus_assets.build.card import documents_of, losses
from corpus_assets.build.card.facts import Facts, tallied
from corpus_assets.build.runtime import Runtime
from corpus_assets.build.step import CorpusStep, Inputs, Step, final_shards
from corpus_assets.build.workspace import Workspace
from corpus_assets.core.counts import Check
from corpus_assets.core.keys import cache_key
from corpus_assets.core.partitions import Partition
from corpus_assets.core.traits import Trait
from corpus_assets.store.journal import PUBLISHED, published_key
from corpus_assets.store.manifest import Manifest
from corpus_assets.store.publishing import exported_name, publish


class PublishStep(CorpusStep):
    def __init__(self, workspace: Workspace, folders: list[Step], stages: list[Step]) -> None:
        description = "The `export/` folder: every format, the ledger, the card and the figures."
        names = {
            "not_empty": "Warns if no document is left.",
            losses.CHECK: "Warns if a data set loses over half of its characters.",
        }
        super().__init__(workspace, "export", description, {}, names, folders)
        self.stages = stages

    def needs(self, partition: Partition | None) -> list[tuple[Step, Partition | None]]:
        # The card reports on every stage, so they are all inputs, though the asset graph shows only
        # the steps whose folders are published.
        return [(step, each) for step in self.stages + self.upstream for each in step.partitions]

    def made_from(self, inputs: Inputs) -> dict[str, str]:
        recipe = self.workspace.recipe
        told = [(manifest.counts, manifest.checks) for manifest in inputs.values()]
        described = [[s.describe() for s in each.by_scope.values()] for each in recipe.stages]
        named = (
            recipe.name,
            recipe.categories,
            recipe.seed,
            recipe.tokenizer,
            self.workspace.datasets,
        )
        bounds = [s.layers[-1].bounds for m in inputs.values() for s in m.shards if s.layers]
        return {
            "the recipe": cache_key(named, described, recipe.exports, told, bounds),
            PUBLISHED: published_key(self.workspace.store),
        }

    def run(self, inputs: Inputs, runtime: Runtime) -> Manifest:
        recipe, store, last = self.workspace.recipe, self.workspace.store, self.stages[-1]
        shards = [shard for shard in last.shards(inputs) if shard.counts.rows_out]
        kept = runtime.spreading(shards)(partial(tallied, store), shards)
        facts = Facts.gather(recipe, self.workspace.datasets, inputs, kept)
        staged = [file for step in self.upstream for file in inputs[step.name, None].files]
        files = {exported_name(file.path): file for file in staged}
        for entry in recipe.stages:
            if Trait.EXPORTS_FIT in entry.base.traits:
                fit = entry.step_names[1]
                files[f"{fit}/{fit}.parquet"] = inputs[fit, None].files[0]
        counts = last.total(inputs).passed_on()
        message = f"The corpus has {counts.rows_out:,} documents."
        check = Check(name="not_empty", passed=counts.rows_out > 0, blocking=False, message=message)
        published = publish(
            store, files, documents_of(facts, self.workspace.tokenizer), recipe.texts, runtime.say
        )
        # The manifest lists the shards, so that later commands can tell what is in the export even
        # after the recipe has been edited or partly rebuilt.
        published.shards = final_shards(self.stages, inputs)
        published.counts, published.checks = counts, [check, facts.characters_kept]
        return published
