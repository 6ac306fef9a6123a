"""Works out what is out of date, and has it run pass by pass."""

from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack
from functools import partial
from typing import TYPE_CHECKING, Any

from corpus_assets.recipe.partitions import Partition
from corpus_assets.recipe.places import shown
from corpus_assets.steps.ahead import computed_ahead
from corpus_assets.steps.base import Step
from corpus_assets.steps.pipeline import Pipeline
from corpus_assets.store.locks import locked

if TYPE_CHECKING:
    from corpus_assets.judge.session import JudgeSession

Chosen = Callable[[Partition | None], bool]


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
    chosen: Chosen = lambda _: True,
    **run_options: Any,
) -> tuple[bool, Step | None]:
    """Returns whether anything ran, and the step that could not, if any."""
    pipeline.check()
    pipeline.create_stores()
    with ExitStack() as stack:
        # In one order, so that two mixtures of the same corpora cannot wait for each other.
        for site in sorted(pipeline.sites, key=lambda site: str(site.store.output)):
            for note in [*site.found.notes, *site.recipe.warnings]:
                progress.say(f"Note: {note}")
            waiting = f"Waiting for another build of {shown(site.store.output)} to end."
            stack.enter_context(locked(site.store.root, "build", partial(progress.say, waiting)))
        pipeline.forget()  # what the other build did
        runs = None
        for whole_pass in pipeline.passes:
            if not (this_pass := [step for step in whole_pass if step in steps]):
                continue
            targets = list(filter(chosen, this_pass[0].partitions))
            if any(pipeline.held_up_by(this_pass[0], each) for each in targets):
                return runs is not None, this_pass[0]
            work = {each: todo for each in targets if (todo := _to_do(pipeline, this_pass, each))}
            if not work:
                continue
            if runs is None:
                # Only now: importing Dagster takes longer than finding nothing to do.
                from corpus_assets.orchestration.runs import Runs

                pipeline.prepare()
                runs = stack.enter_context(Runs(pipeline, progress, **run_options))
            with computed_ahead(pipeline, work, runs.runtime):
                for partition in progress.track(work, ", ".join(map(pipeline.title, this_pass))):
                    runs.materialize(work[partition], partition)
    return runs is not None, None


def _to_do(pipeline: Pipeline, steps: list[Step], partition: Partition | None) -> list[Step]:
    """The steps that are not done, and those that follow from them."""
    found: list[Step] = []
    for step in steps:
        if not pipeline.state(step, partition).done or any(each in found for each in step.upstream):
            found.append(step)
    return found
