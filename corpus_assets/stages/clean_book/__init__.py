"""Removes page furniture, such as running heads, page numbers and stamps, from a scanned or
transcribed book, and reflows its paragraphs."""

from typing import Annotated, ClassVar

import polars as pl

from corpus_assets.core.columns import AUDIT, EDITED, Column, Columns, tally
from corpus_assets.core.context import Context
from corpus_assets.core.keys import Affects
from corpus_assets.core.settings import Share
from corpus_assets.core.stage import WHOLE_CONTEXT, Stage
from corpus_assets.core.tables import decisions, measured_rows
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
        "artefact_share": Column(pl.Float64, "Share of OCR noise in what is left", between=(0, 1)),
        "empty": Column(pl.Boolean, "Whether nothing is left"),
    }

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

        return measured_rows(
            documents["text"],
            lambda text: clean(text, front_matter=self.front_matter, reflow=self.reflow),
            self.columns,
        )

    def limits(self, context: Context, fitted: pl.DataFrame | None) -> list[tuple[str, str, float]]:
        return [("artefact_share", "max", self.max_artefact_share)]

    def decide(self, measured: pl.DataFrame, context: Context) -> pl.DataFrame:
        share, bound = pl.col("artefact_share"), self.max_artefact_share
        words = pl.concat_str(pl.lit("artefact_share "), in_words(share), pl.lit(f" > {bound:g}"))
        return decisions(
            measured,
            [
                ("empty", pl.col("empty"), pl.lit("nothing is left after cleaning")),
                ("ocr_artefacts", share > bound, words),
            ],
        )
