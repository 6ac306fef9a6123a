"""`corpus build`: works out what is out of date, runs it pass by pass, and reports."""

import signal
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from corpus_assets.cli import display
from corpus_assets.cli.progress import Bars
from corpus_assets.errors import CorpusError, suggest
from corpus_assets.mixture.steps import PlanStep, figures_of
from corpus_assets.recipe.load import load_recipe
from corpus_assets.recipe.mixture import Mixture
from corpus_assets.recipe.partitions import Partition, Selector, language_named
from corpus_assets.recipe.places import shown
from corpus_assets.steps.base import Step
from corpus_assets.steps.pipeline import Pipeline, named
from corpus_assets.store.files import Store
from corpus_assets.store.manifest import Counts, Manifest

MOST_PARTITIONS_NAMED = 4
Chosen = Callable[[Partition | None], bool]


def run(
    recipe: Path,
    category: list[str] | None,
    language: list[str] | None,
    until: str | None,
    workers: int | None,
) -> int:
    pipeline = Pipeline(load_recipe(recipe))
    chosen = _chosen_partitions(pipeline, category, language)
    steps = _chosen_steps(pipeline, until)
    ran, held_up = build_steps(pipeline, steps, chosen, workers)
    if not ran:
        print("Nothing was out of date.")
    _show_funnel(pipeline, steps, chosen)
    if report_checks(pipeline, steps, chosen):
        return 1
    if held_up:
        waiting = pipeline.held_up_by(held_up, held_up.partitions[0])
        names = _some([str(partition or need.name) for need, partition in waiting])
        print(
            f"Stopped before `{held_up.name}`, which needs every partition and waits for {names}."
        )
        print(f"To go on: corpus build {shown(pipeline.recipe.path)}")
    elif pipeline.step("export") in steps:
        print(f"The corpus is in {shown(pipeline.recipe.output / 'export')}")
        print(f"To see the runs and checks: corpus ui {shown(pipeline.recipe.path)}")
    return 0


def build_steps(
    pipeline: Pipeline, steps: list[Step], chosen: Chosen, workers: int | None
) -> tuple[bool, Step | None]:
    """Returns whether anything ran, and the step that could not, if any."""
    pipeline.check()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with ExitStack() as stack:
        bars, runs = stack.enter_context(Bars()), None
        for site in pipeline.sites:
            for note in [*site.found.notes, *site.recipe.warnings]:
                bars.say(f"Note: {note}")
        # In one order, so that two mixtures of the same corpora cannot wait for each other.
        for site in sorted(pipeline.sites, key=lambda site: site.store.output):
            stack.enter_context(_only_build(site.store, bars))
        for whole_pass in pipeline.passes:
            if not (this_pass := [step for step in whole_pass if step in steps]):
                continue
            targets = list(filter(chosen, this_pass[0].partitions))
            if any(pipeline.held_up_by(this_pass[0], each) for each in targets):
                return runs is not None, this_pass[0]
            work = {each: todo for each in targets if (todo := _to_do(pipeline, this_pass, each))}
            for partition in bars.track(work, ", ".join(map(pipeline.title, this_pass))):
                if runs is None:
                    # Only now: importing Dagster takes longer than finding nothing to do.
                    from corpus_assets.orchestration.runs import Runs

                    pipeline.prepare()
                    runs = stack.enter_context(Runs(pipeline, workers, bars.say, bars.shards))
                    bars.judges = runs.judges
                runs.materialize(work[partition], partition)
    return runs is not None, None


def _chosen_partitions(
    pipeline: Pipeline, categories: list[str] | None, languages: list[str] | None
) -> Chosen:
    recipe = pipeline.recipe
    if isinstance(recipe, Mixture) and (categories or languages):
        raise CorpusError("A mixture has no partitions. Build a part of a component's own recipe.")
    languages = languages and [language_named(each) or each for each in languages]
    for given, listed in ((categories, list(recipe.categories)), (languages, recipe.languages)):
        if unknown := [each for each in given or [] if each not in listed]:
            raise CorpusError(f"`{unknown[0]}` is not in the recipe. {suggest(unknown[0], listed)}")
    selector = Selector.model_validate({"category": categories, "language": languages})
    return lambda partition: partition is None or selector.matches(partition)


def _chosen_steps(pipeline: Pipeline, until: str | None) -> list[Step]:
    names = [pipeline.title(step) for step in pipeline.steps]
    if until is not None and until not in names:
        raise CorpusError(f"The recipe has no stage `{until}`. {suggest(until, names)}")
    return pipeline.steps[: names.index(until) + 1] if until else pipeline.wanted


@contextmanager
def _only_build(store: Store, bars: Bars) -> Iterator[None]:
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


def _current(pipeline: Pipeline, step: Step, chosen: Chosen) -> dict[Partition | None, Manifest]:
    states = {each: pipeline.state(step, each) for each in filter(chosen, step.partitions)}
    current = {each: state for each, state in states.items() if state.kind in ("fresh", "failed")}
    return {each: state.manifest for each, state in current.items() if state.manifest}


def _show_funnel(pipeline: Pipeline, steps: list[Step], chosen: Chosen) -> None:
    rows, plans = [], []
    for step in steps:
        manifests = list(_current(pipeline, step, chosen).values())
        stages = ["documents", *(entry.name for entry in step.site.recipe.entries)]
        if manifests and step.name in stages and step.site.origin is None:
            total = Counts.total(manifest.counts for manifest in manifests)
            figures = [f"{total.rows_in:,}", f"{total.rows_out:,}", f"{total.chars_out:,}"]
            rows.append([pipeline.title(step), *figures, display.reasons(total)])
        elif manifests and isinstance(step, PlanStep):
            plans = figures_of(manifests[0])
    display.show_table(
        ["stage", "in", "out", "characters", "notes"], rows, {"in", "out", "characters"}
    )
    display.show_plans(plans)


def report_checks(pipeline: Pipeline, steps: list[Step], chosen: Chosen) -> bool:
    """Prints every check that did not pass. Returns whether one blocks."""
    failures: list[str] = []
    warnings: dict[tuple[Step, str], list[str]] = defaultdict(list)
    for step in steps:
        manifests = _current(pipeline, step, chosen)
        for partition, manifest in manifests.items():
            for check in (check for check in manifest.checks if not check.passed):
                line = f"{named(step, partition)}, check `{check.name}`: {check.message}"
                (failures if check.blocking else warnings[step, check.name]).append(line)
        if pending := sum(manifest.counts.pending for manifest in manifests.values()):
            words = (
                f"`{step.name}` got no answer for {pending:,} documents. The next build asks again."
            )
            warnings[step, ""].append(words)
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
