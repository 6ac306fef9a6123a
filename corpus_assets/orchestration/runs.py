"""Materializes steps as Dagster runs in this process, so that the UI shows them."""

import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import dagster as dg
import sqlalchemy

from corpus_assets.build.driver import Run
from corpus_assets.build.pipeline import Pipeline
from corpus_assets.build.runtime import Runtime
from corpus_assets.build.step import Step
from corpus_assets.core.errors import CorpusError
from corpus_assets.core.partitions import Partition
from corpus_assets.orchestration.abandoned import close_abandoned_runs, process_tags
from corpus_assets.orchestration.assets import asset_key, build_definitions, partition_key
from corpus_assets.orchestration.connections import kept_engines
from corpus_assets.orchestration.home import dagster_home
from corpus_assets.orchestration.metadata import metadata_of
from corpus_assets.store.manifest import Manifest

QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


@contextmanager
def dagster_runs(
    pipeline: Pipeline, runtime: Runtime, instance: dg.DagsterInstance | None = None
) -> Iterator[Run]:
    """Implements `build.driver.Runs`, with one instance and one job for all the runs of a build."""
    with ExitStack() as stack:
        stack.enter_context(_history_errors())
        if instance is None:
            home = str(dagster_home(pipeline.recipe.folder))
            instance = stack.enter_context(dg.DagsterInstance.from_config(home))
            stack.enter_context(kept_engines(instance))
        runner = dg.ResourceDefinition.hardcoded_resource(lambda _: (pipeline, runtime))
        definitions = build_definitions([pipeline.recipe], {"runner": runner})
        job = definitions.resolve_implicit_global_asset_job_def()
        close_abandoned_runs(instance)

        def run(steps: list[Step], partition: Partition | None) -> None:
            if partition and not steps[0].workspace.feeding[partition]:
                # A partition without files is built without a Dagster run: each run costs about a
                # second, and a template has dozens of such partitions.
                for step in steps:
                    manifest = pipeline.materialize(step, partition, runtime)
                    _report(instance, step, partition, manifest)
            else:
                _execute(job, instance, steps, partition)

        yield run


@contextmanager
def _history_errors() -> Iterator[None]:
    try:
        yield
    except sqlalchemy.exc.OperationalError as error:
        raise CorpusError(
            f"Cannot write Dagster's history: {error.orig}. It is kept in DAGSTER_HOME, or else in "
            "`.dagster` beside the recipe. Is that disk full?"
        ) from None


def _execute(
    job: dg.JobDefinition,
    instance: dg.DagsterInstance,
    steps: list[Step],
    partition: Partition | None,
) -> None:
    """Raises an error unless the run succeeds or is stopped by a blocking check."""
    result = job.execute_in_process(
        run_config=QUIET,
        instance=instance,
        asset_selection=[asset_key(step) for step in steps],
        partition_key=partition_key(partition),
        raise_on_error=False,
        run_id=(run_id := str(uuid.uuid4())),
        tags=process_tags(run_id),
    )
    if result.success:
        return
    for event in result.get_step_failure_events():
        failure = event.step_failure_data
        if failure.user_failure_data:
            raise CorpusError(failure.user_failure_data.description)
        if failure.error and failure.error.cls_name == "DagsterAssetCheckFailedError":
            return
        if failure.error and failure.error.cls_name != "DagsterExecutionInterruptedError":
            raise CorpusError(f"An unexpected error in {event.step_key}:\n{failure.error}")
    raise KeyboardInterrupt


def _report(
    instance: dg.DagsterInstance, step: Step, partition: Partition, manifest: Manifest
) -> None:
    event = dg.AssetMaterialization(
        asset_key(step),
        metadata=metadata_of(manifest, partitioned=True),
        partition=partition_key(partition),
        tags={"dagster/data_version": manifest.version},
    )
    instance.report_runless_asset_event(event)
