"""Makes Dagster's history show what is in the store, wherever it was built and whatever was
interrupted. It reports only what the history has wrong."""

from collections.abc import Iterator
from typing import Any

import dagster as dg

from corpus_assets.build.pipeline import Pipeline
from corpus_assets.build.step import Step
from corpus_assets.core.keys import cache_key
from corpus_assets.core.partitions import Partition
from corpus_assets.orchestration import events
from corpus_assets.orchestration.events import SHOWS, TOTALS, UP_TO_DATE, Event
from corpus_assets.orchestration.metadata import source_metadata
from corpus_assets.orchestration.names import (
    asset_key,
    partition_key,
    source_keys,
    update_job_name,
)
from corpus_assets.orchestration.patches import report_without_a_run
from corpus_assets.store.manifest import Manifest

MATERIALIZED = dg.DagsterEventType.ASSET_MATERIALIZATION
UNFINISHED = [dg.DagsterRunStatus[name] for name in ("QUEUED", "STARTING", "STARTED", "CANCELING")]


def corrections(
    instance: dg.DagsterInstance, pipeline: Pipeline, own_run: str | None = None
) -> Iterator[Event]:
    """Each event has to be stored before the next is asked for."""
    yield from _sources(instance, pipeline)
    keys, job = set(map(asset_key, pipeline.steps)), update_job_name(pipeline.recipe)
    running = {
        run.run_id
        for run in instance.get_runs(dg.RunsFilter(statuses=UNFINISHED))
        if run.run_id != own_run and (run.job_name == job or keys & (run.asset_selection or set()))
    }
    stored: dict[tuple[Step, Partition | None], int] = {}
    for step in pipeline.steps:
        if not running:  # a run reports its own results
            wrong = _wrongly_shown(instance, pipeline, step, stored)
            yield from events.reported(instance, pipeline, step, wrong)
            stored |= _stored_at(instance, step) if wrong else {}
            yield from _worst_last(instance, pipeline, step)
        yield from _mark(instance, pipeline, step, running)


def correct(instance: dg.DagsterInstance, pipeline: Pipeline, own_run: str | None = None) -> None:
    for event in corrections(instance, pipeline, own_run):
        report_without_a_run(instance, event)


def _sources(instance: dg.DagsterInstance, pipeline: Pipeline) -> Iterator[Event]:
    for workspace in pipeline.workspaces:
        for entry, key in source_keys(workspace.recipe).items():
            files = [file for file in workspace.found.files if file.entry == entry]
            tags = {SHOWS: cache_key([(file.label, file.size, file.changed) for file in files])}
            if _latest_tags(instance, key).get(SHOWS) != tags[SHOWS]:
                yield dg.AssetMaterialization(key, metadata=source_metadata(files), tags=tags)


def _latest_tags(instance: dg.DagsterInstance, key: dg.AssetKey) -> dict[str, str]:
    event = instance.get_latest_materialization_event(key)
    return dict((event and event.asset_materialization and event.asset_materialization.tags) or {})


def _stored_at(instance: dg.DagsterInstance, step: Step) -> dict[tuple[Step, Any], int]:
    """The number of each partition's latest materialization. Later events have higher ones."""
    if step.partitions == [None]:
        latest = events.latest_materialization(instance, step, None)
        return {(step, None): latest.storage_id if latest else 0}
    found = instance.get_latest_storage_id_by_partition(asset_key(step), MATERIALIZED)
    return {(step, each): found.get(str(partition_key(each)), 0) for each in step.partitions}


def _wrongly_shown(
    instance: dg.DagsterInstance,
    pipeline: Pipeline,
    step: Step,
    stored: dict[tuple[Step, Partition | None], int],
) -> list[tuple[Partition | None, Manifest]]:
    """The up-to-date results that have to be reported again. This adds the step to `stored`."""
    stored |= _stored_at(instance, step)
    if not (current := {p: m for p, m in pipeline.current(step).items() if events.is_stored(m)}):
        return []
    log, key, latest = (
        instance.event_log_storage,
        asset_key(step),
        _latest_tags(instance, asset_key(step)),
    )
    tags: Any = {None: latest}
    if step.partitions != [None]:
        tags = log.get_latest_tags_by_partition(key, MATERIALIZED, [SHOWS])
    infos = log.get_asset_check_partition_info([dg.AssetCheckKey(key, n) for n in step.checks])
    results = {
        (info.partition_key, info.check_key.name): info.latest_execution_status.name
        for info in infos
        if info.is_current
    }

    def is_shown(partition: Partition | None, manifest: Manifest) -> bool:
        name = partition_key(partition)
        checks = ((c.name, "SUCCEEDED" if c.passed else "FAILED") for c in manifest.checks)
        # Dagster calls an asset unsynced if one of its inputs was reported after it.
        inputs = (stored.get(need, 0) for need in step.needs(partition) if need[0] in step.upstream)
        return (
            tags.get(name, {}).get(SHOWS) == events.manifest_key(manifest)
            and all(results.get((name, check)) == status for check, status in checks)
            and stored[step, partition] > max(inputs, default=0)
        )

    wrong = [(each, manifest) for each, manifest in current.items() if not is_shown(each, manifest)]
    largest = max(current.items(), key=lambda item: item[1].counts.rows_in)
    return wrong or [largest] * (latest.get(TOTALS) != events.totals_key(pipeline, step))


def _worst_last(instance: dg.DagsterInstance, pipeline: Pipeline, step: Step) -> Iterator[Event]:
    """A check's page and colour come from its latest evaluation, so that has to be its worst."""
    failed = [
        (partition, check)
        for partition, manifest in pipeline.current(step).items()
        for check in manifest.checks
        if partition and not check.passed
    ]
    worst = {
        check.name: (each, check) for each, check in sorted(failed, key=lambda f: f[1].blocking)
    }
    for name, (partition, check) in worst.items():
        target = events.latest_materialization(instance, step, partition)
        wanted = events.evaluation(step, partition, check, target)
        latest = _latest_execution(instance, step, name)
        shown = latest and latest.status.name == "FAILED" and latest.evaluation
        if not shown or shown.severity != wanted.severity:
            yield wanted


def _latest_execution(instance: dg.DagsterInstance, step: Step, name: str) -> Any:
    key = dg.AssetCheckKey(asset_key(step), name)
    return instance.event_log_storage.get_latest_asset_check_execution_by_key([key]).get(key)


def _mark(
    instance: dg.DagsterInstance, pipeline: Pipeline, step: Step, running: set[str]
) -> Iterator[Event]:
    latest = _latest_execution(instance, step, UP_TO_DATE)
    if latest and latest.run_id in running and latest.status.name == "PLANNED":
        return
    wanted = events.up_to_date(instance, pipeline, step)
    # Dagster itself shows that an asset has never been built.
    if (
        latest
        or wanted.target_materialization_data
        or wanted.severity == dg.AssetCheckSeverity.ERROR
    ):
        yield from if_new(instance, step, wanted)


def if_new(
    instance: dg.DagsterInstance, step: Step, wanted: dg.AssetCheckEvaluation
) -> Iterator[Event]:
    def gist(each: dg.AssetCheckEvaluation) -> tuple:
        target = each.target_materialization_data
        return each.passed, each.severity, each.description, target and target.storage_id

    latest = _latest_execution(instance, step, UP_TO_DATE)
    if not latest or latest.status.name == "PLANNED" or gist(latest.evaluation) != gist(wanted):
        yield wanted
