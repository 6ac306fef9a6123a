"""Drops copies across all partitions: by id, by text, by near text, and paragraph by paragraph."""

from typing import Annotated, Any, ClassVar, Literal

import polars as pl
from pydantic import Field, PositiveInt

from corpus_assets.core.columns import (
    AUDIT,
    DECISIONS,
    DUPLICATE_OF,
    EDITED,
    FINGERPRINTS,
    KEY,
    Column,
    Columns,
    dtypes,
)
from corpus_assets.core.context import Context
from corpus_assets.core.corpus_stage import Fit, Measurements, TwoPassStage
from corpus_assets.core.keys import Affects
from corpus_assets.core.settings import OneOrMore, Share
from corpus_assets.core.stage import WHOLE_CONTEXT
from corpus_assets.core.traits import Trait
from corpus_assets.stages.dedup import paragraphs
from corpus_assets.stages.dedup.against import Against, Part
from corpus_assets.stages.fingerprints import fingerprints_of, rows_for


class Dedup(TwoPassStage):
    ignores: ClassVar = WHOLE_CONTEXT
    traits: ClassVar = Trait.NATIVE | Trait.DEDUPLICATES
    version: ClassVar = 3
    summary_name: ClassVar = "fingerprints"
    columns: ClassVar[Columns] = {
        **FINGERPRINTS,
        "paragraphs": Column(pl.Binary, "A hash of each paragraph that may go", nullable=True),
        "part_signatures": Column(pl.Binary, "A signature of each eighth of a book", nullable=True),
        "page_signatures": Column(pl.Binary, "A signature of each page", nullable=True),
    }
    fit_name: ClassVar = "duplicates"
    applied_columns: ClassVar[Columns] = {**DECISIONS, **DUPLICATE_OF}
    fit_columns: ClassVar[Columns] = {
        **KEY,
        **applied_columns,
        "repeats": Column(pl.List(pl.UInt32), "Its paragraphs that go", nullable=True),
    }
    fit_checks: ClassVar = {
        "no_exact_duplicates": "No two kept documents have the same normalised text.",
        "ids_match_text": "Documents that share an id mostly have related text.",
    }

    by: Annotated[
        OneOrMore[Literal["id", "text", "near", "scan", "paragraph"]], Affects.DECISIONS
    ] = [
        "text",
        "near",
    ]
    # Counted, and kept.
    report: Annotated[OneOrMore[Literal["near", "paragraph", "page"]], Affects.DECISIONS] = []
    threshold: Annotated[float, Field(ge=0.5, le=1), Affects.DECISIONS] = 0.8
    id_scope: Annotated[Literal["dataset", "global"], Affects.DECISIONS] = "dataset"
    max_unrelated: Annotated[Share, Affects.DECISIONS] = 0.5
    min_paragraph_chars: Annotated[PositiveInt, Affects.DECISIONS] = 30
    # Other corpora, whose documents are not wanted again. `other_files` stands for it in the key.
    against: Annotated[OneOrMore[Against], Affects.NOTHING] = []

    @property
    def second_columns(self) -> Columns:
        return {**EDITED, **AUDIT} if "paragraph" in self.by else {}

    def describe(self) -> str:
        scope = "within one data set" if self.id_scope == "dataset" else "in any data set"
        ways = {
            "id": f"the same id {scope}",
            "text": "the same text but for case, white space, Unicode forms and script (SHA-1)",
            "near": f"a Jaccard similarity of {self.threshold:g} or more (MinHash)",
            "scan": "being another scan of the same book",
        }
        words = "Drops blank documents."
        if matches := "; or ".join(words for way, words in ways.items() if way in self.by):
            words += (
                f" Drops those that match a kept one in any partition by {matches}. The "
                "better-judged copy survives, then the first in source order."
            )
        if self.against:
            names = ", ".join(f"`{each.label}`" for each in self.against)
            how = "exactly or nearly" if "near" in self.by else "exactly"
            words += f" Drops those whose text is already in {names}, {how}."
        if "paragraph" in self.by:
            words += " Removes a paragraph that has come before, unless it is code or a table."
        kinds = {
            "near": "near duplicates",
            "paragraph": "repeated paragraphs",
            "page": "similar pages",
        }
        if counted := [kinds[way] for way in self.report if way not in self.by]:
            words += f" Counts, and keeps: {', '.join(counted)}."
        return words

    def remedy(self, reason: str | None) -> str:
        return {
            "duplicate_id": "take `id` out of dedup's `by`",
            "duplicate_near": "raise dedup's `threshold`, or take `near` or `scan` out of `by`",
            "duplicate_text": "nothing is lost: the ledger names the copy that is kept",
            "empty": "see that the source's `text` names the right column",
        }.get(reason or "", "take `paragraph` out of dedup's `by`")

    def depends_on(self, context: Context) -> Any:
        """Many choices of `by` and `report` need the same measurements."""
        ways = {*self.by, *self.report}
        return {
            # Signatures also tell whether documents that share an id are related.
            "signatures": bool(ways & {"id", "near", "scan"}),
            # Polars' hash may change with its version.
            "paragraphs": "paragraph" in ways and (self.min_paragraph_chars, pl.__version__),
            "pages": "page" in ways,
            "parts": "scan" in ways,
        }

    def measure(self, documents: pl.DataFrame, context: Context) -> pl.DataFrame:
        wanted, texts = self.depends_on(context), documents["text"]
        table = fingerprints_of(texts, wanted["signatures"])
        if wanted["paragraphs"]:
            table = table.with_columns(paragraphs.hashes(texts, self.min_paragraph_chars))
        if wanted["parts"]:
            from corpus_assets.stages.dedup import scans

            table = table.with_columns(scans.signatures(texts))
        if wanted["pages"]:
            from corpus_assets.stages.dedup import pages

            table = table.with_columns(pages.signatures(texts))
        return table.match_to_schema(dtypes(self.columns), missing_columns="insert")

    def other_files(self, context: Context) -> list[Part]:
        output = context.store.parent
        return [part for each in self.against for part in each.parts(context.folder, output)]

    def measure_others(self, documents: pl.DataFrame) -> pl.DataFrame:
        return documents.drop("text").hstack(fingerprints_of(documents["text"], signed=True))

    def fit(self, measurements: Measurements) -> Fit:
        from corpus_assets.stages.dedup.find import find_duplicates

        return find_duplicates(measurements, self.max_unrelated, dtypes(self.fit_columns))

    def measure_again(
        self, documents: pl.DataFrame, fitted: pl.DataFrame, context: Context
    ) -> pl.DataFrame:
        repeats = rows_for(documents["key"], fitted)["repeats"]
        return paragraphs.without(documents["text"], repeats, self.min_paragraph_chars)

    def apply(self, measured: pl.DataFrame, fitted: pl.DataFrame, context: Context) -> pl.DataFrame:
        decided = rows_for(measured["key"], fitted).drop("repeats")
        if "paragraph" not in self.by:
            return decided
        emptied = pl.lit(measured["chars_after"] == 0)
        return decided.with_columns(
            reason=pl.when(emptied).then(pl.lit("duplicate_paragraphs")).otherwise("reason"),
            detail=pl.when(emptied).then(pl.lit("every paragraph came before")).otherwise("detail"),
        )
