"""The code location. CORPUS_RECIPES names its recipes, separated as in PATH."""

import os
from dataclasses import replace
from pathlib import Path

import dagster as dg

from corpus_assets.orchestration.assets import build_definitions
from corpus_assets.orchestration.patches import fork_runs_with_imports_done
from corpus_assets.recipe.load import load_recipe

SAMPLE = Path(__file__).parent / "templates" / "industry" / "recipe.yaml"


@dg.definitions
def defs() -> dg.Definitions:
    fork_runs_with_imports_done()
    if named := os.environ.get("CORPUS_RECIPES"):
        return build_definitions([path for path in named.split(os.pathsep) if path])
    # Without any: the sample corpus, built here rather than inside the package.
    return build_definitions([replace(load_recipe(SAMPLE), output=Path.cwd() / "build" / "sample")])
