"""Closes runs whose process was killed. One may hold the only `gpu` slot, and Dagster's own
monitoring cannot tell on a single machine."""

import os
import socket

import dagster as dg
import psutil

HOST_TAG, PROCESS_TAG = "corpus/host", "corpus/process"


def process_tags() -> dict[str, str]:
    return {HOST_TAG: socket.gethostname(), PROCESS_TAG: _process_name(os.getpid())}


def close_abandoned_runs(instance: dg.DagsterInstance) -> int:
    statuses = [dg.DagsterRunStatus.NOT_STARTED, dg.DagsterRunStatus.STARTED]
    runs = instance.get_runs(
        dg.RunsFilter(statuses=statuses, tags={HOST_TAG: socket.gethostname()})
    )
    names = {run.run_id: run.tags[PROCESS_TAG] for run in runs}
    dead = [
        run for run in runs if _process_name(int(names[run.run_id].split()[0])) != names[run.run_id]
    ]
    for run in dead:
        # It may have ended well since it was listed.
        if (now := instance.get_run_by_id(run.run_id)) and not now.is_finished:
            instance.event_log_storage.free_concurrency_slots_for_run(run.run_id)
            instance.report_run_failed(run, "Its process was killed.")
    return len(dead)


@dg.sensor(default_status=dg.DefaultSensorStatus.RUNNING)
def abandoned_runs(context: dg.SensorEvaluationContext) -> dg.SkipReason:
    """Fails the runs of this machine whose process is gone, and frees their `gpu` slot."""
    return dg.SkipReason(f"Closed {close_abandoned_runs(context.instance)} runs.")


def _process_name(pid: int) -> str:
    """With its start time, since ids are used again."""
    try:
        process = psutil.Process(pid)
        ended = process.status() == psutil.STATUS_ZOMBIE
        return "" if ended else f"{pid} {process.create_time() - psutil.boot_time():.1f}"
    except psutil.NoSuchProcess:
        return ""
