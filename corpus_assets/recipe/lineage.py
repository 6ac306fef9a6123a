"""Recipes that read other recipes, and recipes that translate what they read."""

from collections.abc import Callable
from itertools import combinations
from pathlib import Path
from typing import Any

from corpus_assets.core.languages import language_named
from corpus_assets.core.places import Place, Places, shown
from corpus_assets.recipe.model import Recipe


def upstream_of(
    sources: list[Any], places: Places, readers: tuple[Path, ...], load: Callable[[Path], Recipe]
) -> dict[int, Recipe]:
    """Loads the recipes that the sources name. `readers` are this one and those that read it."""
    found: dict[int, Recipe] = {}
    for index, source in enumerate(sources):
        if not (isinstance(source, dict) and isinstance(source.get("recipe"), str)):
            continue
        place = ("sources", index, "recipe")
        path = places.path.parent / Path(source["recipe"]).expanduser()
        if not (path := path / "recipe.yaml" if path.is_dir() else path).is_file():
            raise places.error(place, f"there is no recipe {shown(path)}.")
        if path.resolve() in readers:
            raise places.error(place, f"{shown(path)} would be its own source.")
        if any(each.path.resolve() == path.resolve() for each in found.values()):
            raise places.error(place, "is named twice, and a document is read only once.")
        found[index] = load(path)
    return found


def check_apart(own: Recipe, others: list[Recipe], place: Place) -> None:
    """Recipes that are built together must not share a name or an output."""
    for one, other in combinations([own, *others], 2):
        clash = one.output == other.output or one.name == other.name
        if clash and (one is own or one.path.resolve() != other.path.resolve()):
            problem = (
                f"{shown(one.path)} and {shown(other.path)} need different `name`s and `output`s."
            )
            raise own.places.error(place, problem)


def translated_into(stages: list[Any]) -> str | None:
    """The language that a recipe's first stage writes in, if it names one. It is looked up before
    the stages are loaded, since it decides their partitions."""
    settings = stages[0].get("rewrite") if stages and isinstance(stages[0], dict) else None
    return language_named(str(settings.get("to"))) if isinstance(settings, dict) else None


def check_translations(recipe: Recipe) -> None:
    """A document stays in its partition, so it is filed under the language that it will be in."""
    for index, entry in enumerate(recipe.stages):
        stages: list[Any] = [entry.base, *entry.by_scope.values()] * (entry.kind == "rewrite")
        if not (into := {stage.to for stage in stages if stage.to}):
            continue
        if index:
            problem = (
                "a `rewrite` with `to` has to come first, or earlier stages would take the text "
                "for that language. Put them in a recipe of their own, and name it as `recipe:` "
                "under `sources`."
            )
            raise recipe.places.error(("stages", index), problem)
        if into != set(recipe.languages) or len(into) > 1:
            problem = f"the corpus will be in {min(into)} alone. Take `languages` out."
            raise recipe.places.error(("languages",), problem)
