"""A mixture's recipe: components, and phases that take shares of them."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import ConfigDict, Field, PositiveFloat, PositiveInt

from corpus_assets.core.categories import BUILT_IN, GENERAL
from corpus_assets.core.errors import suggest
from corpus_assets.core.export import Export
from corpus_assets.core.languages import DEFAULT_LANGUAGES, LANGUAGES, PRESUMED
from corpus_assets.core.partitions import LanguageName, Partition
from corpus_assets.core.places import Place, Places
from corpus_assets.core.settings import Name, OneOrMore, RecipePath, Settings, Words
from corpus_assets.mixture.settings import Phase
from corpus_assets.recipe.framing import Framed
from corpus_assets.recipe.model import Recipe
from corpus_assets.recipe.operation import Operation
from corpus_assets.sources.settings import Source
from corpus_assets.store.files import VERSIONS
from corpus_assets.store.paths import AnyPath

RESERVED = ("plan", "ledger", "export")


class MixtureTop(Operation, Framed):
    tokenizer: str
    components: dict[Name, Any] = Field(min_length=1)
    phases: dict[Name, Phase] = Field(min_length=1)
    # How much to hold out of each phase: below 1 a share of its tokens, otherwise a token count.
    validation: Annotated[float, Field(ge=0)] | None = None
    exports: OneOrMore[Any] = Field(["parquet"], min_length=1)


class _Limits(Settings):
    max_epochs: PositiveFloat = 1
    max_chars: PositiveInt | None = None  # longer documents are cut


class _OfRecipe(_Limits):
    recipe: RecipePath
    version: Words | None = None
    categories: OneOrMore[str] | None = None
    languages: OneOrMore[LanguageName] | None = None


class _OfFiles(_Limits):
    model_config = ConfigDict(extra="allow")

    # For files in several languages. Text in any other is filed under the first.
    languages: Annotated[OneOrMore[LanguageName], Field(min_length=1)] | None = None


@dataclass(frozen=True)
class Component:
    name: str
    recipe: Recipe
    partitions: list[Partition]
    max_epochs: float
    max_chars: int | None


@dataclass(frozen=True)
class Mixture(Recipe):
    """A recipe that mixes components. It has no sources, stages or partitions of its own."""

    components: list[Component]
    phases: dict[str, Phase]
    validation: float | None

    @property
    def built_on(self) -> list[Recipe]:
        return [each for component in self.components for each in component.recipe.lineage]


def mixture_of(
    top: MixtureTop,
    output: AnyPath,
    exports: dict[str, Export],
    places: Places,
    load: Callable[[Path], Recipe],
) -> Mixture:
    names = [name.replace("-", "_") for name in top.phases]
    own = [
        f"{name}_{end}".replace("-", "_")
        for name in top.components
        for end in ("cut", "tokens", "pieces")
    ]
    for name, phase in top.phases.items():
        if name in RESERVED or (names + own).count(name.replace("-", "_")) > 1:
            raise places.error(("phases", name), f"the name `{name}` is taken. Choose another.")
        for component in phase.shares.keys() - top.components.keys():
            problem = f"`{component}` is not a component. {suggest(component, top.components)}"
            raise places.error(("phases", name, "shares", component), problem)
    bare = {
        "places": places,
        "tokenizer": top.tokenizer,
        "framing": top.framing,
        "seed": top.seed,
        "engine": top.engine,
        "schedule": top.schedule,
        "watch": top.watch,
        "stages": [],
        "tokens": None,
    }
    components = []
    for name, entry in top.components.items():
        place, context = ("components", name), {"folder": places.path.parent}
        if isinstance(entry, dict) and entry.keys() & {"path", "huggingface", "modelscope"}:
            files = places.validate(_OfFiles, entry, place, context)
            given = {"other_languages": "keep"} | (files.model_extra or {})
            source = places.validate(Source, given, place, context | {"categories": BUILT_IN})
            store = output / "store" / "components" / name
            recipe = of_files(f"{top.name}_{name}", store, source, files.languages, bare, place)
            components.append(
                Component(name, recipe, recipe.partitions, files.max_epochs, files.max_chars)
            )
            continue
        named = places.validate(_OfRecipe, entry, place, context)
        built = _of_recipe(name, named, load(named.recipe), places)
        if named.version:
            place_of_store = output / "store" / "components" / name
            built = _of_version(built, named.version, f"{top.name}_{name}", place_of_store, bare)
        components.append(built)
    return Mixture(
        **bare,  # type: ignore[arg-type]
        name=top.name,
        output=output,
        languages=[],
        categories={},
        sources=[],
        exports=exports,
        components=components,
        phases=top.phases,
        validation=top.validation,
    )


def of_files(
    name: str,
    output: AnyPath,
    source: Source,
    languages: list[str] | None,
    bare: dict[str, Any],
    place: Place,
) -> Recipe:
    """Turns plain files into a recipe with no stages, whose messages name `place`."""
    one_category = source.category in list(BUILT_IN) or not (
        source.category or "{category}" in str(source.path)
    )
    slugs = [str(source.category or GENERAL)] if one_category else list(BUILT_IN)
    if source.language in list(LANGUAGES):
        languages = [str(source.language)]
    places: Places = bare["places"]
    bare = bare | {"places": places.moved(("sources", 0), place)}
    return Recipe(
        **bare,
        name=name,
        output=output,
        languages=list(dict.fromkeys(languages or sorted(DEFAULT_LANGUAGES, key=PRESUMED.__ne__))),
        categories={slug: BUILT_IN[slug] for slug in slugs},
        sources=[source],
        exports={},
    )


def _of_version(
    component: Component, version: str, name: str, output: AnyPath, bare: dict[str, Any]
) -> Component:
    """Reads the component from a version of its recipe's corpus, as plain files."""
    theirs = component.recipe
    source = Source(
        path=version_path(theirs, version, bare["places"].path.parent), dataset=component.name
    )
    recipe = replace(
        of_files(name, output, source, theirs.languages, bare, ("components", component.name)),
        categories=theirs.categories,
    )
    return replace(component, recipe=recipe)


def version_path(recipe: Recipe, version: str, start: Path) -> str:
    """A version's folder, as a recipe in the folder `start` would name it."""
    folder = recipe.output / VERSIONS / version
    return os.path.relpath(folder, start.resolve()) if isinstance(folder, Path) else str(folder)


def _of_recipe(name: str, entry: _OfRecipe, recipe: Recipe, places: Places) -> Component:
    chosen = {"categories": entry.categories, "languages": entry.languages}
    for key, values in chosen.items():
        for value in set(values or []) - set(listed := getattr(recipe, key)):
            problem = f"`{value}` is not in {entry.recipe.name}. {suggest(value, listed)}"
            raise places.error(("components", name, key), problem)
    partitions = [
        each
        for each in recipe.partitions
        if each.category in (entry.categories or recipe.categories)
        and each.language in (entry.languages or recipe.languages)
    ]
    return Component(name, recipe, partitions, entry.max_epochs, entry.max_chars)
