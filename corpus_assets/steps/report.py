"""The `report` step. A build runs it only once it has been asked for."""

from corpus_assets.recipe.partitions import Partition
from corpus_assets.report.facts import Facts
from corpus_assets.steps.base import CorpusStep, Inputs, Runtime, Site, Step
from corpus_assets.store.manifest import Manifest, fingerprint

FILE = "report.html"


class ReportStep(CorpusStep):
    def __init__(self, site: Site, stages: list[Step]) -> None:
        description = "One HTML page: the funnel, every reason with samples, and each bound."
        super().__init__(site, "report", description, {}, {}, stages[-1:], optional=True)
        self.stages = stages

    def needs(self, partition: Partition | None) -> list[tuple[Step, Partition | None]]:
        return [(step, each) for step in self.stages for each in step.partitions]

    def made_from(self, inputs: Inputs) -> dict[str, str]:
        recipe = self.site.recipe
        told = [manifest.made_from for manifest in inputs.values()]
        return {"the recipe": fingerprint(recipe.name, recipe.categories, recipe.tokenizer, told)}

    def run(self, inputs: Inputs, runtime: Runtime) -> Manifest:
        from corpus_assets.report.page import page_of

        site = self.site
        facts = Facts.gather(site.recipe, site.datasets, inputs, [])
        page = page_of(site, facts, self.upstream[0].shards(inputs))
        file = site.store.write_file(FILE, page.encode())
        return Manifest(files=[file], counts=facts.kept().passed_on())
