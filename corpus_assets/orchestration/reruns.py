"""A recipe's update job, and the schedule and the sensor that launch it.

Dagster cannot put partitioned and corpus-wide assets in one run, so the job does what `corpus
build` does: it asks the manifests what is out of date, and materializes that as further runs.
"""

import json
from functools import partial
from typing import Any

import dagster as dg

from corpus_assets.build.driver import Progress, build_steps
from corpus_assets.build.pipeline import Pipeline, named
from corpus_assets.core.errors import CorpusError
from corpus_assets.core.keys import cache_key
from corpus_assets.recipe.load import load_recipe
from corpus_assets.recipe.model import Recipe
from corpus_assets.report.step import pipeline_of

UNFINISHED = [dg.DagsterRunStatus[name] for name in ("QUEUED", "STARTING", "STARTED")]


def rerun_definitions(recipe: Recipe, name: str) -> dict[str, list[Any]]:
    @dg.op(name=f"{name}_build", required_resource_keys={"runner"})
    def build(context: dg.OpExecutionContext) -> None:
        from corpus_assets.orchestration.runs import dagster_runs

        try:
            pipeline, runtime = context.resources.runner(recipe)
            runs, progress = (
                partial(dagster_runs, instance=context.instance),
                Progress(context.log.info),
            )
            build_steps(pipeline, pipeline.wanted, progress, runs, runtime=runtime)
        except (CorpusError, OSError) as error:
            raise dg.Failure(str(error), allow_retries=False) from error
        if failed := [words for kind, words in _undone(pipeline) if kind == "failed"]:
            raise dg.Failure("\n".join(failed[:10]), allow_retries=False)

    @dg.job(
        name=f"{name}_update", description="Builds what is out of date, through to the exports."
    )
    def update() -> None:
        build()

    def request(instance: dg.DagsterInstance, pipeline: Pipeline) -> dg.RunRequest | dg.SkipReason:
        if instance.get_runs(dg.RunsFilter(job_name=update.name, statuses=UNFINISHED), limit=1):
            return dg.SkipReason("An update is running.")
        return dg.RunRequest() if _undone(pipeline) else dg.SkipReason("Nothing is out of date.")

    @dg.sensor(
        name=f"{name}_sources",
        job_name=update.name,
        description="Updates the corpus once its source files have changed and then stood still.",
        minimum_interval_seconds=recipe.watch or 30,
        default_status=dg.DefaultSensorStatus["RUNNING" if recipe.watch else "STOPPED"],
    )
    def sources(context: dg.SensorEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        pipeline = pipeline_of(recipe)
        now = cache_key(
            [each.file_identity for workspace in pipeline.workspaces for each in workspace.readings]
        )
        seen, handled = json.loads(context.cursor or "[null, null]")
        context.update_cursor(json.dumps([now, handled]))
        # A file that is still being copied looks different at every tick.
        if now != seen or now == handled:
            return dg.SkipReason("No change." if now == handled else "The sources are changing.")
        answer = request(context.instance, pipeline)
        if isinstance(answer, dg.RunRequest) or not _undone(pipeline):
            context.update_cursor(json.dumps([now, now]))
        return answer

    schedules = []
    if recipe.schedule:
        schedules.append(
            dg.ScheduleDefinition(
                name=f"{name}_schedule",
                job=update,
                cron_schedule=recipe.schedule.cron,
                execution_timezone=recipe.schedule.timezone,
                # The code location may have been loaded before the recipe was last edited.
                execution_fn=lambda context: request(
                    context.instance, pipeline_of(load_recipe(recipe.path))
                ),
                default_status=dg.DefaultScheduleStatus.RUNNING,
            )
        )
    return {"jobs": [update], "sensors": [sources], "schedules": schedules}


def _undone(pipeline: Pipeline) -> list[tuple[str, str]]:
    states = ((s, each, pipeline.state(s, each)) for s in pipeline.wanted for each in s.partitions)
    return [
        (state.kind, f"{named(s, each)}: {state.why}")
        for s, each, state in states
        if not state.done
    ]
