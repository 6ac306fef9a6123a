"""Loads a recipe and refuses a wrong one. Nothing here reads a source or imports Dagster."""

import os
from functools import cache, partial, reduce
from pathlib import Path
from typing import Any, Literal

from pydantic import ConfigDict, Field, create_model

from corpus_assets.core.errors import CorpusError, suggest
from corpus_assets.core.export import Export
from corpus_assets.core.languages import DEFAULT_LANGUAGES
from corpus_assets.core.partitions import LanguageName, Partition, Scope, ScopeSelector
from corpus_assets.core.places import Place, Places, read_yaml, shown
from corpus_assets.core.plugins import Registry
from corpus_assets.core.settings import Name, OneOrMore, Settings
from corpus_assets.readers.patterns import to_nothing
from corpus_assets.recipe.added_columns import check_added_columns, with_selections_resolved
from corpus_assets.recipe.categories import implied_categories, known_categories, listed_categories
from corpus_assets.recipe.framing import Framed
from corpus_assets.recipe.lineage import (
    check_apart,
    check_translations,
    translated_into,
    upstream_of,
)
from corpus_assets.recipe.mixture import Mixture, MixtureTop, mixture_of
from corpus_assets.recipe.model import Recipe, StageEntry
from corpus_assets.recipe.operation import Operation
from corpus_assets.recipe.registries import EXPORTS, STAGES, export_fault, shaped, stage_fault
from corpus_assets.sources.handed import handover_name
from corpus_assets.sources.settings import Source
from corpus_assets.stages.score import Score
from corpus_assets.stages.select import Select
from corpus_assets.stages.tokens import Tokens
from corpus_assets.store.paths import AnyPath
from corpus_assets.store.s3 import S3Path

FIXED_STEPS = ("harvest", "documents", "tokens", "ledger", "audit", "export", "report")


class _Top(Operation, Framed):
    languages: OneOrMore[LanguageName] = Field([*DEFAULT_LANGUAGES], min_length=1)
    categories: OneOrMore[Any] | None = Field(None, min_length=1)
    tokenizer: str | None = None
    tokens: Literal["after", "before_and_after"] | None = None
    sources: OneOrMore[Any] = Field(min_length=1)
    stages: list[Any] | None = None
    exports: OneOrMore[Any] = ["parquet"]


class _Override(Settings):
    model_config = ConfigDict(extra="allow")
    where: ScopeSelector


class _Entry(Settings):
    """The keys that every stage takes."""

    name: Name | None = None
    only: ScopeSelector = ScopeSelector()
    overrides: list[_Override] = []


def load_recipe(path: str | Path, readers: tuple[Path, ...] = ()) -> Recipe:
    """`readers` are the recipes that name this one as a source or a component."""
    path = Path(os.path.abspath(path))  # noqa: PTH100 - a linked recipe keeps the link's folder
    if path.is_dir():
        path /= "recipe.yaml"
    data, places = read_yaml(path)
    if not isinstance(data, dict):
        raise CorpusError(f"{path.name} is not a recipe. `corpus init FOLDER` writes one.")
    if "compare" in data:
        raise CorpusError(f"{shown(path)} is a comparison, and no corpus. Name one of its arms.")
    if "components" in data or "phases" in data:
        if readers:
            raise CorpusError(f"{shown(path)} is a mixture, and cannot be a component or a source.")
        return _mixture(places.validate(MixtureTop, data, (), {}), places)
    top = places.validate(_Top, data, (), {})
    readers = (*readers, path.resolve())
    upstream = upstream_of(top.sources, places, readers, partial(load_recipe, readers=readers))
    into = translated_into(top.stages or [])
    languages = _languages(top, upstream, into)
    known = known_categories(upstream)
    listed = top.categories and listed_categories(top.categories, places, known)
    context = {"folder": path.parent, "languages": languages, "categories": listed or known}
    sources = [
        places.validate(Source, entry, ("sources", index), context)
        for index, entry in enumerate(top.sources)
    ]
    if into in languages:
        sources = [each.model_copy(update={"language": each.language or into}) for each in sources]
    categories = context["categories"] = listed or implied_categories(
        sources, path.parent, upstream
    )
    partitions = [Partition(slug, language) for slug in categories for language in languages]
    stages = [
        _stage(entry, ("stages", index), partitions, places, context)
        for index, entry in enumerate(top.stages or [])
    ]
    columns = [name for each in sources for name in each.columns]
    columns += [name for each in upstream.values() for name in each.column_names]
    stages = with_selections_resolved(stages, columns)
    exports = _exports(top.exports, places, in_mixture=False)
    tokens = None
    if top.tokens or any(export.needs_tokens for export in exports.values()):
        counter = Tokens(before=top.tokens == "before_and_after")
        tokens = StageEntry.everywhere("tokens", counter, partitions)
    recipe = Recipe(
        places=places,
        name=top.name,
        output=output_of(top, places),
        languages=languages,
        categories=categories,
        tokenizer=top.tokenizer,
        framing=top.framing,
        seed=top.seed,
        engine=top.engine,
        schedule=top.schedule,
        watch=top.watch,
        sources=sources,
        stages=stages,
        tokens=tokens,
        exports=exports,
        upstream=upstream,
    )
    check_apart(recipe, recipe.built_on, ("sources",))
    _check_names(recipe)
    _check_needs(recipe)
    check_added_columns(recipe)
    check_translations(recipe)
    return recipe


