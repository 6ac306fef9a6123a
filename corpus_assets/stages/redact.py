"""Replaces personal details with placeholders."""

from typing import ClassVar

import polars as pl
import polars.selectors as cs
from pydantic import Field

from corpus_assets.core.columns import EDITED, Columns, carried, tally
from corpus_assets.core.context import Context
from corpus_assets.core.settings import OneOrMore
from corpus_assets.core.stage import WHOLE_CONTEXT, Stage
from corpus_assets.core.traits import Trait
from corpus_assets.text.personal import KINDS, PLACEHOLDERS, Kind, redacted, redacted_column

WORDS: dict[Kind, str] = {
    "email": "e-mail addresses",
    "id_number": "Chinese identity numbers",
    "ip": "public IP addresses",
    "phone": "phone numbers",
}


class Redact(Stage):
    ignores: ClassVar = WHOLE_CONTEXT
    # This stage keeps no audit: audits are exported, so one could safely say no more than the
    # placeholders do.
    columns: ClassVar[Columns] = {
        **EDITED,
        **{f"masked_{kind}": tally(f"Masked {words}") for kind, words in WORDS.items()},
    }
    version: ClassVar = 2
    traits: ClassVar = Trait.MASKS | Trait.READS_CARRIED | Trait.EDITS_CARRIED

    kinds: OneOrMore[Kind] = Field(list(KINDS), min_length=1)

    def describe(self) -> str:
        masks = [f"{WORDS[kind]} with `{PLACEHOLDERS[kind]}`" for kind in sorted(set(self.kinds))]
        return f"Replaces {', '.join(masks)}."

    def measure(self, documents: pl.DataFrame, context: Context) -> pl.DataFrame:
        table = redacted(documents["text"], self.kinds)
        for column in documents.select(cs.starts_with(carried(""))):
            masks = redacted_column(column, column.name.removeprefix(carried("")), self.kinds)
            table = table.with_columns(
                masks["text"].alias(column.name), *(pl.col(kind) + masks[kind] for kind in KINDS)
            )
        return table.rename({kind: f"masked_{kind}" for kind in KINDS}).with_columns(
            chars=pl.col("text").str.len_chars().cast(pl.Int64)
        )
