"""`corpus init`: copies a template, or fits its recipe to the user's own files."""

import json
import re
import shutil
import textwrap
from pathlib import Path

import yaml

from corpus_assets.cli import TEMPLATES
from corpus_assets.errors import CorpusError
from corpus_assets.recipe.places import shown


def run(folder: Path, template: str, files: list[str] | None) -> int:
    origin, folder = TEMPLATES / template, folder.absolute()
    recipe = (origin / "recipe.yaml").read_text(encoding="utf-8")
    # A mixture comes with the templates that it mixes.
    inner = {name: TEMPLATES / name for name in re.findall(r"recipe: (\w+)/recipe.yaml", recipe)}
    if files and inner:
        raise CorpusError(
            "--from fits a corpus to your files. Name them in the mixture's `components`."
        )
    copies = (
        {} if files else {path.name: path for path in origin.iterdir() if path.is_dir()} | inner
    )
    if taken := [name for name in ["recipe.yaml", *copies] if (folder / name).exists()]:
        raise CorpusError(f"{shown(folder / taken[0])} exists. Choose another folder.")
    if files:
        recipe = _fitted(recipe, files, folder)
    folder.mkdir(parents=True, exist_ok=True)
    for name, path in copies.items():
        shutil.copytree(path, folder / name, copy_function=shutil.copyfile)
    (folder / "recipe.yaml").write_text(recipe, encoding="utf-8")
    written = shown(folder / "recipe.yaml")
    print(f"Wrote {written}{'' if files else ', with model-written sample text'}.")
    print(f"Next: corpus build {written}")
    return 0


def _fitted(recipe: str, files: list[str], folder: Path) -> str:
    from corpus_assets.cli.display import printable
    from corpus_assets.sources.inspection import inspect_files
    from corpus_assets.stages.rules import SCORES

    found = inspect_files(files, folder, yaml.safe_load(recipe)["sources"][0])
    for path, why in found.skipped.items():
        print(printable(f"Skipped {shown(path)}: {why}"))
    for source in found.sources:
        if "text" in source:
            print(printable(f"Taking `{source['text']}` as the text of {source['path']}"))
    if found.numbered_ids:
        ids = "[text]  # add `id` if ids identify documents, and `near` for lightly edited copies"
        recipe = re.sub(r"\[id, text\].*", ids, recipe)
    if not found.sources:
        raise CorpusError(f"Nothing can be read in {' '.join(files)}.")
    lacking = [name for name in SCORES if name not in found.columns]
    for key in lacking + ["on_null"] * (len(lacking) == len(SCORES)):
        recipe = re.sub(rf"^ +{key}:.*\n", "", recipe, flags=re.M)
    for key, value in (("sources", found.sources), ("categories", found.categories)):
        # Through JSON, so that entries with the same settings do not become YAML aliases.
        dumped = yaml.safe_dump(
            json.loads(json.dumps(value)), allow_unicode=True, sort_keys=False, width=1000
        )
        block = f"{key}:\n{textwrap.indent(dumped, '  ')}"
        # A top-level key's block ends at the first empty line.
        recipe = re.sub(rf"^{key}:.*\n(?:.+\n)*", block.replace("\\", "\\\\"), recipe, flags=re.M)
    return _without_overrides(recipe, found.categories)


def _without_overrides(recipe: str, categories: list[str]) -> str:
    """Takes out the overrides for categories that the recipe no longer has."""
    override = re.compile(r"^( +)- where: \{category: (\w+).*\n(?:\1 .*\n)*", re.M)
    return override.sub(lambda match: match[0] if match[2] in categories else "", recipe)
