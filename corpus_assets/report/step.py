"""The `report` step. A build runs it only once it has been asked for."""

from corpus_assets.build.card.facts import Facts
from corpus_assets.build.pipeline import Pipeline
from corpus_assets.build.publish import PublishStep
from corpus_assets.build.runtime import Runtime
from corpus_assets.build.step import CorpusStep, Inputs, Step, final_shards
from corpus_assets.build.workspace import Workspace
from corpus_assets.core.keys import cache_key
from corpus_assets.core.partitions import Partition
from corpus_assets.recipe.model import Recipe
from corpus_assets.store.manifest import Manifest

FILE = "report.html"


def pipeline_of(recipe: Recipe) -> Pipeline:
    """The recipe's steps, and last of all its report. A mixture has none."""
    pipeline = Pipeline(Workspace.of(recipe))
    if isinstance(publish := pipeline.step("export"), PublishStep):
        pipeline.steps.append(ReportStep(pipeline.workspace, publish.stages))
    return pipeline


class ReportStep(CorpusStep):
    def __init__(self, workspace: Workspace, stages: list[Step]) -> None:
        description = "One HTML page: the funnel, every reason with samples, and each bound."
        super().__init__(workspace, "report", description, {}, {}, stages[-1:], optional=True)
        self.stages = stages

    def needs(self, partition: Partition | None) -> list[tuple[Step, Partition | None]]:
        return [(step, each) for step in self.stages for each in step.partitions]

    def made_from(self, inputs: Inputs) -> dict[str, str]:
        recipe = self.workspace.recipe
        told = [manifest.made_from for manifest in inputs.values()]
        return {"the recipe": cache_key(recipe.name, recipe.categories, recipe.tokenizer, told)}

    def run(self, inputs: Inputs, runtime: Runtime) -> Manifest:
        from corpus_assets.report.page import page_of

        workspace = self.workspace
        facts = Facts.gather(workspace.recipe, workspace.datasets, inputs, [])
        page = page_of(workspace, facts, final_shards(self.stages, inputs))
        file = workspace.store.write_file(FILE, page.encode())
        return Manifest(files=[file], counts=facts.kept().passed_on())
