"""Removes the lines that recur across many documents of one site or data set."""

from typing import Annotated, Any, ClassVar

import polars as pl
from pydantic import Field

from corpus_assets.core.columns import AUDIT, COUNT, EDITED, Column, Columns, carried, tally
from corpus_assets.core.context import Context
from corpus_assets.core.corpus_stage import Fit, Measurements, TwoPassStage
from corpus_assets.core.counts import Check, Counts
from corpus_assets.core.keys import Affects
from corpus_assets.core.settings import Share
from corpus_assets.core.stage import WHOLE_CONTEXT
from corpus_assets.core.tables import decisions, measured_rows
from corpus_assets.core.traits import Trait
from corpus_assets.stages import brake
from corpus_assets.stages.boilerplate import counting, removing
from corpus_assets.text.hosts import host_of


class Boilerplate(TwoPassStage):
    ignores: ClassVar = WHOLE_CONTEXT
    traits: ClassVar = Trait.NATIVE | Trait.READS_CARRIED
    version: ClassVar = 2
    summary_name: ClassVar = "lines"
    columns: ClassVar[Columns] = {
        "site": Column(pl.String, "The host of the document's address", nullable=True),
        "line_hashes": Column(pl.Binary, "A hash of each distinct line", bulky=True),
    }
    fit_name: ClassVar = "recurring_lines"
    fit_columns: ClassVar[Columns] = {
        "line": Column(pl.UInt64, "A hash of the line and of its site or data set"),
        "documents": Column(pl.Int64, "How many documents there have it", between=COUNT),
        "share": Column(pl.Float64, "Their share of the documents there", between=(0, 1)),
    }
    reads_again: ClassVar = ("text", "site")
    own_checks: ClassVar = brake.CHECKS

    # The carried column that has each document's address. Without one, a data set is one site.
    url: str | None = "url"
    min_documents: Annotated[int, Field(ge=2), Affects.DECISIONS] = 10
    # The share of its site's documents that a line needs, to go from the middle of a text.
    min_share_inside: Annotated[Share, Affects.DECISIONS] = 0.5
    # A document with more recurring text than this is a copy or a form, and is left whole.
    max_share: Annotated[Share, Affects.DECISIONS] = 0.5
    # Whether a line must also read like a site's notice or menu. If not, a form's lines go too.
    notices_only: Annotated[bool, Affects.DECISIONS] = True

    @property
    def second_columns(self) -> Columns:
        return {**EDITED, **AUDIT, "lines_removed": tally("Lines removed"), **brake.FLAGGED}

    def describe(self) -> str:
        what = "a notice or a menu" if self.notices_only else "a line"
        return (
            f"Removes {what} that {self.min_documents:,} or more documents of one site or data set "
            "have, where it stands at the start or the end of a document. From the middle it goes "
            f"only if {self.min_share_inside:.0%} of them have it. Headings, code, formulas, "
            f"tables, questions and answers stay. A document of which over {self.max_share:.0%} "
            "recurs is left whole and flagged."
        )

    def remedy(self, reason: str | None) -> str:
        return "raise boilerplate's `min_documents`, or leave the data set out with `only`"

    def depends_on(self, context: Context) -> Any:
        return pl.__version__  # its hash may change with it

    def measure(self, documents: pl.DataFrame, context: Context) -> pl.DataFrame:
        named = [
            n for n in documents.columns if self.url and n.lower() == carried(self.url).lower()
        ]
        url = pl.col(named[0]).cast(pl.String) if named else pl.lit(None, pl.String)
        sites = documents.with_columns(site=host_of(url).str.strip_prefix("www."))
        return sites.select("site", line_hashes=counting.hashes(documents["text"]))

    def fit(self, measurements: Measurements) -> Fit:
        least = min(stage.min_documents for stage in [self, *measurements.settings.values()])
        table = counting.recurring(measurements, least)
        return Fit(table, figures={"recurring_lines": len(table)})

    def measure_again(
        self, documents: pl.DataFrame, fitted: pl.DataFrame, context: Context
    ) -> pl.DataFrame:
        shares = counting.shares_by_line(documents, fitted, self.min_documents)
        rows = iter(shares)

        def cleaned(text: str) -> dict[str, Any]:
            return removing.cleaned(
                text, next(rows), self.min_share_inside, self.max_share, self.notices_only
            )

        return measured_rows(documents["text"], cleaned, self.second_columns)

    def apply(self, measured: pl.DataFrame, fitted: pl.DataFrame, context: Context) -> pl.DataFrame:
        return decisions(measured, [])

    def checks(self, counts: Counts) -> list[Check]:
        return [brake.none_flagged(counts)]
