"""The settings of the embedded judge, and of distilling."""

from pathlib import Path
from typing import Annotated

from pydantic import Field, field_validator

from corpus_assets.core.keys import Affects
from corpus_assets.core.settings import RecipePath, Settings, Share


class Distill(Settings):
    # The share of each language's documents whose fate is the one that the LLM would give.
    agreement: Annotated[float, Field(ge=0.5, le=1)] = 0.95


class EmbeddedSettings(Settings):
    weights: RecipePath | None = None
    # Null stands for the threshold that came with the model.
    threshold: Annotated[Share | None, Affects.DECISIONS] = None
    topic_model: str | None = None
    topic_threshold: Annotated[float | None, Affects.DECISIONS] = None

    @field_validator("weights")
    @classmethod
    def _exists(cls, path: Path | None) -> Path | None:
        if path and not path.is_file():
            raise ValueError(f"there is no file {path}. `corpus judge train` makes one.")
        return path
