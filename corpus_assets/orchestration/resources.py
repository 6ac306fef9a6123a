"""The resources that assets use. `corpus build` passes in its own, which outlive each run."""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, field

import dagster as dg

from corpus_assets.engine import Engine, engine_named
from corpus_assets.judge.session import JudgeSession
from corpus_assets.orchestration.abandoned import process_tags
from corpus_assets.recipe.model import Recipe
from corpus_assets.steps.pipeline import Pipeline


@dataclass
class Runner:
    workers: int | None
    progress: Callable[[str, int, int], None] = lambda *_: None
    pipelines: dict[str, Pipeline] = field(default_factory=dict)
    engines: dict[str, Engine] = field(default_factory=dict)

    def engine(self, recipe: Recipe) -> Engine:
        if recipe.engine not in self.engines:
            self.engines[recipe.engine] = engine_named(recipe.engine, self.workers)
        return self.engines[recipe.engine]

    def close(self) -> None:
        for engine in self.engines.values():
            engine.close()

    def pipeline(self, recipe: Recipe) -> Pipeline:
        """One for the whole run, so that its steps all see the same source files."""
        if recipe.name not in self.pipelines:
            pipeline = Pipeline(recipe)
            pipeline.check()
            self.pipelines[recipe.name] = pipeline
        return self.pipelines[recipe.name]


@dg.resource(
    config_schema={"workers": dg.Field(dg.Noneable(int), default_value=None)},
    description="Runs shard tasks on this machine's cores, or on Ray.",
)
def runner(context: dg.InitResourceContext) -> Iterator[Runner]:
    if context.instance and context.run:
        context.instance.add_run_tags(context.run.run_id, process_tags(context.run.run_id))
    with closing(Runner(context.resource_config["workers"])) as made:
        yield made


@dg.resource(
    description="The judge's vLLM server: the one at the recipe's `url`, or else one that is "
    "started at the first document without a verdict and stopped when the run ends."
)
def vllm(context: dg.InitResourceContext) -> Iterator[JudgeSession]:
    log = context.log or dg.get_dagster_logger()
    note = "This run has a server of its own. Give the judge a `url` to share one between runs."
    with JudgeSession(log.info, on_server_start=lambda: log.warning(note)) as session:
        yield session
