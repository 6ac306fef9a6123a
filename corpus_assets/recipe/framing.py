"""The keys that say which tokens stand around each document."""

from typing import Any

from pydantic import Field, field_validator

from corpus_assets.core.context import Framing
from corpus_assets.core.settings import Settings


class Framed(Settings):
    start_token: str | None = None
    end_token: str | None = Field(None, min_length=1)

    @field_validator("start_token", mode="before")
    @classmethod
    def _none(cls, given: Any) -> Any:
        """Runs only if the key is there, so null can mean no token."""
        return "" if given in (None, False, "none") else given

    @property
    def framing(self) -> Framing:
        return self.start_token, self.end_token
