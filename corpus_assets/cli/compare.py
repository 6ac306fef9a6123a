"""`corpus compare`: writes its arguments down as a comparison's recipe, and builds that."""

import json
import os
from collections import Counter
from pathlib import Path
from typing import Any

import yaml

from corpus_assets.build.comparison.trials import TrialsStep
from corpus_assets.build.pipeline import Pipeline
from corpus_assets.build.runtime import started
from corpus_assets.cli import display
from corpus_assets.cli.build import build_here, report_checks
from corpus_assets.cli.results import result_of, show_result
from corpus_assets.core.errors import CorpusError
from corpus_assets.core.keys import cache_key
from corpus_assets.core.places import shown
from corpus_assets.recipe.arms import NAMED
from corpus_assets.recipe.comparison import FOLDER, Comparison, load_any
from corpus_assets.report.comparison import arms_of, notes_on_arms
from corpus_assets.report.step import pipeline_of
from corpus_assets.store.paths import write_whole


def run(
    arms: list[str],
    files: list[str] | None,
    as_json: bool,
    dry_run: bool,
    workers: int | None,
    **settings: Any,
) -> int:
    settings = {name: value for name, value in settings.items() if value}
    if len(arms) > 1:
        pipeline = pipeline_of(_written(arms, files or [], settings))
    elif not isinstance(recipe := load_any(arms[0]), Comparison):
        raise CorpusError("Name at least two arms, or a comparison's recipe.")
    elif files or settings:
        raise CorpusError(
            f"Set `{'eval' if files else min(settings)}` in {arms[0]}, not as an option."
        )
    else:
        pipeline = pipeline_of(recipe)
    steps = (
        pipeline.steps[: pipeline.steps.index(pipeline.step("trials"))]
        if dry_run
        else pipeline.steps
    )
    build_here(pipeline, steps, workers)
    if report_checks(pipeline, steps, lambda _: True):
        return 1
    if dry_run:
        _forecast(pipeline, workers)
    elif as_json:
        print(json.dumps(result_of(pipeline), ensure_ascii=False, indent=2))
    else:
        show_result(pipeline)
        print(f"To see it in Dagster: corpus ui {shown(pipeline.recipe.path)}")
    return 0


def _written(arms: list[str], files: list[str], settings: dict[str, Any]) -> Comparison:
    """The same arguments give the same recipe, so its trials are reused. More seeds add to them."""
    if not files:
        raise CorpusError("Name the text to score the models on, with --eval FILE.")
    if twice := [arm for arm, times in Counter(arms).items() if times > 1]:
        raise CorpusError(f"The arm {twice[0]} is named twice.")
    first = next(filter(None, map(NAMED.fullmatch, arms)), None)
    beside = Path(first["path"]).expanduser().parent if first else Path()
    folder = (beside if beside.is_dir() else Path()).resolve() / FOLDER

    def relative(path: str) -> str:
        whole = "://" in path or path.startswith(("/", "~"))
        return path if whole else f"{os.path.relpath(Path.cwd(), folder)}/{path}"

    if "model" in settings and Path(settings["model"]).is_dir():
        settings["model"] = relative(settings["model"])
    names = [Path(file).name for file in files]
    evaluations = [
        {"path": relative(file), "name": name if name and names.count(name) == 1 else file}
        for file, name in zip(files, names, strict=True)
    ]
    recipe = {"compare": {arm: relative(arm) for arm in arms}, "eval": evaluations}
    unseeded = {name: value for name, value in settings.items() if name != "seeds"}
    name = f"compare_{cache_key(recipe, unseeded)[:8]}"
    text = yaml.safe_dump({"name": name, **recipe, **settings}, allow_unicode=True, sort_keys=False)
    write_whole(path := folder / f"{name}.yaml", text.encode())
    try:
        comparison = load_any(path, from_arguments=True)
    except CorpusError as error:
        path.unlink()
        raise CorpusError(str(error).replace(" Paths start at the recipe's folder.", "")) from None
    assert isinstance(comparison, Comparison)
    return comparison


def _forecast(pipeline: Pipeline, workers: int | None) -> None:
    step = pipeline.step("trials")
    assert isinstance(step, TrialsStep)
    notes = notes_on_arms(arms_of(step.budget, pipeline.inputs(step, None)))
    print(*map(display.printable, notes), sep="\n")
    if not (todo := [each for each in step.partitions if not pipeline.state(step, each).done]):
        print("Every model has been trained already.")
        return
    with started(pipeline.recipe.engine, workers, print, lambda _: None) as runtime:
        step.announce(len(todo), pipeline.inputs(step, todo[0]), runtime)
