"""Runs a build of the command line as the recipe's update job, so that the UI shows it."""

import os
import signal
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from types import SimpleNamespace

import dagster as dg
import sqlalchemy

from corpus_assets.build.driver import Build
from corpus_assets.core.errors import CorpusError
from corpus_assets.orchestration import mirror
from corpus_assets.orchestration.abandoned import close_abandoned_runs, process_tags
from corpus_assets.orchestration.home import dagster_home
from corpus_assets.orchestration.names import update_job_name
from corpus_assets.orchestration.patches import as_from_location, kept_engines
from corpus_assets.orchestration.session import Session
from corpus_assets.orchestration.sqlite import quick_storage
from corpus_assets.orchestration.update import update_job

TERMINATE_SECONDS = 2
QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


def run_here(build: Build) -> None:
    """A partition's error is left in `build`, and a failed check in its manifest."""
    recipe, session = build.pipeline.recipe, Session(build)
    runner = SimpleNamespace(session=lambda *_, **__: session)
    job = update_job(update_job_name(recipe), lambda: recipe, {"runner": runner})
    try:
        home = str(dagster_home(recipe.folder))
        with (
            quick_storage(),
            dg.DagsterInstance.from_config(home) as instance,
            kept_engines(instance),
        ):
            close_abandoned_runs(instance)
            as_from_location(instance, "corpus_assets.definitions", job.name)
            with _interrupted_if_terminated(instance, run_id := str(uuid.uuid4())):
                result = job.execute_in_process(
                    run_config=QUIET,
                    instance=instance,
                    raise_on_error=False,
                    run_id=run_id,
                    tags=process_tags(run_id),
                )
            _require_explained(result, session)
            with suppress(CorpusError, OSError):  # the next build or the sensor corrects it
                mirror.correct(instance, build.pipeline)
    except sqlalchemy.exc.OperationalError as error:
        raise CorpusError(
            f"Cannot write Dagster's history: {error.orig}. It is kept in DAGSTER_HOME, or else in "
            "`.dagster` beside the recipe. Is that disk full?"
        ) from None


@contextmanager
def _interrupted_if_terminated(instance: dg.DagsterInstance, run_id: str) -> Iterator[None]:
    """The UI cannot reach this process, so its Terminate only changes the run's status."""
    ended = threading.Event()

    def watch() -> None:
        while not ended.wait(TERMINATE_SECONDS):
            with suppress(sqlalchemy.exc.OperationalError):
                run = instance.get_run_by_id(run_id)
                if run and run.status.name in ("CANCELING", "CANCELED"):
                    return os.kill(os.getpid(), signal.SIGINT)

    (watcher := threading.Thread(target=watch, daemon=True)).start()
    try:
        yield
    finally:
        ended.set()
        watcher.join()


def _require_explained(result: dg.ExecuteInProcessResult, session: Session) -> None:
    failures = [(e.step_key, e.step_failure_data) for e in result.get_step_failure_events()]
    unexplained = [(step, data.error) for step, data in failures if not data.user_failure_data]
    if any(error and "Interrupt" in str(error.cls_name) for _, error in unexplained):
        raise KeyboardInterrupt
    if session.stopped_by:
        raise CorpusError(session.stopped_by)
    for step, error in unexplained:
        raise CorpusError(f"An unexpected error in {step}:\n{error}")
    if not (result.success or failures):
        raise KeyboardInterrupt
