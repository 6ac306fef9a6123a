"""The `export` step: writes the card and the figures, and publishes the whole folder."""

from corpus_assets.recipe.partitions import Partition
from corpus_assets.report import losses
from corpus_assets.report.card import documents_of
from corpus_assets.report.facts import Facts
from corpus_assets.stages.base import CorpusStage
from corpus_assets.steps.base import CorpusStep, Inputs, Runtime, Site, Step
from corpus_assets.store.manifest import Check, Manifest, fingerprint
from corpus_assets.store.shards import survivors
from corpus_assets.store.staging import exported_name, publish


class PublishStep(CorpusStep):
    def __init__(self, site: Site, folders: list[Step], stages: list[Step]) -> None:
        description = "The `export/` folder: every format, the ledger, the card and the figures."
        names = {
            "not_empty": "Warns if no document is left.",
            losses.CHECK: "Warns if a data set loses over half of its characters.",
        }
        super().__init__(site, "export", description, {}, names, folders)
        self.stages = stages

    def needs(self, partition: Partition | None) -> list[tuple[Step, Partition | None]]:
        # The card reports on every stage, though the graph shows only what is published.
        return [(step, each) for step in self.stages + self.upstream for each in step.partitions]

    def made_from(self, inputs: Inputs) -> dict[str, str]:
        recipe = self.site.recipe
        told = [(manifest.counts, manifest.checks) for manifest in inputs.values()]
        described = [[s.describe() for s in each.by_scope.values()] for each in recipe.stages]
        named = recipe.name, recipe.categories, recipe.seed, recipe.tokenizer, self.site.datasets
        return {"the recipe": fingerprint(named, described, recipe.exports, told)}

    def run(self, inputs: Inputs, runtime: Runtime) -> Manifest:
        recipe, store, last = self.site.recipe, self.site.store, self.stages[-1]
        kept = (survivors(store, s, ["quality", "source_file"]) for s in last.shards(inputs))
        facts = Facts.gather(recipe, self.site.datasets, inputs, kept)
        staged = [file for step in self.upstream for file in inputs[step.name, None].files]
        files = {exported_name(file.path): file for file in staged}
        for entry in recipe.stages:
            if isinstance(entry.base, CorpusStage) and entry.base.fit_is_exported:
                fit = entry.step_names[1]
                files[f"{fit}/{fit}.parquet"] = inputs[fit, None].files[0]
        counts = last.total(inputs).passed_on()
        message = f"The corpus has {counts.rows_out:,} documents."
        check = Check(name="not_empty", passed=counts.rows_out > 0, blocking=False, message=message)
        published = publish(store, files, documents_of(facts))
        # The shards say what is in the export, whatever is built or edited afterwards.
        found = [check, facts.characters_kept]
        return Manifest(files=published, shards=last.shards(inputs), counts=counts, checks=found)
