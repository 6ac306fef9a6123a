"""What the steps of one Dagster run share, and how each of them is run and reported."""

import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, replace

import dagster as dg

from corpus_assets.build.driver import Build, building, to_do
from corpus_assets.build.partitions import Progress
from corpus_assets.build.pipeline import named
from corpus_assets.build.runtime import started
from corpus_assets.build.step import Step
from corpus_assets.core.errors import CorpusError, in_words
from corpus_assets.core.partitions import Partition
from corpus_assets.orchestration import events, mirror
from corpus_assets.orchestration.patches import kept_engines
from corpus_assets.recipe.model import Recipe
from corpus_assets.report.step import pipeline_of
from corpus_assets.store.manifest import Manifest

Load = Callable[[], Recipe]
LOG_SECONDS = 10.0
MOST_FAILURES = 10


@dataclass
class Session:
    build: Build
    # What has failed in this run, each in a sentence.
    failures: list[str] = field(default_factory=list)
    failed: set[Partition | None] = field(default_factory=set)
    tried: set[Step] = field(default_factory=set)
    # An error that is no partition's, after which the run does no more.
    stopped_by: str | None = None

    def run(
        self,
        context: dg.OpExecutionContext,
        step: Step,
        to_build: list[Partition | None] | None = None,
        to_report: list[Partition | None] | None = None,
    ) -> Iterator[events.Event]:
        """Builds the step, and reports what it built. With `to_report` it reports just those
        partitions, whether or not they needed any work."""
        pipeline, run = self.build.pipeline, context.instance.get_run_by_id(context.run.run_id)
        # Python drops an interrupt that arrives during a finalizer, so Terminate can be missed.
        if run and run.status == dg.DagsterRunStatus.CANCELING:
            raise dg.DagsterExecutionInterruptedError

        def results() -> Iterator[tuple[Partition | None, Manifest]]:
            seen = set()
            for outcome in self.build.run(step, to_build):
                if to_report is None or outcome.partition in to_report:
                    seen.add(outcome.partition)
                    if outcome.manifest:
                        yield outcome.partition, outcome.manifest
                    self._note(context, step, outcome.partition, outcome.manifest, outcome.error)
            current = pipeline.current(step)
            yield from ((p, current[p]) for p in to_report or [] if p in current and p not in seen)

        with self.explained(), self._logging_progress(context):
            yield from events.reported(context.instance, pipeline, step, results())
            yield events.up_to_date(context.instance, pipeline, step)

    def _note(
        self,
        context: dg.OpExecutionContext,
        step: Step,
        partition: Partition | None,
        manifest: Manifest | None,
        error: str | None,
    ) -> None:
        blocking = [check for check in (manifest.checks if manifest else []) if check.blocks]
        for cause in [error] if error else [f"check `{c.name}`: {c.message}" for c in blocking]:
            self.failures.append(f"{named(step, partition)}: {cause}")
            self.failed.add(partition)
            context.log.error(self.failures[-1])

    def fail_if(self, failures: list[str]) -> None:
        if failures:
            more = [f"And {len(failures) - MOST_FAILURES} more."] * (len(failures) > MOST_FAILURES)
            raise dg.Failure("\n".join(failures[:MOST_FAILURES] + more), allow_retries=False)

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            with as_failure():
                yield
        except dg.Failure as failure:
            self.stopped_by = failure.description
            raise

    @contextmanager
    def _logging_progress(self, context: dg.OpExecutionContext) -> Iterator[None]:
        runtime, ended, watched = self.build.runtime, threading.Event(), list[Progress]()

        def watch(progress: Progress) -> None:
            watched.append(progress)
            runtime.watch(progress)

        def log() -> None:
            while not ended.wait(LOG_SECONDS):
                for progress in watched:
                    context.log.info(progress.in_words())

        self.build.runtime = replace(runtime, watch=watch)
        threading.Thread(target=log, daemon=True).start()
        try:
            yield
        finally:
            ended.set()
            self.build.runtime = runtime
        for progress in watched:
            context.log.info(progress.in_words())


@contextmanager
def as_failure() -> Iterator[None]:
    try:
        yield
    except (CorpusError, OSError) as error:
        raise dg.Failure(in_words(error), allow_retries=False) from error


@contextmanager
def opened(
    context: dg.OpExecutionContext, recipe: Recipe, workers: int | None, whole: bool
) -> Iterator[Session]:
    instance, run_id, say = context.instance, context.run.run_id, context.log.info
    pipeline, steps = pipeline_of(recipe), []
    with ExitStack() as stack:
        stack.enter_context(kept_engines(instance))
        if whole:
            stack.enter_context(building(pipeline, say))
            if steps := to_do(pipeline, pipeline.wanted, lambda _: True):
                pipeline.prepare()
        else:
            pipeline.check()
        runtime = stack.enter_context(started(recipe.engine, workers, say, lambda _: None))
        yield Session(Build(pipeline, runtime, steps))
        with suppress(CorpusError, OSError):  # the run has failed of it already
            mirror.correct(instance, pipeline, run_id)
