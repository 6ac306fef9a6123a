"""Materializes one asset, for all the partitions of its run."""

from collections.abc import Iterator
from typing import Any

import dagster as dg

from corpus_assets.build.pipeline import Pipeline
from corpus_assets.build.step import Step
from corpus_assets.core.errors import CorpusError
from corpus_assets.core.partitions import Partition
from corpus_assets.orchestration.backfills import Backfill
from corpus_assets.orchestration.names import asset_key, partition_of
from corpus_assets.orchestration.patches import quiet_output
from corpus_assets.orchestration.session import Load, Session, as_failure
from corpus_assets.store.locks import locked


def materialize(context: dg.OpExecutionContext, load: Load, defined: Step) -> Iterator[Any]:
    with as_failure():
        session: Session = context.resources.runner.session(context, load, whole=False)
        pipeline, backfill = session.build.pipeline, Backfill(context.instance, context.run)
        step, mine = _as_now(context, pipeline, defined)
        if mine == [None] and backfill.leaves_out_inputs_of(pipeline, step):
            context.log.info(
                f"Stopped before `{step.name}`, which needs every partition. To go on, materialize "
                "the others."
            )
            backfill.finish_if_nothing_else_can_run(pipeline)
            yield from _without_results(context)
            return
        pipeline.claim_stores()
        # The first of a backfill's runs to get here builds the step for all of them, so that they
        # share its workers and its LLM server. The others find it done.
        with locked(step.workspace.store.root, f"steps/{'.'.join(step.key)}"):
            pipeline.forget()
            _note_unready(session, step, mine)
            wanted = list(dict.fromkeys([*mine, *backfill.partitions(step)]))
            yield from session.run(context, step, wanted, to_report=mine)
    # A failure is raised only once no later step of the run could go on with another partition.
    selected = context.job_def.asset_layer.selected_asset_keys
    goes_on = any(step in each.upstream and asset_key(each) in selected for each in pipeline.steps)
    if not goes_on or all(pipeline.state(step, each).kind != "fresh" for each in mine):
        session.fail_if(session.failures)
    yield from quiet_output(context.run)
    yield from _without_results(context)


def _as_now(
    context: dg.OpExecutionContext, pipeline: Pipeline, defined: Step
) -> tuple[Step, list[Partition | None]]:
    """The step and the run's partitions, in the recipe as it is on disk."""
    mine: list[Partition | None] = [None]
    if defined.partitions != [None]:
        mine = list(map(partition_of, context.partition_keys))
    step = next((each for each in pipeline.steps if each.key == defined.key), None)
    if step is None or not set(mine) <= set(step.partitions):
        raise CorpusError("The recipe's stages or partitions have changed. Reload the definitions.")
    return step, [each for each in step.partitions if each in mine]


def _note_unready(session: Session, step: Step, partitions: list[Partition | None]) -> None:
    for partition in partitions:
        try:
            session.build.pipeline.require_inputs(step, partition)
        except CorpusError as error:
            if partition not in session.failed:  # or its cause is known already
                session.failed.add(partition)
                session.failures.append(str(error))


def _without_results(context: dg.OpExecutionContext) -> Iterator[dg.Output]:
    """Each check has an output too. Left out, it would fill the log with a line that says so."""
    for name in sorted(context.selected_output_names - {"result"}):
        yield dg.Output(None, name)
