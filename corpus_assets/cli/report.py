"""`corpus report`: writes the HTML report of a built corpus."""

from pathlib import Path

from corpus_assets.cli.build import build_here
from corpus_assets.core.errors import CorpusError
from corpus_assets.core.places import shown
from corpus_assets.recipe.load import load_recipe
from corpus_assets.recipe.mixture import Mixture
from corpus_assets.report.step import FILE, pipeline_of


def run(recipe: Path) -> int:
    pipeline = pipeline_of(load_recipe(recipe))
    if isinstance(pipeline.recipe, Mixture):
        raise CorpusError("Ask for a component's report. A mixture's figures are in its card.")
    pipeline.check()
    pipeline.require_inputs(step := pipeline.step("report"), None)
    build_here(pipeline, [step], workers=1)
    print(f"The report is {shown(pipeline.recipe.output / FILE)}")
    return 0
