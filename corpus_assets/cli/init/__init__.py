"""`corpus init`: copies a template, or fits its recipe to the user's own files."""

import re
import shutil
from pathlib import Path

from corpus_assets.cli import TEMPLATES
from corpus_assets.core.errors import CorpusError
from corpus_assets.core.places import shown


def run(folder: Path, template: str | None, files: list[str] | None, encoding: str | None) -> int:
    folder = folder.absolute()
    if files:
        from corpus_assets.cli.init.fitting import fitted_recipe

        _require_free(folder, ["recipe.yaml"])
        recipe, copies = fitted_recipe(template, files, folder, encoding), {}
    else:
        origin = TEMPLATES / (template or "industry")
        recipe = (origin / "recipe.yaml").read_text(encoding="utf-8")
        copies = {path.name: path for path in origin.iterdir() if path.is_dir()}
        # A mixture comes with the templates that it mixes.
        copies |= {n: TEMPLATES / n for n in re.findall(r"recipe: (\w+)/recipe.yaml", recipe)}
        _require_free(folder, ["recipe.yaml", *copies])
    folder.mkdir(parents=True, exist_ok=True)
    for name, path in copies.items():
        shutil.copytree(path, folder / name, copy_function=shutil.copyfile)
    (folder / "recipe.yaml").write_text(recipe, encoding="utf-8")
    written = shown(folder / "recipe.yaml")
    print(f"Wrote {written}{'' if files else ', with model-written sample text'}.")
    print(f"Next: corpus build {written}")
    return 0


def _require_free(folder: Path, names: list[str]) -> None:
    if taken := [name for name in names if (folder / name).exists()]:
        raise CorpusError(f"{shown(folder / taken[0])} exists. Choose another folder.")
