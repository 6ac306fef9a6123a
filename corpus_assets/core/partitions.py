"""Partitions, and the selectors that name some of them."""

import re
from typing import Annotated, NamedTuple

from pydantic import AfterValidator, Field, ValidationInfo

from corpus_assets.core.categories import KNOWN
from corpus_assets.core.errors import suggest
from corpus_assets.core.languages import LANGUAGES, language_named
from corpus_assets.core.settings import OneOrMore, Settings


class Partition(NamedTuple):
    category: str
    language: str

    def __str__(self) -> str:
        return f"{self.category}/{self.language}"


class ArmAndSeed(Partition):
    """A comparison's partition. Its arm stands in the category's place, and its seed in the
    language's."""

    def _asdict(self) -> dict[str, str]:
        return {"arm": self.category, "seed": self.language}


class Scope(NamedTuple):
    """The documents that share a stage's settings."""

    category: str
    language: str
    dataset: str | None = None  # None for every data set that the stage does not name

    @property
    def partition(self) -> Partition:
        return Partition(self.category, self.language)


def _spelt_out(words: str) -> str:
    if not (name := language_named(words)):
        advice = suggest(words, LANGUAGES)
        if not advice.endswith("?"):  # there are too many to list
            advice = "Give its English name or its ISO code, such as `german` or `de`."
        raise ValueError(f"`{words}` is not known. {advice}")
    return name


def _in_recipe(key: str) -> AfterValidator:
    def check(value: str, info: ValidationInfo) -> str:
        listed = (info.context or {}).get(key)
        if listed is None or value in listed:
            return value
        known = value in KNOWN or value in LANGUAGES
        fix = "Add it there." if known else suggest(value, listed)
        raise ValueError(f"`{value}` is not in the recipe's `{key}`. {fix}")

    return AfterValidator(check)


LanguageName = Annotated[str, AfterValidator(_spelt_out)]
RecipeLanguage = Annotated[LanguageName, _in_recipe("languages")]
RecipeCategory = Annotated[str, _in_recipe("categories")]


class Selector(Settings):
    category: OneOrMore[RecipeCategory] | None = None
    language: OneOrMore[RecipeLanguage] | None = None

    def matches(self, partition: Partition) -> bool:
        return (self.category is None or partition.category in self.category) and (
            self.language is None or partition.language in self.language
        )


def dataset_name(name: str) -> str:
    """A placeholder that is not filled in stands for every value, so it is written as `*`."""
    return re.sub(r"\{(category|language)\}", "*", name)


# A recipe may name a data set as it is shown, or with the placeholder of its source's pattern.
RecipeDataset = Annotated[str, Field(coerce_numbers_to_str=True), AfterValidator(dataset_name)]


class ScopeSelector(Selector):
    dataset: OneOrMore[RecipeDataset] | None = None

    def covers(self, scope: Scope) -> bool:
        return self.matches(scope.partition) and (
            self.dataset is None or scope.dataset in self.dataset
        )
