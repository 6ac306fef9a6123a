"""Drops copies across all partitions: by id, by text, by near text, and paragraph by paragraph."""

from typing import Annotated, Any, ClassVar, Literal

import polars as pl
from pydantic import Field, PositiveInt

from corpus_assets.recipe.settings import OneOrMore, Share
from corpus_assets.stages.base import Context, Corpus, CorpusStage, Fit
from corpus_assets.stages.dedup import pages, paragraphs
from corpus_assets.stages.fingerprints import FINGERPRINTS, fingerprints_of, rows_for
from corpus_assets.store.schemas import DECISIONS, DUPLICATE_OF, KEY, Column, Columns, dtypes


class Dedup(CorpusStage):
    kind: ClassVar = "dedup"
    is_native: ClassVar = True
    summary_name: ClassVar = "fingerprints"
    columns: ClassVar[Columns] = {
        **FINGERPRINTS,
        "paragraphs": Column(pl.Binary, "A hash of each paragraph that may go", nullable=True),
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

    by: OneOrMore[Literal["id", "text", "near", "paragraph"]] = ["text", "near"]
    # Counted, and kept.
    report: OneOrMore[Literal["near", "paragraph", "page"]] = []
    threshold: Annotated[float, Field(ge=0.5, le=1)] = 0.8
    id_scope: Literal["dataset", "global"] = "dataset"
    max_unrelated: Share = 0.5
    min_paragraph_chars: PositiveInt = 30

    @property
    def edits_text(self) -> bool:
        return "paragraph" in self.by

    @property
    def keeps_audit(self) -> bool:
        return self.edits_text

    def describe(self) -> str:
        scope = "within one data set" if self.id_scope == "dataset" else "in any data set"
        ways = {
            "id": f"the same id {scope}",
            "text": "the same text but for case and white space (SHA-1)",
            "near": f"a Jaccard similarity of {self.threshold:g} or more (MinHash)",
        }
        words = "Drops blank documents."
        if matches := "; or ".join(words for way, words in ways.items() if way in self.by):
            words += (
                f" Drops those that match a kept one in any partition by {matches}. The "
                "better-judged copy survives, then the first in source order."
            )
        if self.edits_text:
            words += " Removes a paragraph that has come before, unless it is in a table."
        names = {
            "near": "near duplicates",
            "paragraph": "repeated paragraphs",
            "page": "similar pages",
        }
        if counted := [names[way] for way in self.report if way not in self.by]:
            words += f" Counts, and keeps: {', '.join(counted)}."
        return words

    def remedy(self, reason: str | None) -> str:
        return {
            "duplicate_id": "take `id` out of `by`",
            "duplicate_near": "raise `threshold`, or take `near` out of `by`",
            "duplicate_text": "nothing is lost: the ledger names the copy that is kept",
            "empty": "see that the source's `text` names the right column",
        }.get(reason or "", "take `paragraph` out of `by`")

    def measuring(self, context: Context) -> Any:
        ways = {*self.by, *self.report}
        return {
            # Signatures also tell whether documents that share an id are related.
            "signatures": bool(ways & {"id", "near"}),
            # Polars' hash may change with its version.
            "paragraphs": "paragraph" in ways and (self.min_paragraph_chars, pl.__version__),
            "pages": "page" in ways,
        }

    def measure(self, documents: pl.DataFrame, context: Context) -> pl.DataFrame:
        wanted, texts = self.measuring(context), documents["text"]
        table = fingerprints_of(texts, wanted["signatures"])
        if wanted["paragraphs"]:
            table = table.with_columns(paragraphs.hashes(texts, self.min_paragraph_chars))
        if wanted["pages"]:
            table = table.with_columns(pages.signatures(texts))
        return table.match_to_schema(dtypes(self.columns), missing_columns="insert")

    def fit(self, corpus: Corpus) -> Fit:
        from corpus_assets.stages.dedup.find import find_duplicates

        return find_duplicates(corpus, self.max_unrelated, dtypes(self.fit_columns))

    def edit(self, documents: pl.DataFrame, fitted: pl.DataFrame) -> pl.DataFrame:
        repeats = rows_for(documents["key"], fitted)["repeats"]
        return paragraphs.without(documents["text"], repeats, self.min_paragraph_chars)

    def apply(self, measured: pl.DataFrame, fitted: pl.DataFrame, context: Context) -> pl.DataFrame:
        decided = rows_for(measured["key"], fitted).drop("repeats")
        if not self.edits_text:
            return decided
        emptied = pl.lit(measured["chars_after"] == 0)
        return decided.with_columns(
            reason=pl.when(emptied).then(pl.lit("duplicate_paragraphs")).otherwise("reason"),
            detail=pl.when(emptied).then(pl.lit("every paragraph came before")).otherwise("detail"),
        )
