"""One entry of a recipe's `sources`."""

import re
from collections.abc import Iterable
from typing import Annotated, Any, Literal

from pydantic import (
    Discriminator,
    Field,
    PositiveFloat,
    PositiveInt,
    Tag,
    field_validator,
    model_validator,
)

from corpus_assets.core.errors import suggest
from corpus_assets.core.partitions import Partition, RecipeCategory, RecipeLanguage, Selector
from corpus_assets.core.reader import Reader
from corpus_assets.core.settings import (
    Encoding,
    KeepRate,
    OneOrMore,
    RecipePath,
    Settings,
    Share,
    Words,
)
from corpus_assets.readers.fields import ID_FIELDS, Wanted
from corpus_assets.readers.formats import RawFormat
from corpus_assets.readers.registry import Format
from corpus_assets.readers.templates import Text, fields_in
from corpus_assets.readers.web import PAGE_COLUMNS
from corpus_assets.readers.web_pages import Extractor
from corpus_assets.sources.conditions import Condition

DatasetName = Annotated[str, Field(pattern=r"^[\w.-]+/([\w.-]|\{category\})+$")]


class FromColumn(Settings):
    column: str


def _form(value: Any) -> str:
    if isinstance(value, dict | FromColumn):
        return "<column>"
    return "<auto>" if value == "auto" else "<name>"


class SampleOverride(Settings):
    where: Selector
    sample: Annotated[int, Field(ge=0)] | None


class Metadata(Settings):
    path: RecipePath
    key: str | None = None
    encoding: Encoding = "utf-8"

    @model_validator(mode="before")
    @classmethod
    def _bare_path(cls, value: Any) -> Any:
        return {"path": value} if isinstance(value, str) else value


class InternetArchive(Settings):
    subjects: OneOrMore[Words] = Field(min_length=1)
    from_year: int = Field(1450, ge=0, le=9999)
    to_year: int = Field(1930, ge=0, le=9999)
    languages: OneOrMore[Words] = []
    collections: OneOrMore[Words] = []
    limit: PositiveInt | None = None
    requests_per_second: PositiveFloat = 1
    retries: int = Field(5, ge=0, le=20)
    url: str = Field("https://archive.org", pattern=r"^https?://[^@?]*[^/]$")


class Source(Settings):
    path: str | None = Field(None, min_length=1)
    huggingface: DatasetName | None = None
    modelscope: DatasetName | None = None
    revision: Words | None = None
    internet_archive: InternetArchive | None = None
    recipe: RecipePath | None = None
    metadata: Metadata | None = None
    exclude: OneOrMore[str] = []
    format: Format | None = None
    encoding: Encoding = "utf-8"
    text: Text = "text"
    html: OneOrMore[Words] = []
    extractor: Extractor = "careful"
    id: str | None = None
    columns: OneOrMore[Words] = []
    category: (
        Annotated[
            Annotated[FromColumn, Tag("<column>")]
            | Annotated[Literal["auto"], Tag("<auto>")]
            | Annotated[RecipeCategory, Tag("<name>")],
            Discriminator(_form),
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
    other_languages: Literal["drop", "keep"] = "drop"
    dataset: str | None = None
    where: dict[str, Condition] = {}
    sample: Annotated[int, Field(ge=0)] | None = None
    overrides: list[SampleOverride] = []
    max_unreadable: Share | None = None
    keep_rate: KeepRate | None = None

    @model_validator(mode="before")
    @classmethod
    def _short_forms(cls, value: Any) -> Any:
        if isinstance(value, dict) and (html := value.get("html")) and "text" not in value:
            if isinstance(html, bool):
                raise ValueError("`html` names the column that holds HTML, as in `html: body`.")
            return value | {"text": html}
        return {"path": value} if isinstance(value, str) else value

    @field_validator("path")
    @classmethod
    def _usable_path(cls, path: str | None) -> str | None:
        if "://" in (path or "").removeprefix("s3://"):
            raise ValueError(
                "must be local or on s3://. For a hub, use `huggingface` or `modelscope`."
            )
        for name in re.findall(r"\{([^{},]*)\}", path or ""):
            if name not in ("category", "language"):
                fix = suggest(name, ["category", "language"])
                raise ValueError(f"`{{{name}}}` is not a placeholder. {fix}")
        return path

    @model_validator(mode="after")
    def _has_one_origin(self) -> "Source":
        origins = [self.huggingface, self.modelscope, self.internet_archive, self.recipe]
        if sum(each is not None for each in [*origins, None if self.hub else self.path]) != 1:
            raise ValueError(
                "needs one of `path`, `huggingface`, `modelscope`, `internet_archive`, `recipe`."
            )
        if self.revision and not self.hub:
            raise ValueError("`revision` goes with `huggingface` or `modelscope`.")
        if self.internet_archive and (
            extra := self.model_fields_set & {"metadata", "format", "exclude"}
        ):
            raise ValueError(f"`{min(extra)}` goes with `path`, not with `internet_archive`.")
        if self.recipe and (
            extra := self.model_fields_set & {"metadata", "format", "exclude", "encoding"}
        ):
            raise ValueError(f"`{min(extra)}` goes with `path`, not with `recipe`.")
        parts = fields_in(self.text) or [self.text]
        for name in (name for name in self.html if name.lower() not in map(str.lower, parts)):
            raise ValueError(
                f"`html` names `{name}`, which is not in `text`. {suggest(name, parts)}"
            )
        return self

    @property
    def hub(self) -> str | None:
        return "huggingface" if self.huggingface else "modelscope" if self.modelscope else None

    @property
    def hub_dataset(self) -> str | None:
        return self.huggingface or self.modelscope

    @property
    def is_remote(self) -> bool:
        return bool(self.hub) or (self.path or "").startswith("s3://")

    @property
    def named_columns(self) -> list[str]:
        """The columns that route and select documents."""
        routes = [each for each in (self.category, self.language) if isinstance(each, FromColumn)]
        return [*(route.column for route in routes), *self.where]

    def wanted(self, others: Iterable[str] = ()) -> Wanted:
        """The fields to read, with these further ones."""
        ids = (self.id,) if self.id else ID_FIELDS
        others = tuple(dict.fromkeys([*others, *self.named_columns]))
        typed, html = tuple(dict.fromkeys(self.columns)), tuple(self.html)
        return Wanted(self.text, ids, others, typed=typed, html=html, extractor=self.extractor)

    def for_reader(self, reader: type[Reader]) -> "Source":
        """With the columns that pages have without being asked."""
        is_table = not issubclass(reader, RawFormat)
        own = PAGE_COLUMNS if is_table and self.text in self.html else reader.columns
        listed = [name.lower() for name in self.columns]
        columns = [*self.columns, *(name for name in own if name not in listed)]
        return self.model_copy(update={"columns": columns, "html": self.html if is_table else []})

    def sample_of(self, partition: Partition) -> int | None:
        sizes = [each.sample for each in self.overrides if each.where.matches(partition)]
        return [self.sample, *sizes][-1]
