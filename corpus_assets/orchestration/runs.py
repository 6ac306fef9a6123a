"""Runs a build of the command line as the recipe's update job, so that the UI shows it."""

import uuid
from contextlib import suppress
from types import SimpleNamespace

import dagster as dg
import sqlalchemy

from corpus_assets.build.driver import Build
from corpus_assets.core.errors import CorpusError
from corpus_assets.orchestration import mirror
from corpus_assets.orchestration.abandoned import close_abandoned_runs, process_tags
from corpus_assets.orchestration.home import dagster_home
from corpus_assets.orchestration.names import update_job_name
from corpus_assets.orchestration.patches import kept_engines
from corpus_assets.orchestration.session import Session
from corpus_assets.orchestration.update import update_job

QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


def run_here(build: Build) -> None:
    """A partition's error is left in `build`, and a failed check in its manifest."""
    recipe, session = build.pipeline.recipe, Session(build)
    runner = SimpleNamespace(session=lambda *_, **__: session)
    job = update_job(update_job_name(recipe), lambda: recipe, {"runner": runner})
    try:
        home = str(dagster_home(recipe.folder))
        with dg.DagsterInstance.from_config(home) as instance, kept_engines(instance):
            close_abandoned_runs(instance)
            result = job.execute_in_process(
                run_config=QUIET,
                instance=instance,
                raise_on_error=False,
                run_id=(run_id := str(uuid.uuid4())),
                tags=process_tags(run_id) | {"corpus/from": "command line"},
            )
            _require_explained(result, session)
            with suppress(CorpusError, OSError):  # the next build or the sensor corrects it
                mirror.correct(instance, build.pipeline)
    except sqlalchemy.exc.OperationalError as error:
        raise CorpusError(
            f"Cannot write Dagster's history: {error.orig}. It is kept in DAGSTER_HOME, or else in "
            "`.dagster` beside the recipe. Is that disk full?"
        ) from None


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
