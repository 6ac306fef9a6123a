"""Materializes steps as Dagster runs in this process, so that the UI shows them."""

import os
import socket
from collections.abc import Callable
from contextlib import ExitStack, closing

import dagster as dg
import psutil

from corpus_assets.engine import Engine
from corpus_assets.errors import CorpusError
from corpus_assets.judge.session import JudgeSession
from corpus_assets.orchestration.assets import asset_key, build_definitions, partition_key
from corpus_assets.orchestration.home import dagster_home
from corpus_assets.orchestration.metadata import metadata_of
from corpus_assets.orchestration.resources import Runner
from corpus_assets.recipe.partitions import Partition
from corpus_assets.steps.base import Runtime, Step
from corpus_assets.steps.pipeline import Pipeline

HOST_TAG, PROCESS_TAG = "corpus/host", "corpus/process"
QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


class Runs(ExitStack):
    """One instance, engine and judge for all the runs of a build."""

    def __init__(
        self,
        pipeline: Pipeline,
        workers: int | None,
        say: Callable[[str], None],
        progress: Callable[[str, int, int], None],
    ) -> None:
        super().__init__()
        recipe, self.pipeline = pipeline.recipe, pipeline
        home = str(dagster_home(recipe.folder))
        self.instance = self.enter_context(dg.DagsterInstance.from_config(home))
        engine = self.enter_context(closing(Engine(workers)))
        self.judges = self.enter_context(JudgeSession(say))
        self.runtime = Runtime(engine, self.judges, progress)
        resources = {
            "runner": Runner(engine, progress, {recipe.name: pipeline}),
            "vllm": self.judges,
        }
        self.job = build_definitions([recipe], resources).resolve_implicit_global_asset_job_def()
        self._close_abandoned_runs()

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
            tags={HOST_TAG: socket.gethostname(), PROCESS_TAG: _process_name(os.getpid())},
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

    def _close_abandoned_runs(self) -> None:
        """A killed build leaves its run open, and perhaps holding the only `gpu` slot."""
        open_runs = dg.RunsFilter(
            statuses=[dg.DagsterRunStatus.NOT_STARTED, dg.DagsterRunStatus.STARTED],
            tags={HOST_TAG: socket.gethostname()},
        )
        for run in self.instance.get_runs(open_runs):
            if _process_name(int(run.tags[PROCESS_TAG].split()[0])) != run.tags[PROCESS_TAG]:
                self.instance.event_log_storage.free_concurrency_slots_for_run(run.run_id)
                self.instance.report_run_failed(run, "Its `corpus build` was killed.")


def _process_name(pid: int) -> str:
    """With its start time, since ids are used again."""
    try:
        process = psutil.Process(pid)
        return (
            "" if process.status() == psutil.STATUS_ZOMBIE else f"{pid} {process.create_time():.0f}"
        )
    except psutil.NoSuchProcess:
        return ""
