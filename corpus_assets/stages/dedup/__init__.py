"""Drops copies of a document across all partitions: by id, by text and by near text."""

from typing import Annotated, Any, ClassVar, Literal

import polars as pl
from pydantic import Field

from corpus_assets.recipe.settings import OneOrMore, Share
from corpus_assets.stages.base import Context, Corpus, CorpusStage, Fit
from corpus_assets.store.schemas import DECISIONS, DUPLICATE_OF, KEY, Column, Columns
from corpus_assets.text.hashes import as_binary, digests


class Dedup(CorpusStage):
    kind: ClassVar = "dedup"
    summary_name: ClassVar = "fingerprints"
    columns: ClassVar[Columns] = {
        "digest": Column(pl.Binary, "SHA-1 of the normalised text; null if blank", nullable=True),
        "signature": Column(pl.Binary, "128 one-byte MinHash values", nullable=True),
    }
    fit_name: ClassVar = "duplicates"
    fit_columns: ClassVar[Columns] = {**KEY, **DECISIONS, **DUPLICATE_OF}
    applied_columns: ClassVar[Columns] = {**DECISIONS, **DUPLICATE_OF}
    fit_checks: ClassVar = {
        "no_exact_duplicates": "No two kept documents have the same normalised text.",
        "ids_match_text": "Documents that share an id mostly have related text.",
    }

    by: OneOrMore[Literal["id", "text", "near"]] = Field(["text", "near"], min_length=1)
    threshold: Annotated[float, Field(ge=0.5, le=1)] = 0.8
    id_scope: Literal["dataset", "global"] = "dataset"
    max_unrelated: Share = 0.5

    def describe(self) -> str:
        scope = "within one data set" if self.id_scope == "dataset" else "in any data set"
        ways = {
            "id": f"the same id {scope}",
            "text": "the same text but for case and white space (SHA-1)",
            "near": f"a Jaccard similarity of {self.threshold:g} or more (MinHash)",
        }
        matches = "; or ".join(words for way, words in ways.items() if way in self.by)
        return (
            f"Drops blank documents, and those that match a kept one in any partition by "
            f"{matches}. The better-judged copy survives, then the first in source order."
        )

    def measuring(self, context: Context) -> Any:
        return {"signatures": self._needs_signatures}

    @property
    def _needs_signatures(self) -> bool:
        # They also tell whether documents that share an id are related.
        return set(self.by) != {"text"}

    def measure(self, documents: pl.DataFrame, context: Context) -> pl.DataFrame:
        signature = pl.lit(None, pl.Binary)
        if self._needs_signatures:
            from corpus_assets.text.minhash import one_byte_each, signatures

            full, shingles = signatures(documents["text"])
            signature = pl.when(pl.Series(shingles > 0)).then(as_binary(one_byte_each(full)))
        return digests(documents["text"]).to_frame().with_columns(signature=signature)

    def fit(self, corpus: Corpus) -> Fit:
        from corpus_assets.stages.dedup.find import find_duplicates

        return find_duplicates(corpus, self.max_unrelated)

    def apply(self, measured: pl.DataFrame, fitted: pl.DataFrame) -> pl.DataFrame:
        keys = measured.select("key")
        # The table is sorted by key, so a shard costs its own size and not the table's.
        places = fitted["key"].search_sorted(keys["key"]).unique()
        found = fitted[places.filter(places < len(fitted))]
        return keys.join(found, on="key", how="left", maintain_order="left").drop("key")
