"""`corpus report`: writes the HTML report of a built corpus."""

from pathlib import Path

from corpus_assets.cli.build import build_here
from corpus_assets.errors import CorpusError
from corpus_assets.recipe.load import load_recipe
from corpus_assets.recipe.mixture import Mixture
from corpus_assets.recipe.places import shown
from corpus_assets.steps.pipeline import Pipeline
from corpus_assets.steps.report import FILE


def run(recipe: Path) -> int:
    pipeline = Pipeline(load_recipe(recipe))
    if isinstance(pipeline.recipe, Mixture):
        raise CorpusError("Ask for a component's report. A mixture's figures are in its card.")
    pipeline.check()
    pipeline.require_inputs(step := pipeline.step("report"), None)
    build_here(pipeline, [step], workers=1)
    print(f"The report is {shown(pipeline.recipe.output / FILE)}")
    return 0
