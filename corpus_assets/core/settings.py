"""The base of everything that a recipe can set."""

import re
from pathlib import Path
from typing import Annotated, Any, TypeVar

import webencodings
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationInfo

from corpus_assets.core.errors import suggest

T = TypeVar("T")


class Settings(BaseModel):
    # A class's validator is built when it is first used, since a recipe uses few of them.
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _from_recipe_folder(path: Path, info: ValidationInfo) -> Path:
    return (info.context or {}).get("folder", Path()) / path.expanduser()


OneOrMore = Annotated[list[T], BeforeValidator(_listed)]
Share = Annotated[float, Field(ge=0, le=1)]
RecipePath = Annotated[Path, AfterValidator(_from_recipe_folder)]


Words = Annotated[str, Field(min_length=1, coerce_numbers_to_str=True)]


def _known_encoding(label: str) -> str:
    if webencodings.lookup(label) is None:
        raise ValueError(f"unknown encoding `{label}`. {suggest(label, webencodings.LABELS)}")
    return label


Encoding = Annotated[str, AfterValidator(_known_encoding)]


def first_paragraph(settings: Settings) -> str:
    """The first paragraph of the class's docstring, or the class's name if it has no docstring."""
    kind = type(settings)
    return " ".join((kind.__doc__ or kind.__name__).strip().partition("\n\n")[0].split())


def public_name(model: str) -> str:
    """The name that exports show for a model or a tokenizer. A local folder loses its path."""
    return Path(model).name if model.startswith(("/", "~", ".")) else model


class KeepRate(Settings):
    """The share of a partition that a stage is expected to keep."""

    min: Share = 0.1
    max: Share = 1.0
    blocking: bool = False


def _plain_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]*", name):
        raise ValueError(f"`{name}` names an asset: use English letters, digits, `_` and `-`.")
    return name


Name = Annotated[str, AfterValidator(_plain_name)]


def _column_name(name: str) -> str:
    if not re.fullmatch(r"[^\W_]([\w-]*[^\W_])?", name):
        raise ValueError(f"`{name}` names a column: use letters and digits, joined by `_` or `-`.")
    return name


ColumnName = Annotated[str, AfterValidator(_column_name)]


def _storable(output: str) -> str:
    if "://" in output and not re.match(r"s3://[\w.-]+(/|$)", output):
        raise ValueError("must be a local folder, or s3://BUCKET/PREFIX.")
    return output


Output = Annotated[str, Field(min_length=1), AfterValidator(_storable)] | None
