"""A recipe's update job: one run that builds all that is out of date, with an op for each step.

The steps are found when the run starts, so the job follows the recipe as it is on disk then.
"""

from collections.abc import Iterator
from typing import Any

import dagster as dg

from corpus_assets.build.driver import to_do
from corpus_assets.build.pipeline import Pipeline
from corpus_assets.build.step import Step
from corpus_assets.orchestration.names import identifier
from corpus_assets.orchestration.patches import slot_in
from corpus_assets.orchestration.session import Load, Session, as_failure

RESOURCES = {"runner", "vllm", "s3"}


def update_job(name: str, load: Load, resources: dict[str, Any] | None = None) -> dg.JobDefinition:
    needed, after = set(resources or RESOURCES), {"after": dg.In(dg.Nothing)}
    prefix = name.removesuffix("_update")

    def session_of(context: dg.OpExecutionContext) -> Session:
        with as_failure():
            return context.resources.runner.session(context, load, whole=True)

    @dg.op(name=f"{prefix}_plan", out=dg.DynamicOut(dg.Nothing), required_resource_keys=needed)
    def plan(context: dg.OpExecutionContext) -> Iterator[dg.DynamicOutput]:
        """Finds the steps that are out of date."""
        build = session_of(context).build
        for step in build.steps:
            yield dg.DynamicOutput(None, mapping_key=_mapping_key(build.pipeline, step))

    @dg.op(name=f"{prefix}_build", ins=after, out=dg.Out(dg.Nothing), required_resource_keys=needed)
    def build(context: dg.OpExecutionContext) -> Iterator[Any]:
        """Runs one step for the partitions that need it."""
        session = session_of(context)
        for step in session.build.steps:
            if _mapping_key(session.build.pipeline, step) == context.get_mapping_key():
                yield from _run(context, session, step)
        yield dg.Output(None)

    @dg.op(name=f"{prefix}_finish", ins=after, out={}, required_resource_keys=needed)
    def finish(context: dg.OpExecutionContext) -> Iterator[Any]:
        """Runs what is left, as after a re-execution from a failure, which repeats only the step
        that failed."""
        session = session_of(context)
        for step in to_do(session.build.pipeline, session.build.steps, session.build.chosen):
            if step not in session.tried:
                yield from _run(context, session, step)

    @dg.job(
        name=name,
        description="Builds what is out of date, through to the exports.",
        resource_defs=resources,
    )
    def update() -> None:
        finish(after=plan().map(lambda step: build(after=step)).collect())

    return update


def _mapping_key(pipeline: Pipeline, step: Step) -> str:
    title = identifier(pipeline.title(step)).replace("/", "__")
    return f"{pipeline.steps.index(step):03}_{title}"


def _run(context: dg.OpExecutionContext, session: Session, step: Step) -> Iterator[Any]:
    build, known = session.build, len(session.failures)
    ready = (
        p for p in filter(build.chosen, step.partitions) if not build.pipeline.held_up_by(step, p)
    )
    with session.explained():
        if session.stopped_by or all(build.pipeline.state(step, each).done for each in ready):
            return
    session.tried.add(step)
    with slot_in(step.pool, context):
        yield from session.run(context, step)
    session.fail_if(session.failures[known:])
