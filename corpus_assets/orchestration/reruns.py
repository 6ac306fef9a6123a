"""A recipe's sensors and schedule: they mark what is out of date, and launch the update job."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager

import dagster as dg

from corpus_assets.build.pipeline import Pipeline
from corpus_assets.core.errors import CorpusError, in_words
from corpus_assets.core.keys import cache_key
from corpus_assets.orchestration import events, mirror
from corpus_assets.orchestration.abandoned import close_abandoned_runs
from corpus_assets.orchestration.names import identifier, update_job_name
from corpus_assets.orchestration.patches import kept_engines, report_without_a_run
from corpus_assets.orchestration.resources import configured
from corpus_assets.orchestration.session import Load
from corpus_assets.recipe.model import Recipe
from corpus_assets.report.step import pipeline_of

STATUS_SECONDS = 10
# A tick reports for at most this long, since Dagster gives up on one after a minute.
REPORTING_SECONDS = 25
# The status sensor rests for this many times as long as its last look at the store took.
REST = 5
# An update that keeps failing on the same files waits this long, doubled each time up to a day.
RETRY_SECONDS, LONGEST_WAIT = 300, 86_400
INTERRUPTIONS = 2  # how often one is tried again at once, if it left no cause
STATE_TAG, SCHEDULED_TAG = "corpus/state", "corpus/scheduled"
SETTINGS = {"vllm", "s3"}


def schedules_of(recipe: Recipe, load: Load) -> list[dg.ScheduleDefinition]:
    def tick(context: dg.ScheduleEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        with _pipeline(load, context) as pipeline:
            if _is_running(context.instance, recipe):
                return dg.SkipReason("An update is running.")
            if _is_done(pipeline):
                return dg.SkipReason("Nothing is out of date.")
            return dg.RunRequest(tags={STATE_TAG: _state(pipeline), SCHEDULED_TAG: "true"})

    if not recipe.schedule:
        return []
    return [
        dg.ScheduleDefinition(
            name=f"{identifier(recipe.name)}_schedule",
            job_name=update_job_name(recipe),
            cron_schedule=recipe.schedule.cron,
            execution_timezone=recipe.schedule.timezone,
            execution_fn=tick,
            required_resource_keys=SETTINGS,
            default_status=dg.DefaultScheduleStatus.RUNNING,
        )
    ]


def sensors_of(recipe: Recipe, load: Load) -> list[dg.SensorDefinition]:
    @dg.sensor(
        name=f"{identifier(recipe.name)}_sources",
        job_name=update_job_name(recipe),
        description="Updates the corpus once its source files have changed and then stood still.",
        minimum_interval_seconds=recipe.watch or 30,
        required_resource_keys=SETTINGS,
        default_status=dg.DefaultSensorStatus["RUNNING" if recipe.watch else "STOPPED"],
    )
    def sources(context: dg.SensorEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        with _pipeline(load, context) as pipeline:
            now = cache_key([r.identity for each in pipeline.workspaces for r in each.readings])
            seen, built = json.loads(context.cursor or "[null, null]")
            # Only a finished build counts, so that an interrupted one is launched again.
            if now != built and _is_done(pipeline):
                built = now
            context.update_cursor(json.dumps([now, built]))
            if now == built:
                return dg.SkipReason("No change.")
            if now != seen:  # a file that is still being copied looks different at every tick
                return dg.SkipReason("The sources are changing.")
            return _request(context.instance, pipeline, {})

    @dg.sensor(
        name=f"{identifier(recipe.name)}_status",
        job_name=update_job_name(recipe),
        description="Marks what is out of date, and goes on with an interrupted scheduled update.",
        minimum_interval_seconds=STATUS_SECONDS,
        required_resource_keys=SETTINGS,
        default_status=dg.DefaultSensorStatus.RUNNING,
    )
    def status(context: dg.SensorEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        instance, start = context.instance, time.time()
        if start < float(context.cursor or 0):
            return dg.SkipReason("Resting, since looking at this corpus takes a while.")
        close_abandoned_runs(instance)
        try:
            with _pipeline(load, context) as pipeline, kept_engines(instance):
                pipeline.check()
                for step in pipeline.steps:
                    pipeline.current(step)
                done = _is_done(pipeline)
                if (rest := REST * (time.time() - start)) > STATUS_SECONDS * 2:
                    context.update_cursor(str(start + rest))
                for event in mirror.corrections(instance, pipeline):
                    report_without_a_run(instance, event)
                    if time.time() > start + REPORTING_SECONDS:
                        break
                last = _updates(instance, recipe, {}, limit=1)
                if (
                    not done
                    and last
                    and SCHEDULED_TAG in last[0].dagster_run.tags
                    and last[0].dagster_run.is_failure
                ):
                    return _request(instance, pipeline, {SCHEDULED_TAG: "true"})
                return dg.SkipReason(
                    "Everything is up to date." if done else "Some is out of date."
                )
        except (CorpusError, OSError) as error:
            first = pipeline_of(recipe).steps[0]
            for event in mirror.if_new(
                instance, first, events.refusal(instance, first, in_words(error))
            ):
                report_without_a_run(instance, event)
            return dg.SkipReason(in_words(error))

    return [sources, status]


@contextmanager
def _pipeline(
    load: Load, context: dg.SensorEvaluationContext | dg.ScheduleEvaluationContext
) -> Iterator[Pipeline]:
    with configured(load, context.resources) as recipe:
        yield pipeline_of(recipe)


def _is_done(pipeline: Pipeline) -> bool:
    return all(pipeline.state(s, each).done for s in pipeline.wanted for each in s.partitions)


def _state(pipeline: Pipeline) -> str:
    """Changes with whatever could make a failed update succeed: the recipe, or a file."""
    sources = [reading.identity for each in pipeline.workspaces for reading in each.readings]
    return cache_key(pipeline.recipe.texts, sources, [step.stamp() for step in pipeline.steps])


def _updates(
    instance: dg.DagsterInstance, recipe: Recipe, tags: dict[str, str], limit: int
) -> list[dg.RunRecord]:
    return list(
        instance.get_run_records(dg.RunsFilter(job_name=update_job_name(recipe), tags=tags), limit)
    )


def _is_running(instance: dg.DagsterInstance, recipe: Recipe) -> bool:
    close_abandoned_runs(instance)
    unfinished = dg.RunsFilter(job_name=update_job_name(recipe), statuses=mirror.UNFINISHED)
    return bool(instance.get_runs(unfinished, limit=1))


def _request(
    instance: dg.DagsterInstance, pipeline: Pipeline, tags: dict[str, str]
) -> dg.RunRequest | dg.SkipReason:
    """Launches an update, unless one has just failed on the same recipe and files."""
    if _is_running(instance, pipeline.recipe):
        return dg.SkipReason("An update is running.")
    tags = tags | {STATE_TAG: _state(pipeline)}
    if not (tried := _updates(instance, pipeline.recipe, {STATE_TAG: tags[STATE_TAG]}, limit=20)):
        return dg.RunRequest(tags=tags)
    states = [(s, each, pipeline.state(s, each)) for s in pipeline.wanted for each in s.partitions]
    # A failed check will fail again, unless it failed for want of answers.
    for state in (state for _, _, state in states if state.kind == "failed"):
        if not (state.manifest and state.manifest.counts.pending):
            return dg.SkipReason(f"Waiting for a change, since the last update failed: {state.why}")
    has_cause = tried[0].dagster_run.is_success or any(
        pipeline.error_of(step, each) or state.kind == "failed" for step, each, state in states
    )
    failures = len(tried) - (0 if has_cause else INTERRUPTIONS)
    wait = min(LONGEST_WAIT, RETRY_SECONDS * 2 ** (failures - 1)) if failures > 0 else 0
    if (left := (tried[0].end_time or 0) + wait - time.time()) > 0:
        return dg.SkipReason(f"The last update did not finish. The next is in {left / 60:.0f} min.")
    return dg.RunRequest(tags=tags)
