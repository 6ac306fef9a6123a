"""A comparison's recipe: the arms to train on, and the files to score the models on."""

import os
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import combinations
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from corpus_assets.core.context import USUAL_FRAMING
from corpus_assets.core.partitions import ArmAndSeed, Partition
from corpus_assets.core.places import Places, read_yaml, shown
from corpus_assets.core.settings import OneOrMore, Words
from corpus_assets.recipe.arms import Arm, arm_of, named_apart, recipes_of, slugs_of
from corpus_assets.recipe.load import load_recipe, output_of
from corpus_assets.recipe.mixture import of_files
from corpus_assets.recipe.model import Recipe
from corpus_assets.recipe.operation import Operation
from corpus_assets.training.settings import Evaluation, Training

# Where `corpus compare` writes its recipes. Hidden, so that no pattern takes them for documents.
FOLDER = ".comparisons"


class _Top(Operation, Training):
    compare: Annotated[list[Words] | dict[Words, Words | dict[str, Any]], Field(min_length=2)]
    eval: OneOrMore[Evaluation] = Field(min_length=1)
    seeds: Annotated[int, Field(ge=1, le=100)] = 3


@dataclass(frozen=True)
class Comparison(Recipe):
    """It has no sources or stages of its own, and a partition for each arm and seed."""

    arms: list[Arm]
    evaluations: dict[str, Evaluation]
    seeds: int
    training: Training

    @property
    def partitions(self) -> list[Partition]:
        # Seed by seed, so that an interrupted comparison has whole pairs.
        return [ArmAndSeed(arm.slug, str(n)) for n in range(1, self.seeds + 1) for arm in self.arms]

    @property
    def built_on(self) -> list[Recipe]:
        return recipes_of(self.arms)


def load_any(path: str | Path, from_arguments: bool = False) -> Recipe:
    """As `load_recipe`, for the commands that take a comparison too."""
    path = Path(os.path.abspath(path))  # noqa: PTH100 - a linked recipe keeps the link's folder
    data, places = read_yaml(path / "recipe.yaml" if path.is_dir() else path)
    if isinstance(data, dict) and "compare" in data:
        places = replace(places, from_arguments=from_arguments)
        return _comparison(places.validate(_Top, data, (), {"folder": places.path.parent}), places)
    return load_recipe(path)


def _comparison(top: _Top, places: Places) -> Comparison:
    if isinstance(top.compare, list) and len(set(top.compare)) < len(top.compare):
        raise places.error(("compare",), "names an arm twice.")
    given = top.compare if isinstance(top.compare, dict) else {each: each for each in top.compare}
    output, load, arms = output_of(top, places), cache(load_recipe), []
    bare: dict[str, Any] = {"places": places, "tokenizer": None, "framing": USUAL_FRAMING}
    bare |= top.model_dump(include={"seed", "engine", "watch"}) | {"schedule": top.schedule}
    bare |= {"stages": [], "tokens": None}
    for index, (name, slug) in enumerate(zip(given, slugs_of(list(given)), strict=True)):
        place = ("compare", name if isinstance(top.compare, dict) else index)
        store = output / "store" / "components" / slug
        plain = partial(
            of_files, f"{top.name}_{slug}", store, languages=None, bare=bare, place=place
        )
        arms.append(arm_of(name, given[name], slug, place, load, plain, places))
    recipes = recipes_of(arms)
    for one, other in combinations(recipes, 2):
        if one.output == other.output and one.path.resolve() != other.path.resolve():
            problem = (
                f"{shown(one.path)} and {shown(other.path)} need different `name`s or `output`s."
            )
            raise places.error(("compare",), problem)
    if any(each.output == output for each in recipes):
        raise places.error(("name",), "an arm has this output too. Choose another name.")
    return Comparison(
        **bare,
        name=top.name,
        output=output,
        languages=[],
        categories={},
        sources=[],
        exports={},
        arms=named_apart(arms, top.name),
        evaluations=_by_name(top.eval, places),
        seeds=top.seeds,
        training=Training(**top.model_dump(include=set(Training.model_fields))),
    )


def _by_name(evaluations: list[Evaluation], places: Places) -> dict[str, Evaluation]:
    names = [each.name or each.path.name for each in evaluations]
    names = [
        each.name or f"{each.path.parent.name}/{name}" if names.count(name) > 1 else name
        for each, name in zip(evaluations, names, strict=True)
    ]
    if len(set(names)) < len(names):
        raise places.error(("eval",), "two files have one name. Give each a `name`.")
    return dict(zip(names, evaluations, strict=True))
