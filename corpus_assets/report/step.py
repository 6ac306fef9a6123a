"""The `report` step. A build runs it only once it has been asked for."""

from corpus_assets.build.comparison.trials import TrialsStep
from corpus_assets.build.pipeline import Pipeline
from corpus_assets.build.publish import PublishStep
from corpus_assets.build.runtime import Runtime
from corpus_assets.build.standing import built_of
from corpus_assets.build.step import CorpusStep, Inputs, Step
from corpus_assets.build.workspace import Workspace
from corpus_assets.core.counts import Counts
from corpus_assets.core.keys import cache_key
from corpus_assets.core.partitions import Partition
from corpus_assets.recipe.comparison import Comparison
from corpus_assets.recipe.model import Recipe
from corpus_assets.report.comparison import ResultStep
from corpus_assets.store.files import Store
from corpus_assets.store.manifest import File, Manifest

FILE = "report.html"
VERSION = 3


def pipeline_of(recipe: Recipe) -> Pipeline:
    """The recipe's steps, and last of all its report, or a comparison's result."""
    pipeline = Pipeline(Workspace.of(recipe))
    if isinstance(recipe, Comparison):
        trials = pipeline.step("trials")
        assert isinstance(trials, TrialsStep)
        pipeline.steps.append(
            ResultStep(trials, pipeline.steps[pipeline.steps.index(trials) + 1 :])
        )
        return pipeline
    publish = pipeline.step("export")
    stages = publish.stages if isinstance(publish, PublishStep) else [pipeline.step("plan")]
    pipeline.steps.append(ReportStep(pipeline.workspace, stages))
    return pipeline


def write_report(workspace: Workspace, is_current: bool) -> tuple[File, Counts]:
    """With the counts of what is kept."""
    from corpus_assets.report.page import page_of

    built = built_of(workspace.recipe, Store)
    file = workspace.store.write_file(FILE, page_of(workspace.recipe, built, is_current).encode())
    kept = Counts.total(shard.counts for each in built for shard in each.snapshot.shards)
    return file, kept.passed_on()


class ReportStep(CorpusStep):
    def __init__(self, workspace: Workspace, stages: list[Step]) -> None:
        description = "One HTML page: the funnel, every reason with samples, and each bound."
        # A mixture's phases are steps too, and one may be called that.
        name = "html_report" if "report" in getattr(workspace.recipe, "phases", ()) else "report"
        super().__init__(workspace, name, description, {}, {}, stages[-1:], optional=True)
        self.stages = stages

    def needs(self, partition: Partition | None) -> list[tuple[Step, Partition | None]]:
        return [(step, each) for step in self.stages for each in step.partitions]

    def made_from(self, inputs: Inputs) -> dict[str, str]:
        recipe = self.workspace.recipe
        told = [manifest.made_from for manifest in inputs.values()]
        named = VERSION, recipe.name, recipe.categories, recipe.tokenizer
        return {"the recipe": cache_key(named, told)}

    def run(self, inputs: Inputs, runtime: Runtime) -> Manifest:
        file, counts = write_report(self.workspace, is_current=True)
        return Manifest(files=[file], counts=counts)