def _languages(top: _Top, upstream: dict[int, Recipe], translated: str | None) -> list[str]:
    languages: list[str] = [*top.languages]
    if "languages" not in top.model_fields_set and translated:
        return [translated]
    if "languages" not in top.model_fields_set and upstream:
        languages = languages if len(upstream) < len(top.sources) else []
        languages += [name for each in upstream.values() for name in each.languages]
    return list(dict.fromkeys(languages))


def output_of(top: Operation, places: Places) -> AnyPath:
    if top.output and top.output.startswith("s3://"):
        return S3Path.parse(top.output)
    output = places.path.parent / Path(top.output or f"build/{top.name}").expanduser()
    # Otherwise a new store would be made where an unmounted disk belongs.
    for link in (each for each in (output, *output.parents) if each.is_symlink()):
        if not link.exists():
            raise places.error(("output",), f"{to_nothing(link)} Or make that folder.")
    return output.resolve()


def _exports(entries: list[Any], places: Places, in_mixture: bool) -> dict[str, Export]:
    exports: dict[str, Export] = {}
    for index, entry in enumerate(entries):
        kind, settings, place = _kind(entry, EXPORTS, ("exports", index), places)
        if kind in exports:
            raise places.error(("exports", index), f"`{kind}` is listed twice.")
        model = EXPORTS[kind].in_mixture() if in_mixture else EXPORTS[kind]
        export = places.validate(model, settings, place, {"folder": places.path.parent})
        if fault := export_fault(export, list(exports.values())):
            raise places.error(place, fault)
        exports[kind] = export
    return exports


def _mixture(top: MixtureTop, places: Places) -> Mixture:
    exports = _exports(top.exports, places, in_mixture=True)
    load = cache(partial(load_recipe, readers=(places.path.resolve(),)))
    mixture = mixture_of(top, output_of(top, places), exports, places, load)
    check_apart(mixture, mixture.built_on, ("components",))
    return mixture


def _kind(entry: Any, kinds: Registry, place: Place, places: Places) -> tuple[str, Any, Place]:
    """Splits `- rules` or `- rules: {...}` into the name, its settings and their place."""
    if isinstance(entry, dict) and len(entry) != 1:
        raise places.error(
            place, f"expected one name, got {list(entry)}. Indent the settings under the name."
        )
    name, settings = next(iter(entry.items())) if isinstance(entry, dict) else (entry, None)
    if str(name) not in kinds:
        raise places.error(place, f"`{name}` is not known. {suggest(str(name), kinds)}")
    return name, {} if settings is None else settings, (*place, name)


def _stage(
    raw: Any, place: Place, partitions: list[Partition], places: Places, context: dict
) -> StageEntry:
    kind, settings, place = _kind(raw, STAGES, place, places)
    stage = shaped(STAGES[kind], settings)
    # One model checks the stage's own keys and the common ones, so that a misspelt `overrides` gets
    # a suggestion too.
    both = create_model("Both", __base__=(stage, _Entry))
    entry: _Entry = places.validate(both, settings, place, context)  # type: ignore[assignment]
    common = _Entry.model_fields.keys() - ({"name"} if issubclass(stage, Score) else set())
    own = {key: value for key, value in settings.items() if key not in common}
    for index, override in enumerate(entry.overrides):
        merged = _merged(own, override.model_extra or {})
        places.validate(stage, merged, (*place, "overrides", index), context)
    selectors = [entry.only, *(override.where for override in entry.overrides)]
    datasets = tuple(sorted({name for each in selectors for name in each.dataset or []}))
    scopes = [Scope(*each, dataset) for each in partitions for dataset in (None, *datasets)]
    by_scope = {}
    for scope in filter(entry.only.covers, scopes):
        changes = [each.model_extra or {} for each in entry.overrides if each.where.covers(scope)]
        by_scope[scope] = places.validate(stage, reduce(_merged, changes, own), place, context)
    base = places.validate(stage, own, place, context)
    if fault := stage_fault(base):
        raise places.error(place, fault)
    # A stage that runs the user's own function is named after that function.
    name = entry.name or getattr(base, "default_name", None) or kind
    return StageEntry(name, kind, base, by_scope, datasets)


def _merged(base: dict, changes: dict) -> dict:
    merged = dict(base)
    for key, value in changes.items():
        both_nested = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = _merged(base[key], value) if both_nested else value
    return merged


def _check_names(recipe: Recipe) -> None:
    handovers = (handover_name(each.name).replace("-", "_") for each in recipe.upstream.values())
    taken = {*FIXED_STEPS, *recipe.exports, *handovers}
    for index, entry in enumerate(recipe.stages):
        for name in entry.step_names:
            if name.replace("-", "_") in taken:
                problem = f"the name `{name}` is taken. Give this stage another `name`."
                raise recipe.places.error(("stages", index), problem)
            taken.add(name.replace("-", "_"))


def _check_needs(recipe: Recipe) -> None:
    unset = "needs the recipe to name a `tokenizer`."
    for index, (kind, export) in enumerate(recipe.exports.items()):
        if export.needs_tokenizer and not recipe.tokenizer:
            raise recipe.places.error(("exports", index), f"`{kind}` {unset}")
        if export.needs_split and not recipe.has_split:
            raise recipe.places.error(("exports", index), f"`{kind}` needs a `split` stage.")
    for index, entry in enumerate(recipe.stages):
        stages = entry.by_scope.values()
        if not recipe.tokenizer and any(
            isinstance(each, Select) and each.tokens for each in stages
        ):
            raise recipe.places.error(("stages", index), f"a budget in `tokens` {unset}")
    if recipe.tokens and not recipe.tokenizer:
        raise recipe.places.error(("tokens",), unset)
