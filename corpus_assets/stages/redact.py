"""Replaces personal details with placeholders."""

from typing import Any, ClassVar

import polars as pl
from pydantic import Field

from corpus_assets.recipe.settings import OneOrMore
from corpus_assets.stages.base import Context, Stage
from corpus_assets.store.schemas import EDITED, Columns, tally
from corpus_assets.text.personal import KINDS, PLACEHOLDERS, Kind, redacted

WORDS: dict[Kind, str] = {
    "email": "e-mail addresses",
    "id_number": "Chinese identity numbers",
    "ip": "public IP addresses",
    "phone": "phone numbers",
}


class Redact(Stage):
    kind: ClassVar = "redact"
    # No audit: it is exported, and could tell nothing that the placeholders do not.
    columns: ClassVar[Columns] = {
        **EDITED,
        **{f"masked_{kind}": tally(f"Masked {words}") for kind, words in WORDS.items()},
    }

    kinds: OneOrMore[Kind] = Field(list(KINDS), min_length=1)

    def describe(self) -> str:
        masks = [f"{WORDS[kind]} with `{PLACEHOLDERS[kind]}`" for kind in sorted(set(self.kinds))]
        return f"Replaces {', '.join(masks)}."

    def measuring(self, context: Context) -> Any:
        return sorted(set(self.kinds))

    def measure(self, documents: pl.DataFrame, context: Context) -> pl.DataFrame:
        return redacted(documents["text"], self.kinds).select(
            "text",
            pl.col("text").str.len_chars().cast(pl.Int64).alias("chars"),
            pl.col(KINDS).name.prefix("masked_"),
        )
