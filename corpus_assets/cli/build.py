"""`corpus build`: works out what is out of date, runs it pass by pass, and reports."""

import signal
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from corpus_assets.cli import display
from corpus_assets.cli.progress import Bars
from corpus_assets.errors import CorpusError, suggest
from corpus_assets.recipe.load import load_recipe
from corpus_assets.recipe.partitions import Partition, language_named
from corpus_assets.recipe.places import shown
from corpus_assets.steps.base import Step
from corpus_assets.steps.pipeline import Pipeline, named
from corpus_assets.store.manifest import Counts

MOST_PARTITIONS_NAMED = 4


def run(
    recipe: Path,
    category: list[str] | None,
    language: list[str] | None,
    until: str | None,
    workers: int | None,
) -> int:
    pipeline = Pipeline(load_recipe(recipe))
    partitions = _chosen_partitions(pipeline, category, language)
    steps = _chosen_steps(pipeline, until)
    pipeline.check()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with ExitStack() as stack:
        bars = stack.enter_context(Bars())
        for note in [*pipeline.site.found.notes, *pipeline.recipe.warnings]:
            bars.say(f"Note: {note}")
        stack.enter_context(_only_build(pipeline, bars))
        runs = None
        held_up = None
        for whole_pass in pipeline.passes:
            if not (this_pass := [step for step in whole_pass if step in steps]):
                break
            targets = [
                each for each in this_pass[0].partitions if each is None or each in partitions
            ]
            if waiting := pipeline.held_up_by(this_pass[0], targets[0]):
                held_up = this_pass[0], waiting
                break
            work = {each: todo for each in targets if (todo := _to_do(pipeline, this_pass, each))}
            for partition in bars.track(work, ", ".join(step.name for step in this_pass)):
                if runs is None:
                    # Only now: importing Dagster takes longer than finding nothing to do.
                    from corpus_assets.orchestration.runs import Runs

                    pipeline.prepare()
                    runs = stack.enter_context(Runs(pipeline, workers, bars.say, bars.shards))
                    bars.judges = runs.judges
                runs.materialize(work[partition], partition)
    if runs is None:
        print("Nothing was out of date.")
    failed = _report(pipeline, steps, partitions)
    if held_up and not failed:
        step, waiting = held_up
        names = _some([str(partition or need.name) for need, partition in waiting])
        print(f"Stopped before `{step.name}`, which needs every partition and waits for {names}.")
        print(f"To go on: corpus build {shown(pipeline.recipe.path)}")
    elif not failed and pipeline.steps[-1] in steps:
        print(f"The corpus is in {shown(pipeline.recipe.output / 'export')}")
        print(f"To see the runs and checks: corpus ui {shown(pipeline.recipe.path)}")
    return int(failed)


def _chosen_partitions(
    pipeline: Pipeline, categories: list[str] | None, languages: list[str] | None
) -> list[Partition]:
    recipe = pipeline.recipe
    languages = languages and [language_named(each) or each for each in languages]
    for given, listed in ((categories, list(recipe.categories)), (languages, recipe.languages)):
        if unknown := [each for each in given or [] if each not in listed]:
            raise CorpusError(f"`{unknown[0]}` is not in the recipe. {suggest(unknown[0], listed)}")
    return [
        each
        for each in recipe.partitions
        if each.category in (categories or recipe.categories)
        and each.language in (languages or recipe.languages)
    ]


def _chosen_steps(pipeline: Pipeline, until: str | None) -> list[Step]:
    names = [step.name for step in pipeline.steps]
    if until is not None and until not in names:
        raise CorpusError(f"The recipe has no stage `{until}`. {suggest(until, names)}")
    return pipeline.steps[: names.index(until or names[-1]) + 1]


@contextmanager
def _only_build(pipeline: Pipeline, bars: Bars) -> Iterator[None]:
    store = pipeline.site.store
    store.create()
    lock = FileLock(store.root / ".build.lock")
    try:
        lock.acquire(timeout=0)
    except Timeout:
        bars.say(f"Waiting for another build of {shown(store.output)} to end.")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def _to_do(pipeline: Pipeline, steps: list[Step], partition: Partition | None) -> list[Step]:
    """The steps that are not done, and those that follow from them."""
    found: list[Step] = []
    for step in steps:
        if not pipeline.state(step, partition).done or any(each in found for each in step.upstream):
            found.append(step)
    return found


def _report(pipeline: Pipeline, steps: list[Step], partitions: list[Partition]) -> bool:
    """Prints the funnel and every check that did not pass. Returns whether one blocks."""
    funnel = []
    failures: list[str] = []
    warnings: dict[tuple[str, str], list[str]] = defaultdict(list)
    stages = ["documents", *(entry.name for entry in pipeline.recipe.stages)]
    for step in steps:
        counts = []
        for partition in [each for each in step.partitions if each is None or each in partitions]:
            state = pipeline.state(step, partition)
            if state.kind in ("fresh", "failed") and state.manifest:
                counts.append(state.manifest.counts)
                for check in (check for check in state.manifest.checks if not check.passed):
                    line = f"{named(step, partition)}, check `{check.name}`: {check.message}"
                    (failures if check.blocking else warnings[step.name, check.name]).append(line)
        total = Counts.total(counts)
        if counts and step.name in stages:
            figures = [f"{total.rows_in:,}", f"{total.rows_out:,}", f"{total.chars_out:,}"]
            funnel.append([step.name, *figures, display.reasons(total)])
        if total.pending:
            warnings[step.name, ""].append(
                f"`{step.name}` left out {total.pending:,} documents that have no verdict. "
                "The next build asks again."
            )
    display.show_table(
        ["stage", "in", "out", "characters", "dropped"], funnel, {"in", "out", "characters"}
    )
    errors = display.console(stderr=True)
    for lines in warnings.values():
        for line in lines[:MOST_PARTITIONS_NAMED]:
            errors.print(display.printable(f"Warning: {line}"), style="yellow")
        if len(lines) > MOST_PARTITIONS_NAMED:
            more = len(lines) - MOST_PARTITIONS_NAMED
            errors.print(
                f"  and {more} more partitions, which `corpus status` lists", style="yellow"
            )
    for line in failures:
        errors.print(display.printable(f"Failed: {line}"), style="red")
    return bool(failures)


def _some(names: list[str]) -> str:
    more = len(names) - MOST_PARTITIONS_NAMED
    return ", ".join(names[:MOST_PARTITIONS_NAMED]) + (f" and {more} more" if more > 0 else "")
