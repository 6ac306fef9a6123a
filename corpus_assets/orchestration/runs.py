"""Materializes steps as Dagster runs in this process, so that the UI shows them."""

import uuid
from contextlib import ExitStack, closing

import dagster as dg

from corpus_assets.errors import CorpusError
from corpus_assets.judge.session import JudgeSession
from corpus_assets.orchestration.abandoned import close_abandoned_runs, process_tags
from corpus_assets.orchestration.assets import asset_key, build_definitions, partition_key
from corpus_assets.orchestration.connections import kept_engines
from corpus_assets.orchestration.home import dagster_home
from corpus_assets.orchestration.metadata import metadata_of
from corpus_assets.orchestration.resources import Runner
from corpus_assets.recipe.partitions import Partition
from corpus_assets.steps.base import Runtime, Step
from corpus_assets.steps.driver import Progress
from corpus_assets.steps.pipeline import Pipeline

QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


class Runs(ExitStack):
    """One instance, engine and judge for all the runs of a build."""

    def __init__(
        self,
        pipeline: Pipeline,
        progress: Progress,
        workers: int | None = None,
        instance: dg.DagsterInstance | None = None,
    ) -> None:
        super().__init__()
        recipe, self.pipeline = pipeline.recipe, pipeline
        if instance is None:
            home = str(dagster_home(recipe.folder))
            instance = self.enter_context(dg.DagsterInstance.from_config(home))
            self.enter_context(kept_engines(instance))
        self.instance = instance
        runner = self.enter_context(
            closing(Runner(workers, progress.shards, {recipe.name: pipeline}))
        )
        progress.judges = judges = self.enter_context(JudgeSession(progress.say))
        self.runtime = Runtime(runner.engine(recipe), judges, progress.shards)
        definitions = build_definitions([recipe], {"runner": runner, "vllm": judges})
        self.job = definitions.resolve_implicit_global_asset_job_def()
        close_abandoned_runs(self.instance)

    def materialize(self, steps: list[Step], partition: Partition | None) -> None:
        """Raises unless the run ends well, or at a blocking check."""
        if partition and not steps[0].site.feeding[partition]:
            self._record_empty(steps, partition)
            return
        result = self.job.execute_in_process(
            run_config=QUIET,
            instance=self.instance,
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

    def _record_empty(self, steps: list[Step], partition: Partition) -> None:
        """A run costs about a second, and a template has dozens of partitions without files."""
        for step in steps:
            manifest = self.pipeline.materialize(step, partition, self.runtime)
            event = dg.AssetMaterialization(
                asset_key(step),
                metadata=metadata_of(manifest, partitioned=True),
                partition=partition_key(partition),
                tags={"dagster/data_version": manifest.version},
            )
            self.instance.report_runless_asset_event(event)
