"""`corpus build`: works out what is out of date, runs it pass by pass, and reports."""

from collections import defaultdict
from pathlib import Path

from corpus_assets.build.driver import Build, Chosen, build_steps
from corpus_assets.build.mixture.steps import PlanStep, figures_of
from corpus_assets.build.pipeline import Pipeline, named
from corpus_assets.build.step import Step
from corpus_assets.cli import display
from corpus_assets.cli.progress import Bar
from corpus_assets.cli.resources import importing
from corpus_assets.cli.results import show_result
from corpus_assets.core.counts import Counts
from corpus_assets.core.errors import CorpusError, suggest
from corpus_assets.core.languages import language_named
from corpus_assets.core.partitions import Partition, Selector
from corpus_assets.core.places import shown
from corpus_assets.recipe.comparison import Comparison, load_any
from corpus_assets.recipe.mixture import Mixture
from corpus_assets.report.comparison import ResultStep
from corpus_assets.report.step import pipeline_of
from corpus_assets.stages.judge import HAS_MODEL
from corpus_assets.stages.judge.embedded import no_model_for
from corpus_assets.store.manifest import STEADY, Manifest
from corpus_assets.store.validation import pandera

MOST_PARTITIONS_NAMED = 4


def run(
    recipe: Path,
    category: list[str] | None,
    language: list[str] | None,
    until: str | None,
    take_over: bool,
    workers: int | None,
) -> int:
    pipeline = pipeline_of(load_any(recipe))
    if take_over:
        pipeline.take_over()
    chosen = _chosen_partitions(pipeline, category, language)
    steps = _chosen_steps(pipeline, until)
    ran = build_here(pipeline, steps, workers, chosen)
    if not ran:
        print("Nothing was out of date.")
    _show_funnel(pipeline, steps, chosen)
    if report_checks(pipeline, steps, chosen):
        return 1
    if ran and (change := _changed_meanwhile(pipeline, steps, chosen)):
        words = f"Warning: a file was changed during the build, so {change}. Build again."
        display.console(stderr=True).print(display.printable(words), style="yellow")
    if held_up := next(
        (s for s in steps if s.partitions == [None] and pipeline.held_up_by(s, None)), None
    ):
        waiting = pipeline.held_up_by(held_up, held_up.partitions[0])
        names = _some([str(partition or need.name) for need, partition in waiting])
        print(
            f"Stopped before `{held_up.name}`, which needs every partition and waits for {names}."
        )
        print(f"To go on: corpus build {shown(pipeline.recipe.path)}")
    elif isinstance(steps[-1], ResultStep):
        show_result(pipeline)
    elif pipeline.step("export") in steps:
        print(f"The corpus is in {shown(pipeline.recipe.output / 'export')}")
        print(f"To see the runs and checks: corpus ui {shown(pipeline.recipe.path)}")
    return 0


def build_here(
    pipeline: Pipeline, steps: list[Step], workers: int | None, chosen: Chosen = lambda _: True
) -> bool:
    with Bar() as bar:
        return build_steps(pipeline, steps, _as_a_run, chosen, workers, bar.say, bar.watch)


def _changed_meanwhile(pipeline: Pipeline, steps: list[Step], chosen: Chosen) -> str | None:
    """Loads the recipe again, and says what is out of date already."""
    try:
        now = pipeline_of(load_any(pipeline.recipe.path))
        if now.recipe.texts != pipeline.recipe.texts:
            return "it went by the recipe as it was before"
        for step in (step for step in now.steps if step.key in {each.key for each in steps}):
            for partition in filter(chosen, step.partitions):
                state = now.state(step, partition)
                if state.kind == "stale" and not now.held_up_by(step, partition):
                    return f"{named(step, partition)} is out of date: {state.why}"
    except (CorpusError, OSError) as error:
        return f"the next one would fail ({str(error).rstrip('.')})"
    return None


def _as_a_run(build: Build) -> None:
    # Imported late, since importing Dagster takes longer than finding that there is nothing to do.
    with importing():
        from corpus_assets.orchestration.runs import run_here

        pandera()
    run_here(build)


def _chosen_partitions(
    pipeline: Pipeline, categories: list[str] | None, languages: list[str] | None
) -> Chosen:
    recipe = pipeline.recipe
    if isinstance(recipe, Comparison) and (categories or languages):
        raise CorpusError("A comparison has no categories or languages to choose from.")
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


def _current(pipeline: Pipeline, step: Step, chosen: Chosen) -> dict[Partition | None, Manifest]:
    return {each: manifest for each, manifest in pipeline.current(step).items() if chosen(each)}


def _show_funnel(pipeline: Pipeline, steps: list[Step], chosen: Chosen) -> None:
    rows, plans = [], []
    for step in steps:
        manifests = list(_current(pipeline, step, chosen).values())
        if manifests and step in pipeline.stages:
            total = Counts.total(manifest.counts for manifest in manifests)
            rows.append([pipeline.title(step), *display.sizes(total), display.reasons(total)])
        elif manifests and isinstance(step, PlanStep):
            plans = figures_of(manifests[0])
    display.show_table(["stage", *display.SIZES, "notes"], rows, set(display.SIZES))
    for workspace in filter(lambda workspace: workspace.recipe.sources, pipeline.workspaces):
        display.show_datasets(
            pipeline.funnels(workspace, list(filter(chosen, workspace.recipe.partitions)))
        )
    display.show_plans(plans)


def report_checks(pipeline: Pipeline, steps: list[Step], chosen: Chosen) -> bool:
    """Prints every check that did not pass. Returns whether one blocks."""
    failures: list[str] = []
    unjudged: list[str] = []
    warnings: dict[tuple[Step, str], list[str]] = defaultdict(list)
    said: set[tuple[Step, str]] = set()
    for step in steps:
        manifests = _current(pipeline, step, chosen)
        for partition, manifest in manifests.items():
            for check in (check for check in manifest.checks if not check.passed):
                # A move is news only in the build that made it.
                if check.name == STEADY and not pipeline.has_made(step, partition):
                    continue
                if check.name == HAS_MODEL and partition:
                    unjudged.append(partition.language)
                    continue
                # Partitions that share their files have the same to say of them.
                if (
                    step.name == "documents"
                    and not check.blocking
                    and (step, check.message) in said
                ):
                    continue
                said.add((step, check.message))
                message = check.message.replace("\n", "\n  ")
                line = f"{named(step, partition)}, check `{check.name}`: {message}"
                (failures if check.blocking else warnings[step, check.name]).append(line)
        if pending := sum(manifest.counts.pending for manifest in manifests.values()):
            words = (
                f"`{step.name}` got no answer for {pending:,} documents. The next build asks again."
            )
            warnings[step, ""].append(words)
    errors = display.console(stderr=True)
    if unjudged:  # one line for all languages and categories
        advice = "`corpus judge train` makes a model from your labels."
        errors.print(f"Warning: {no_model_for(unjudged)} {advice}", style="yellow")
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
