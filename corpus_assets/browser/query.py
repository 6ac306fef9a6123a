"""A view of the documents, as its address gives it."""

from typing import Literal
from urllib.parse import urlencode

from pydantic import BaseModel, Field


class Query(BaseModel):
    q: str | None = Field(None, max_length=1000)  # a phrase, an id, a key or an address
    fate: Literal["kept", "dropped"] | None = None
    corpus: str | None = None
    dataset: str | None = None
    category: str | None = None
    language: str | None = None
    stage: str | None = None
    reason: str | None = None
    edited: str | None = None  # by this stage
    label: Literal["good", "bad", "none"] | None = None
    # STAGE.COLUMN, and its range. A carried column may hold text, such as dates.
    column: str | None = None
    min: str | None = None
    max: str | None = None
    seed: int | None = Field(None, ge=0, lt=2**63)  # for a random order
    page: int = Field(1, ge=1, le=10**12)
    all: bool = False  # search on to the end, though the page is full

    def address(self, **changes: object) -> str:
        """The query string of this view with these changes, from its first page."""
        values = self.model_dump(exclude_defaults=True, exclude={"page"}) | changes
        given = {name: value for name, value in values.items() if value not in (None, "")}
        return f"?{urlencode(given)}" if given else "?"
