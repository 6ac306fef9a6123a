"""The settings that every arm of a comparison is trained with, and its evaluation files."""

from typing import Annotated, Literal

from pydantic import Field, PositiveFloat

from corpus_assets.core.settings import Settings, Words
from corpus_assets.readers.named_files import NamedFiles
from corpus_assets.readers.templates import Text

FEWEST_TOKENS, USUAL_TOKENS, MOST_TOKENS = 10_000, 1_000_000, 200_000_000


class Training(Settings):
    # Null stands for `USUAL_TOKENS`, or what the smallest arm has if that is less.
    tokens: Annotated[int, Field(ge=FEWEST_TOKENS, le=MOST_TOKENS)] | None = None
    repeat: bool = False
    model: Words | None = None
    learning_rate: PositiveFloat | None = None
    # Null stands for the CPU, or with a `model` for the GPU if there is one.
    device: Literal["cpu", "cuda"] | None = None

    @property
    def wanted_tokens(self) -> int:
        return self.tokens or USUAL_TOKENS

    @property
    def may_use_gpu(self) -> bool:
        return self.device == "cuda" or (self.device is None and self.model is not None)


class Evaluation(NamedFiles):
    name: Words | None = None
    text: Text | None = None
    question: Words | None = None
    answer: Words | None = None
