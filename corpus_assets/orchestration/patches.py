"""What this package changes in Dagster's own behaviour. It is why Dagster's version is pinned."""

import multiprocessing
import os
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache, partial
from typing import Any

import dagster as dg
import sqlalchemy
from dagster._core.execution import context_creation_job
from dagster._core.execution.plan.instance_concurrency_context import InstanceConcurrencyContext
from dagster._core.remote_origin import RegisteredCodeLocationOrigin, RemoteRepositoryOrigin
from dagster._core.storage.event_log.schema import AssetCheckExecutionsTable
from dagster._core.storage.tags import EXTERNALLY_MANAGED_ASSETS_TAG

from corpus_assets.orchestration.sqlite import new_engine

SLOT_SECONDS = 1.0


def sleep_while_waiting_for_a_slot() -> None:
    """Dagster's in-process executor works out a pause of no time, and so spins."""

    def pause(self: InstanceConcurrencyContext) -> float:
        return SLOT_SECONDS if self.has_pending_claims() else 0.0

    InstanceConcurrencyContext.interval_to_next_pending_claim_check = pause  # type: ignore[method-assign]


def print_only_warnings() -> None:
    """A run's whole log is in the UI. Dagster would print it too, and its one setting for that,
    `python_log_level`, would also take the progress lines out of the UI."""

    def loggers(instance: dg.DagsterInstance | None) -> list[tuple[dg.LoggerDefinition, dict]]:
        level = (instance and instance.python_log_level) or "WARNING"
        return [(dg.colored_console_logger, {"name": "dagster", "log_level": level})]

    context_creation_job.default_system_loggers = loggers


def fork_runs_with_imports_done() -> None:
    """Dagster's code server starts a new Python for each run, whose imports cost more than a small
    run's work. This has it fork one that has made them, where forking is safe."""
    if sys.platform == "linux" and (server := sys.modules.get("dagster._grpc.server")):
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload(["corpus_assets.orchestration.preloaded"])
        server.DagsterApiServer._mp_ctx = property(lambda _: context, lambda *_: None)


@contextmanager
def slot_in(pool: str | None, context: dg.OpExecutionContext) -> Iterator[None]:
    """Takes a pool's slot for an op that needs one only for some of its mapping keys."""
    step = f"{context.op.name}[{context.get_mapping_key()}]"
    with InstanceConcurrencyContext(context.instance, context.run) as slots:
        if pool and not slots.claim(pool, step):
            context.log.info(f"Waiting for a slot in the pool `{pool}`.")
            while not slots.claim(pool, step):
                time.sleep(SLOT_SECONDS)
        try:
            yield
        finally:
            slots.free_step(step)


def quiet_output(run: dg.DagsterRun) -> Iterator[dg.Output]:
    """An asset's output, which lets later steps run. Without this, Dagster would record a
    materialization of every partition in the run, those that failed too."""
    tags: Any = run.tags  # this process's copy
    tags[EXTERNALLY_MANAGED_ASSETS_TAG] = "true"
    try:
        yield dg.Output(None)
    finally:
        del tags[EXTERNALLY_MANAGED_ASSETS_TAG]


def report_without_a_run(
    instance: dg.DagsterInstance, event: dg.AssetMaterialization | dg.AssetCheckEvaluation
) -> None:
    """Dagster has room for one such evaluation of each check and partition, and fails at the
    second. So the new one replaces it."""
    if isinstance(event, dg.AssetCheckEvaluation) and event.partition:
        log: Any = instance.event_log_storage
        earlier = AssetCheckExecutionsTable.delete().filter_by(
            asset_key=event.asset_key.to_string(),
            check_name=event.check_name,
            partition=event.partition,
            run_id="",
        )
        with log.index_connection() as connection:
            connection.execute(earlier)
    with suppress(sqlalchemy.exc.IntegrityError):  # another process has just reported it
        instance.report_runless_asset_event(event)


def as_from_location(instance: dg.DagsterInstance, module: str, job: str) -> None:
    """Has `execute_in_process` say which code location its run is from, without which the UI
    cannot re-execute it."""
    location = RemoteRepositoryOrigin(RegisteredCodeLocationOrigin(module), "__repository__")
    instance.create_run_for_job = partial(  # type: ignore[method-assign]
        instance.create_run_for_job, remote_job_origin=location.get_job_origin(job)
    )


@contextmanager
def kept_engines(instance: dg.DagsterInstance) -> Iterator[None]:
    """Reuses the engines of Dagster's SQLite event log, which on its own makes a new one and
    compiles its SQL again for every event. Any other kind of storage is left alone."""
    log: Any = instance.event_log_storage
    if type(log).__name__ != "SqliteEventLogStorage" or "run_connection" in vars(log):
        yield
        return
    own_connection = log.run_connection

    @cache
    def engine(shard: str) -> sqlalchemy.Engine:
        with own_connection(shard):  # creates the tables
            address = log.conn_string_for_shard(shard)
        stack.callback((made := new_engine(address)).dispose)
        return made

    @contextmanager
    def run_connection(run_id: str) -> Iterator[sqlalchemy.Connection]:
        with engine(run_id).begin() as connection:
            yield connection
        # The UI follows a run by watching this file, and the event is so far only in its log.
        os.utime(log.path_for_shard(run_id))

    with ExitStack() as stack:
        changes = {
            "index_connection": engine("index").begin,
            "run_connection": run_connection,
            "has_table": cache(log.has_table),
        }
        for name, change in changes.items():
            setattr(log, name, change)
            stack.callback(delattr, log, name)
        yield
