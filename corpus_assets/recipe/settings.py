"""The base of everything that a recipe can set."""

from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationInfo

T = TypeVar("T")


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _from_recipe_folder(path: Path, info: ValidationInfo) -> Path:
    return (info.context or {}).get("folder", Path()) / path.expanduser()


OneOrMore = Annotated[list[T], BeforeValidator(_listed)]
Share = Annotated[float, Field(ge=0, le=1)]
RecipePath = Annotated[Path, AfterValidator(_from_recipe_folder)]
