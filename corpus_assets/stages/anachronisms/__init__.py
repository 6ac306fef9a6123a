"""Drops documents that use a term or give a date from after the cutoff."""

from typing import Annotated, Any, ClassVar

import polars as pl
import pyarrow as pa
from pydantic import AfterValidator

from corpus_assets.core.columns import AUDIT, EDITED, Column, Columns, tally
from corpus_assets.core.context import Context
from corpus_assets.core.counts import Check, Counts
from corpus_assets.core.settings import OneOrMore
from corpus_assets.core.stage import WHOLE_CONTEXT, Stage
from corpus_assets.core.tables import decisions, measured_rows
from corpus_assets.stages import brake
from corpus_assets.stages.anachronisms.terms import Term, Words, Year, list_digest, searchable


class Anachronisms(Stage):
    ignores: ClassVar = WHOLE_CONTEXT
    columns: ClassVar[Columns] = {
        **EDITED,
        **AUDIT,
        "anachronisms": Column(
            pl.String, "The terms and dates, where they are enough to drop it", nullable=True
        ),
        "lines_removed": tally("Lines of modern notes, headers, URLs and ISBNs removed or cut"),
        **brake.FLAGGED,
        "term_hits": tally("Uses of terms from after the cutoff"),
        "date_hits": tally("Dates after the cutoff that count as evidence"),
    }
    own_checks: ClassVar = brake.CHECKS
    version: ClassVar = 2

    # The last year allowed.
    cutoff: Year = 1930
    add: OneOrMore[Term] = []
    allow: OneOrMore[Annotated[Words, AfterValidator(searchable)]] = []

    def describe(self) -> str:
        added = ", ".join(f"`{each.term}`" for each in self.add)
        allowed = ", ".join(f"`{each}`" for each in self.allow)
        return (
            "Strips transcribers' notes, modern headers and lines with a URL or an ISBN. Then "
            f"drops documents that show knowledge from after {self.cutoff}: one term with no "
            "earlier sense, two weaker terms, or enough dates in running text."
            + (f" Added to the built-in terms: {added}." if added else "")
            + (f" Allowed: {allowed}." if allowed else "")
        )

    def depends_on(self, context: Context) -> Any:
        return list_digest()

    def measure(self, documents: pl.DataFrame, context: Context) -> pl.DataFrame:
        from corpus_assets.stages.anachronisms.examine import examine
        from corpus_assets.stages.anachronisms.search import searcher

        search = searcher(self.cutoff, tuple(self.add), tuple(self.allow))
        edits: list[tuple[bytes | None, int | None]] = []

        def row(text: str) -> dict[str, Any]:
            found = examine(text, search)
            edits.append(found.pop("edit"))
            return found

        table = measured_rows(documents["text"], row, self.columns).drop(*EDITED)
        # Not by expressions, which copy the text of a shard of one book several times.
        texts = pl.Series("text", pa.array([text for text, _ in edits], pa.large_string()))
        chars = pl.Series("chars", [chars for _, chars in edits], pl.Int64)
        return pl.DataFrame([texts, chars]).hstack(table)

    def checks(self, counts: Counts) -> list[Check]:
        return [brake.none_flagged(counts)]

    def decide(self, measured: pl.DataFrame, context: Context) -> pl.DataFrame:
        found = pl.col("anachronisms")
        return decisions(measured, [("anachronism", found.is_not_null(), found)])
