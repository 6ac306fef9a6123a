"""Removes page furniture, such as running heads, page numbers and stamps, from a scanned or
transcribed book, and reflows its paragraphs."""

from typing import Annotated, Any, ClassVar

import polars as pl

from corpus_assets.core.columns import AUDIT, EDITED, Column, Columns, tally
from corpus_assets.core.context import Context
from corpus_assets.core.counts import Check, Counts
from corpus_assets.core.keys import Affects
from corpus_assets.core.numerals import in_digits
from corpus_assets.core.settings import Share
from corpus_assets.core.stage import WHOLE_CONTEXT, Stage
from corpus_assets.core.tables import decisions, measured_rows
from corpus_assets.stages import brake
from corpus_assets.stages.intact import content_intact
from corpus_assets.text.numbers import in_words


class CleanBook(Stage):
    ignores: ClassVar = WHOLE_CONTEXT
    columns: ClassVar[Columns] = {
        **EDITED,
        **AUDIT,
        "lines_removed": tally("Lines removed, of any kind"),
        "boilerplate_lines": tally("Lines of licences, stamps, notes and modern headers removed"),
        "running_heads": tally("Running heads removed"),
        "page_numbers": tally("Page numbers and page markers removed"),
        "front_matter_lines": tally("Lines of covers, title pages and contents removed"),
        "hyphens_joined": tally("Words joined over a line end"),
        **brake.FLAGGED,
        "words_in": tally("Words in the body before cleaning; a word in two halves is one"),
        "words": tally("Words in the body kept"),
        "numbers_in": tally("Numbers in the body before cleaning"),
        "numbers": tally("Numbers in the body kept"),
        "damaged": tally("Documents whose body changed"),
        "artefact_share": Column(pl.Float64, "Share of OCR noise in what is left", between=(0, 1)),
        "empty": Column(pl.Boolean, "Whether nothing is left"),
    }
    own_checks: ClassVar = brake.CHECKS | {
        "content_intact": "The words and numbers are as before, apart from what the audit lists."
    }
    version: ClassVar = 2

    max_artefact_share: Annotated[Share, Affects.DECISIONS] = 0.5
    front_matter: bool = True
    reflow: bool = True

    def describe(self) -> str:
        front = "front matter, " if self.front_matter else ""
        reflows = " Joins hyphenated words and reflows paragraphs." if self.reflow else ""
        return (
            "Removes digitisers' notices, library stamps, transcribers' notes, "
            f"{front}running heads and page numbers.{reflows} Drops texts that are "
            f"over {self.max_artefact_share:.0%} OCR artefacts, or have nothing left."
        )

    def measure(self, documents: pl.DataFrame, context: Context) -> pl.DataFrame:
        from corpus_assets.stages.clean_book.clean import clean
        from corpus_assets.stages.clean_book.proof import compared

        def measure_one(text: str) -> dict[str, Any]:
            row = clean(text, front_matter=self.front_matter, reflow=self.reflow)
            return row | compared(text, row.get("text", text), row["audit"], row["hyphens_joined"])

        return measured_rows(documents["text"], measure_one, self.columns)

    def checks(self, counts: Counts) -> list[Check]:
        return [brake.none_flagged(counts), content_intact(counts, ("words", "numbers"))]

    def limits(self, context: Context, fitted: pl.DataFrame | None) -> list[tuple[str, str, float]]:
        return [("artefact_share", "max", self.max_artefact_share)]

    def decide(self, measured: pl.DataFrame, context: Context) -> pl.DataFrame:
        share, bound = pl.col("artefact_share"), self.max_artefact_share
        words = pl.concat_str(
            pl.lit("artefact_share "), in_words(share), pl.lit(f" > {in_digits(bound)}")
        )
        return decisions(
            measured,
            [
                ("empty", pl.col("empty"), pl.lit("nothing is left after cleaning")),
                ("ocr_artefacts", share > bound, words),
            ],
        )
