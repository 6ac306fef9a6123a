"""Closes runs whose process was killed. Such a run may hold the only `gpu` slot, and on a single
machine Dagster's own monitoring does not notice that it has died."""

import os
import socket

import dagster as dg
import psutil

HOST_TAG, PROCESS_TAG, RUN_TAG = "corpus/host", "corpus/process", "corpus/run"


def process_tags(run_id: str) -> dict[str, str]:
    return {
        HOST_TAG: socket.gethostname(),
        PROCESS_TAG: _process_name(os.getpid()),
        RUN_TAG: run_id,
    }


def close_abandoned_runs(instance: dg.DagsterInstance) -> int:
    statuses = [dg.DagsterRunStatus[name] for name in ("NOT_STARTED", "STARTED", "CANCELING")]
    runs = instance.get_runs(
        dg.RunsFilter(statuses=statuses, tags={HOST_TAG: socket.gethostname()})
    )
    # A re-executed run inherits the tags of the original, so the tags must name this very run.
    dead = [
        run
        for run in runs
        if run.tags.get(RUN_TAG) == run.run_id and _has_ended(run.tags[PROCESS_TAG])
    ]
    for run in dead:
        # The run may have finished normally since it was listed.
        if (now := instance.get_run_by_id(run.run_id)) and not now.is_finished:
            instance.event_log_storage.free_concurrency_slots_for_run(run.run_id)
            instance.report_run_failed(run, "Its process was killed.")
    return len(dead)


@dg.sensor(default_status=dg.DefaultSensorStatus.RUNNING)
def abandoned_runs(context: dg.SensorEvaluationContext) -> dg.SkipReason:
    """Fails the runs of this machine whose process is gone, and frees their `gpu` slot."""
    return dg.SkipReason(f"Closed {close_abandoned_runs(context.instance)} runs.")


def _has_ended(name: str) -> bool:
    return _process_name(int(name.split()[0])) != name


def _process_name(pid: int) -> str:
    """The process's id and start time, since ids are reused. Empty if the process has ended."""
    try:
        process = psutil.Process(pid)
        ended = process.status() == psutil.STATUS_ZOMBIE
        return "" if ended else f"{pid} {process.create_time() - psutil.boot_time():.1f}"
    except psutil.NoSuchProcess:
        return ""
