"""The resources that assets use. `corpus build` passes in its own, which outlive each run."""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, field

import dagster as dg

from corpus_assets.engine import Engine
from corpus_assets.judge.session import JudgeSession
from corpus_assets.recipe.model import Recipe
from corpus_assets.steps.pipeline import Pipeline


@dataclass
class Runner:
    engine: Engine
    progress: Callable[[str, int, int], None] = lambda *_: None
    pipelines: dict[str, Pipeline] = field(default_factory=dict)

    def pipeline(self, recipe: Recipe) -> Pipeline:
        """One for the whole run, so that its steps all see the same source files."""
        if recipe.name not in self.pipelines:
            pipeline = Pipeline(recipe)
            pipeline.check()
            self.pipelines[recipe.name] = pipeline
        return self.pipelines[recipe.name]


@dg.resource(
    config_schema={"workers": dg.Field(dg.Noneable(int), default_value=None)},
    description="Runs shard tasks on this machine's cores.",
)
def runner(context: dg.InitResourceContext) -> Iterator[Runner]:
    with closing(Engine(context.resource_config["workers"])) as engine:
        yield Runner(engine)


@dg.resource(
    description="The judge's vLLM server: the one at the recipe's `url`, or else one that is "
    "started at the first document without a verdict and stopped when the run ends."
)
def vllm(context: dg.InitResourceContext) -> Iterator[JudgeSession]:
    log = context.log or dg.get_dagster_logger()
    note = "This run has a server of its own. Give the judge a `url` to share one between runs."
    with JudgeSession(log.info, on_server_start=lambda: log.warning(note)) as session:
        yield session
