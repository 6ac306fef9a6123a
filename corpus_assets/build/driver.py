"""Works out which steps are out of date, and runs them in order, each for all of its partitions."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import partial

from corpus_assets.build.partitions import Outcome, Progress, run_step
from corpus_assets.build.pipeline import Pipeline, named
from corpus_assets.build.runtime import Runtime, started
from corpus_assets.build.step import Step
from corpus_assets.core.errors import CorpusError
from corpus_assets.core.partitions import Partition
from corpus_assets.core.places import shown
from corpus_assets.llm.cache import VerdictCache
from corpus_assets.store.files import Store
from corpus_assets.store.locks import locked
from corpus_assets.store.paths import remove
from corpus_assets.store.verifying import TO_MEND, ToMend

Chosen = Callable[[Partition | None], bool]
MOST_ERRORS = 5


@dataclass
class Build:
    """The steps to run, and what has gone wrong so far."""

    pipeline: Pipeline
    runtime: Runtime
    steps: list[Step]
    chosen: Chosen = lambda _: True
    errors: dict[str, list[tuple[Step, Partition | None]]] = field(default_factory=dict)

    def run(
        self, step: Step, partitions: list[Partition | None] | None = None
    ) -> Iterator[Outcome]:
        wanted = list(filter(self.chosen, step.partitions)) if partitions is None else partitions
        for outcome in run_step(self.pipeline, step, wanted, self.runtime):
            if outcome.error:
                self.errors.setdefault(outcome.error, []).append((step, outcome.partition))
            yield outcome

    def errors_in_words(self) -> str:
        lines = []
        for error, [(step, partition), *others] in list(self.errors.items())[:MOST_ERRORS]:
            more = f" and {len(others)} more partitions" if others else ""
            where = f" (In {named(step, partition)}{more}.)" if len(step.partitions) > 1 else ""
            lines.append(error + where)
        if len(self.errors) > MOST_ERRORS:
            lines.append(f"`corpus status` lists {len(self.errors) - MOST_ERRORS} more errors.")
        return "\n".join(lines)


def in_turn(build: Build) -> None:
    """Runs the build, and keeps no history of it."""
    for step in build.steps:
        list(build.run(step))


def build_steps(
    pipeline: Pipeline,
    steps: list[Step],
    run: Callable[[Build], None] = in_turn,
    chosen: Chosen = lambda _: True,
    workers: int | None = None,
    say: Callable[[str], None] = lambda _: None,
    watch: Callable[[Progress], None] = lambda _: None,
) -> bool:
    """Returns whether there was any work. The workers are started only if so."""
    with building(pipeline, say):
        if not (work := to_do(pipeline, steps, chosen)):
            return False
        pipeline.prepare()
        with started(pipeline.recipe.engine, workers, say, watch) as runtime:
            run(build := Build(pipeline, runtime, work, chosen))
    if build.errors:
        raise CorpusError(build.errors_in_words())
    return True


@contextmanager
def building(pipeline: Pipeline, say: Callable[[str], None]) -> Iterator[None]:
    """Checks the recipe, and keeps other builds off its stores."""
    pipeline.check()
    pipeline.create_stores()
    with ExitStack() as stack:
        # Locks are always taken in the same order, so that two mixtures cannot deadlock.
        for workspace in sorted(pipeline.workspaces, key=lambda each: str(each.store.output)):
            for note in [*workspace.found.notes, *workspace.recipe.warnings]:
                say(f"Note: {note}")
            waiting = f"Waiting for another build of {shown(workspace.store.output)} to end."
            stack.enter_context(locked(workspace.store.root, "build", partial(say, waiting)))
        pipeline.claim_stores()
        for workspace in pipeline.workspaces:
            _mend_verdicts(workspace.store)
        pipeline.forget()  # another build may have changed the store while this one waited
        yield


def _mend_verdicts(store: Store) -> None:
    """Rewrites the files that `corpus verify` found damaged, without their damaged lines."""
    if damaged := store.read_json(TO_MEND, ToMend):
        for folder in damaged.folders:
            VerdictCache(store.root / "verdicts" / folder)
        remove(store.root, [f"{TO_MEND}.json"])


def to_do(pipeline: Pipeline, steps: list[Step], chosen: Chosen) -> list[Step]:
    """The steps that are not done or depend on one that is not. Those that would wait for a
    partition that was not chosen are left out."""
    coming: dict[tuple[Step, Partition | None], None] = {}
    for step in steps:
        for partition in filter(chosen, step.partitions):
            if all(need in coming for need in pipeline.held_up_by(step, partition)) and (
                not pipeline.state(step, partition).done
                or any(need in coming for need in step.needs(partition))
            ):
                coming[step, partition] = None
    return list(dict.fromkeys(step for step, _ in coming))
