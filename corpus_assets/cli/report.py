"""`corpus report`: writes the HTML report of what is built."""

from contextlib import suppress
from pathlib import Path

from corpus_assets.build.owner import require_owner
from corpus_assets.cli.build import build_here
from corpus_assets.core.errors import CorpusError
from corpus_assets.core.places import shown
from corpus_assets.recipe.load import load_recipe
from corpus_assets.report.step import FILE, pipeline_of, write_report


def run(recipe: Path) -> int:
    pipeline = pipeline_of(load_recipe(recipe))
    step, is_current = pipeline.steps[-1], False
    with suppress(CorpusError):  # its sources may be gone
        pipeline.check()
        is_current = not pipeline.held_up_by(step, None)
    if is_current:
        build_here(pipeline, [step], workers=1)
    else:
        pipeline.workspace.store.check()
        require_owner(pipeline.workspace.store, pipeline.recipe)
        write_report(pipeline.workspace, is_current=False)
        print("The build is unfinished or out of date. The report shows what was built.")
    print(f"The report is {shown(pipeline.recipe.output / FILE)}")
    return 0
