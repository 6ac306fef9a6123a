"""One arm of a comparison: what `A.yaml`, `A.yaml:STAGE`, `A.yaml@VERSION` or a path stands for."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from corpus_assets.core.categories import BUILT_IN
from corpus_assets.core.errors import suggest
from corpus_assets.core.places import Place, Places, shown
from corpus_assets.recipe.mixture import Mixture, version_path
from corpus_assets.recipe.model import Recipe
from corpus_assets.sources.settings import Source
from corpus_assets.store.files import Store
from corpus_assets.store.paths import AnyPath
from corpus_assets.store.versions import names_in

NAMED = re.compile(r"(?P<path>.+?\.ya?ml)(?::(?P<part>[\w-]+)|@(?P<version>[^/]+))?")


@dataclass(frozen=True)
class Arm:
    name: str  # as the user wrote it
    slug: str  # in the names of its asset and its partitions
    recipe: Recipe
    part: str  # the stage whose survivors it has, or a mixture's phase


def arm_of(
    name: str,
    given: str | dict[str, Any],
    slug: str,
    place: Place,
    load: Callable[[Path], Recipe],
    plain: Callable[[Source], Recipe],
    places: Places,
) -> Arm:
    """`plain` makes a recipe without stages of a source."""
    folder = places.path.parent
    if isinstance(given, str) and (folder / Path(given).expanduser() / "recipe.yaml").is_file():
        is_version = (folder / Path(given).expanduser() / "version.json").is_file()
        given = given if is_version else f"{given}/recipe.yaml"
    if not (named := isinstance(given, str) and NAMED.fullmatch(given)):
        keys = {"other_languages": "keep"} | ({"path": given} if isinstance(given, str) else given)
        source = places.validate(Source, keys, place, {"folder": folder, "categories": BUILT_IN})
        return Arm(name, slug, plain(source), "documents")
    if not (path := folder / Path(named["path"]).expanduser()).is_file():
        raise places.error(place, f"there is no recipe {shown(path.resolve())}.")
    recipe = load(path)
    if version := named["version"]:
        if isinstance(recipe, Mixture):
            problem = (
                "for a version of a mixture, name a phase's files: VERSION/PHASE/parquet/*.parquet."
            )
            raise places.error(place, problem)
        if version not in (known := names_in(Store(recipe.output, recipe.masks))):
            problem = f"{path.name} has no version `{version}`. {suggest(version, known)}"
            raise places.error(place, problem)
        source = Source(path=version_path(recipe, version, folder), dataset=slug)
        partitions = {"languages": recipe.languages, "categories": recipe.categories}
        return Arm(name, slug, replace(plain(source), **partitions), "documents")  # type: ignore[arg-type]
    parts = ["documents", *(entry.name for entry in recipe.stages)]
    if isinstance(recipe, Mixture):
        parts = list(recipe.phases)
        if not named["part"] and len(parts) > 1:
            raise places.error(place, f"name one of its phases, as in {path.name}:{parts[0]}.")
    if (part := named["part"] or parts[-1]) not in parts:
        kind = "phase" if isinstance(recipe, Mixture) else "stage"
        raise places.error(place, f"{path.name} has no {kind} `{part}`. {suggest(part, parts)}")
    return Arm(name, slug, recipe, part)


def slugs_of(names: list[str]) -> list[str]:
    slugs: list[str] = []
    for number, name in enumerate(names, 1):
        words = re.findall(r"[A-Za-z0-9]+", re.sub(r"(/recipe)?\.ya?ml", "", name))
        slug = "_".join(words[-3:]) or "arm"
        slugs.append(f"{slug}_{number}" if slug in slugs or slug == "arm" else slug)
    return slugs


def recipes_of(arms: list[Arm]) -> list[Recipe]:
    return [each for arm in arms for each in (*arm.recipe.built_on, arm.recipe)]


def named_apart(arms: list[Arm], taken: str) -> list[Arm]:
    """Copies of one project often have the same names, which their assets cannot."""
    names: dict[AnyPath, str] = {}
    for recipe in recipes_of(arms):
        name, number = recipe.name, 1
        while recipe.output not in names and name in (taken, *names.values()):
            name = f"{recipe.name}_{(number := number + 1)}"
        names.setdefault(recipe.output, name)

    def renamed(recipe: Recipe) -> Recipe:
        changes: dict[str, Any] = {"upstream": {n: renamed(r) for n, r in recipe.upstream.items()}}
        if isinstance(recipe, Mixture):
            changes["components"] = [
                replace(c, recipe=renamed(c.recipe)) for c in recipe.components
            ]
        return replace(recipe, name=names[recipe.output], renamed_from=recipe.name, **changes)

    return [replace(arm, recipe=renamed(arm.recipe)) for arm in arms]
