"""`corpus plan`: what a mixture would deliver. It builds the components, and exports nothing."""

import json
from pathlib import Path

from corpus_assets.build.mixture.steps import PlanStep
from corpus_assets.cli import display
from corpus_assets.cli.build import build_here, report_checks
from corpus_assets.core.errors import CorpusError
from corpus_assets.recipe.load import load_recipe
from corpus_assets.report.step import pipeline_of


def run(recipe: Path, as_json: bool, workers: int | None) -> int:
    pipeline = pipeline_of(load_recipe(recipe))
    plan = next((step for step in pipeline.steps if isinstance(step, PlanStep)), None)
    if plan is None:
        raise CorpusError("Only a mixture has a plan. `corpus status` describes other recipes.")
    steps = pipeline.steps[: pipeline.steps.index(plan)]
    build_here(pipeline, steps, workers)
    if report_checks(pipeline, steps, lambda _: True):
        return 1
    layouts = [layout.figures for layout in plan.layouts(pipeline.inputs(plan, None))]
    if as_json:
        print(json.dumps([layout.model_dump() for layout in layouts], indent=2))
    else:
        display.show_plans(layouts)
    return 0
