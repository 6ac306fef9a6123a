"""Works out which steps are out of date, and runs them pass by pass (see `Pipeline.passes`)."""

from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, ExitStack
from functools import partial
from typing import TYPE_CHECKING

from corpus_assets.build.ahead import computed_ahead
from corpus_assets.build.pipeline import Pipeline
from corpus_assets.build.runtime import Runtime, started
from corpus_assets.build.step import Step
from corpus_assets.core.partitions import Partition
from corpus_assets.core.places import shown
from corpus_assets.llm.cache import VerdictCache
from corpus_assets.store.files import Store
from corpus_assets.store.locks import locked
from corpus_assets.store.paths import remove
from corpus_assets.store.verifying import TO_MEND, ToMend

if TYPE_CHECKING:
    from corpus_assets.llm.session import JudgeSession

Chosen = Callable[[Partition | None], bool]
# Materializes these steps for one partition, in order, and stops at a blocking check.
Run = Callable[[list[Step], Partition | None], None]
# Provides the `Run` for one build, with whatever keeps its history, such as a Dagster instance.
Runs = Callable[[Pipeline, Runtime], AbstractContextManager[Run]]


class Progress:
    """Says what is being built, a line for each pass."""

    def __init__(self, say: Callable[[str], None]) -> None:
        self.say = say
        self.judges: JudgeSession | None = None

    def track(
        self, partitions: Collection[Partition | None], title: str
    ) -> Iterator[Partition | None]:
        many = f" for {len(partitions)} partitions" if len(partitions) > 1 else ""
        self.say(f"Building {title}{many}")
        yield from partitions

    def shards(self, step: str, done: int, total: int) -> None:
        pass


def build_steps(
    pipeline: Pipeline,
    steps: list[Step],
    progress: Progress,
    runs: Runs,
    chosen: Chosen = lambda _: True,
    workers: int | None = None,
    runtime: Runtime | None = None,
) -> tuple[bool, Step | None]:
    """Returns whether anything ran, and the first step whose inputs were not ready, if any. Without
    a `runtime`, this starts its own, but only once there is work to do."""
    pipeline.check()
    pipeline.create_stores()
    with ExitStack() as stack:
        # Locks are always taken in the same order, so that two mixtures cannot deadlock.
        for workspace in sorted(
            pipeline.workspaces, key=lambda workspace: str(workspace.store.output)
        ):
            for note in [*workspace.found.notes, *workspace.recipe.warnings]:
                progress.say(f"Note: {note}")
            waiting = f"Waiting for another build of {shown(workspace.store.output)} to end."
            stack.enter_context(
                locked(workspace.store.root, "build", partial(progress.say, waiting))
            )
        pipeline.claim_stores()
        for workspace in pipeline.workspaces:
            _mend_verdicts(workspace.store)
        pipeline.forget()  # another build may have changed the store while this one waited
        run = None
        for whole_pass in pipeline.passes:
            if not (this_pass := [step for step in whole_pass if step in steps]):
                continue
            targets = list(filter(chosen, this_pass[0].partitions))
            if any(pipeline.held_up_by(this_pass[0], each) for each in targets):
                return run is not None, this_pass[0]
            work = {each: todo for each in targets if (todo := _to_do(pipeline, this_pass, each))}
            if not work:
                continue
            if run is None or runtime is None:
                pipeline.prepare()
                own = started(pipeline.recipe.engine, workers, progress.say, progress.shards)
                runtime = runtime or stack.enter_context(own)
                progress.judges = runtime.judges
                run = stack.enter_context(runs(pipeline, runtime))
            with computed_ahead(pipeline, work, runtime):
                for partition in progress.track(work, ", ".join(map(pipeline.title, this_pass))):
                    run(work[partition], partition)
    return run is not None, None


def _mend_verdicts(store: Store) -> None:
    """Rewrites the files that `corpus verify` found damaged, without their damaged lines."""
    if damaged := store.read_json(TO_MEND, ToMend):
        for folder in damaged.folders:
            VerdictCache(store.root / "verdicts" / folder)
        remove(store.root, [f"{TO_MEND}.json"])


def _to_do(pipeline: Pipeline, steps: list[Step], partition: Partition | None) -> list[Step]:
    """The steps that are not done, and the steps that depend on them."""
    found: list[Step] = []
    for step in steps:
        if not pipeline.state(step, partition).done or any(each in found for each in step.upstream):
            found.append(step)
    return found
