"""Where the Dagster instance of `corpus build` and `corpus ui` lives."""

import os
from pathlib import Path

from corpus_assets.recipe.comparison import FOLDER
from corpus_assets.store.paths import write_whole

SETTINGS = Path(__file__).parent / "dagster.yaml"


def dagster_home(recipe_folder: Path) -> Path:
    """DAGSTER_HOME, or `.dagster` beside the recipe. A new home gets a copy of `dagster.yaml`."""
    if recipe_folder.name == FOLDER:  # a comparison shares its arms' history and `gpu` pool
        recipe_folder = recipe_folder.parent
    home = Path(os.environ.get("DAGSTER_HOME") or recipe_folder / ".dagster").expanduser().resolve()
    if not (home / "dagster.yaml").exists() and not (home / "history").exists():
        write_whole(home / "dagster.yaml", SETTINGS.read_bytes())
    os.environ["DAGSTER_DISABLE_TELEMETRY"] = "1"
    return home
