"""One entry of a recipe's `sources`."""

import re
from typing import Annotated, Any, Literal

import webencodings
from pydantic import Discriminator, Field, Tag, field_validator, model_validator

from corpus_assets.errors import suggest
from corpus_assets.recipe.partitions import Partition, RecipeCategory, RecipeLanguage, Selector
from corpus_assets.recipe.settings import OneOrMore, Settings, Share

Format = Literal["parquet", "jsonl", "json", "csv", "tsv", "text"]


class FromColumn(Settings):
    column: str


def _form(value: Any) -> str:
    if isinstance(value, dict | FromColumn):
        return "<column>"
    return "<auto>" if value == "auto" else "<name>"


class Condition(Settings):
    """What `where` asks of one column. A bare value or list stands for `is`."""

    one_of: OneOrMore[Any] | None = Field(None, alias="is")
    min: float | None = None
    max: float | None = None

    @model_validator(mode="before")
    @classmethod
    def _bare_value(cls, value: Any) -> Any:
        return value if isinstance(value, dict) else {"is": value}

    @model_validator(mode="after")
    def _asks_something(self) -> "Condition":
        if not self.model_dump(exclude_none=True):
            raise ValueError("give a value, a list of values, or `min` and `max`.")
        return self


class SampleOverride(Settings):
    where: Selector
    sample: Annotated[int, Field(ge=0)] | None


class Source(Settings):
    path: str = Field(min_length=1)
    exclude: OneOrMore[str] = []
    format: Format | None = None
    encoding: str = "utf-8"
    text: str = "text"
    id: str | None = None
    category: (
        Annotated[
            Annotated[FromColumn, Tag("<column>")] | Annotated[RecipeCategory, Tag("<name>")],
            Discriminator(lambda value: _form(value).replace("auto", "name")),
        ]
        | None
    ) = None
    language: (
        Annotated[
            Annotated[FromColumn, Tag("<column>")]
            | Annotated[Literal["auto"], Tag("<auto>")]
            | Annotated[RecipeLanguage, Tag("<name>")],
            Discriminator(_form),
        ]
        | None
    ) = None
    dataset: str | None = None
    where: dict[str, Condition] = {}
    sample: Annotated[int, Field(ge=0)] | None = None
    overrides: list[SampleOverride] = []
    max_unreadable: Share | None = None

    @model_validator(mode="before")
    @classmethod
    def _bare_path(cls, value: Any) -> Any:
        return {"path": value} if isinstance(value, str) else value

    @field_validator("path")
    @classmethod
    def _usable_path(cls, path: str) -> str:
        if "://" in path:
            raise ValueError("only local files can be read. Download them first.")
        for name in re.findall(r"\{([^{}]*)\}", path):
            if name not in ("category", "language"):
                fix = suggest(name, ["category", "language"])
                raise ValueError(f"`{{{name}}}` is not a placeholder. {fix}")
        return path

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, label: str) -> str:
        if webencodings.lookup(label) is None:
            raise ValueError(f"unknown encoding `{label}`. {suggest(label, webencodings.LABELS)}")
        return label

    @property
    def named_columns(self) -> list[str]:
        """The columns that route and select documents."""
        routes = [each for each in (self.category, self.language) if isinstance(each, FromColumn)]
        return [*(route.column for route in routes), *self.where]

    def sample_of(self, partition: Partition) -> int | None:
        sizes = [each.sample for each in self.overrides if each.where.matches(partition)]
        return [self.sample, *sizes][-1]
