"""The terms: the built-in list, which a model wrote, and those that a recipe adds."""

import csv
import hashlib
import re
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from corpus_assets.core.settings import Settings

LIST = Path(__file__).with_name("terms.csv")
LONGEST = 100


def searchable(term: str) -> str:
    if len(re.findall(r"[^\W_]", term)) < 2 or len(term) > LONGEST:
        raise ValueError(
            f"a term needs at least two letters or digits, and at most {LONGEST} characters."
        )
    return term.strip()


Year = Annotated[int, Field(ge=1500, le=2100)]
# YAML reads a bare 1986 as a number.
Words = Annotated[str, BeforeValidator(lambda value: str(value) if type(value) is int else value)]


class Term(Settings):
    term: Annotated[Words, AfterValidator(searchable)]
    # The year in which the term came into use. A term without one counts as after any cutoff.
    year: Year | None = None
    tier: Literal[1, 2, 3, 4] = 1
    # Other ways to write it, which count as the same term.
    spellings: tuple[Annotated[str, AfterValidator(searchable)], ...] = ()

    @model_validator(mode="before")
    @classmethod
    def _bare(cls, value: Any) -> Any:
        return {"term": value} if isinstance(value, str | int) else value


@cache
def built_in() -> list[Term]:
    with LIST.open(encoding="utf-8", newline="") as file:
        return [
            Term.model_validate(
                row
                | {"tier": int(row["tier"]), "spellings": re.findall(r"[^|]+", row["spellings"])}
            )
            for row in csv.DictReader(file)
        ]


def list_digest() -> str:
    return hashlib.sha256(LIST.read_bytes()).hexdigest()


def is_acronym(spelling: str) -> bool:
    """Whether a term is in capitals, and so short that OCR noise or the letters on a diagram could
    spell it by chance."""
    return len(spelling) <= 5 and spelling.isalnum() and spelling.isupper()
