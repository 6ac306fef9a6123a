"""Partitions, and the selectors that name some of them."""

from typing import Annotated, Any, Literal, NamedTuple

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo

from corpus_assets.errors import suggest
from corpus_assets.recipe.categories import BUILT_IN
from corpus_assets.recipe.settings import OneOrMore, Settings

LANGUAGES = ("chinese", "english")
LANGUAGE_SPELLINGS = {
    **dict.fromkeys(["chinese", "zh", "zho", "chi", "cmn", "cn", "中文", "汉语"], "chinese"),
    **dict.fromkeys(["english", "en", "eng", "英文", "英语"], "english"),
}


class Partition(NamedTuple):
    category: str
    language: str

    def __str__(self) -> str:
        return f"{self.category}/{self.language}"


class Scope(NamedTuple):
    """The documents that share a stage's settings."""

    category: str
    language: str
    dataset: str | None = None  # None for every data set that the stage does not name

    @property
    def partition(self) -> Partition:
        return Partition(self.category, self.language)


def language_named(words: str) -> str | None:
    """Reads `English`, `zh-CN` and `eng_Latn` alike."""
    return LANGUAGE_SPELLINGS.get(words.strip().lower().replace("_", "-").split("-")[0])


def _spelt_out(value: Any) -> Any:
    return language_named(value) or value if isinstance(value, str) else value


def _in_recipe(key: str) -> AfterValidator:
    def check(value: str, info: ValidationInfo) -> str:
        listed = (info.context or {}).get(key)
        if listed is None or value in listed:
            return value
        known = value in BUILT_IN or value in LANGUAGES
        fix = "Add it there." if known else suggest(value, listed)
        raise ValueError(f"`{value}` is not in the recipe's `{key}`. {fix}")

    return AfterValidator(check)


Language = Annotated[Literal["chinese", "english"], BeforeValidator(_spelt_out)]
RecipeLanguage = Annotated[Language, _in_recipe("languages")]
RecipeCategory = Annotated[str, _in_recipe("categories")]


class Selector(Settings):
    category: OneOrMore[RecipeCategory] | None = None
    language: OneOrMore[RecipeLanguage] | None = None

    def matches(self, partition: Partition) -> bool:
        return (self.category is None or partition.category in self.category) and (
            self.language is None or partition.language in self.language
        )


class ScopeSelector(Selector):
    dataset: OneOrMore[Annotated[str, Field(coerce_numbers_to_str=True)]] | None = None

    def covers(self, scope: Scope) -> bool:
        return self.matches(scope.partition) and (
            self.dataset is None or scope.dataset in self.dataset
        )
