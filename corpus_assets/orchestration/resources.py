"""The resources that assets use. `corpus build` passes in its own, which outlive each run."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing

import dagster as dg

from corpus_assets.build.pipeline import Pipeline
from corpus_assets.build.runtime import Runtime
from corpus_assets.engine import engine_named
from corpus_assets.llm.session import JudgeSession
from corpus_assets.orchestration.abandoned import process_tags
from corpus_assets.recipe.model import Recipe
from corpus_assets.report.step import pipeline_of

# The value of the `runner` resource. It returns the same pipeline and runtime throughout a run,
# so that the run's steps see the same source files and share their workers.
Opener = Callable[[Recipe], tuple[Pipeline, Runtime]]


@dg.resource(
    config_schema={"workers": dg.Field(dg.Noneable(int), default_value=None)},
    required_resource_keys={"vllm"},
    description="Runs shard tasks on this machine's cores, or on Ray.",
)
def runner(context: dg.InitResourceContext) -> Iterator[Opener]:
    if context.instance and context.run:
        context.instance.add_run_tags(context.run.run_id, process_tags(context.run.run_id))
    opened: dict[str, tuple[Pipeline, Runtime]] = {}

    def opener(recipe: Recipe) -> tuple[Pipeline, Runtime]:
        if recipe.name not in opened:
            pipeline = pipeline_of(recipe)
            pipeline.check()
            engine = engine_named(recipe.engine, context.resource_config["workers"])
            judges = context.resources.vllm
            runtime = Runtime(stack.enter_context(closing(engine)), judges, say=judges.say)
            opened[recipe.name] = pipeline, runtime
        return opened[recipe.name]

    with ExitStack() as stack:
        yield opener


@dg.resource(
    description="The judge's vLLM server: the one at the recipe's `url`, or else one that is "
    "started at the first document without a verdict and stopped when the run ends."
)
def vllm(context: dg.InitResourceContext) -> Iterator[JudgeSession]:
    log = context.log or dg.get_dagster_logger()
    note = "This run has a server of its own. Give the judge a `url` to share one between runs."
    with JudgeSession(log.info, on_server_start=lambda: log.warning(note)) as session:
        yield session
