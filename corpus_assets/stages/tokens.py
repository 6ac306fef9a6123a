"""Tokenizes the kept documents. This stage is added to any recipe that needs tokens."""

from typing import ClassVar

import numpy as np
import polars as pl

from corpus_assets.core.columns import FOUND_ONLY, TOKENS, Column, Columns, dtypes
from corpus_assets.core.context import Context
from corpus_assets.core.stage import Stage
from corpus_assets.models.tokenizer import Tokenizer, TokenizerName
from corpus_assets.text.markers import pages_of

REMOVED = pl.List(pl.Struct({"kind": pl.String, "tokens": pl.Int64}))


def ids_of(texts: pl.Series, pages: pl.Series, tokenizer: Tokenizer) -> list[bytes]:
    """Each document's ids as uint32. It is framed by the start and end tokens, or each page is."""
    runs = [pages_of(text, each is not None) for text, each in zip(texts, pages, strict=True)]
    encoded = iter(tokenizer.encode([run for each in runs for run in each]))
    end = np.array([tokenizer.end], "<u4").tobytes()
    start = np.array([] if tokenizer.start_id is None else [tokenizer.start_id], "<u4").tobytes()
    return [
        b"".join(part for _ in each for part in (start, next(encoded).data, end)) for each in runs
    ]


class Tokens(Stage):
    ignores: ClassVar = ("category", "seed")
    version: ClassVar = 2
    columns: ClassVar[Columns] = {
        **TOKENS,
        "tokens_before": Column(pl.Int64, "The number before any edit", nullable=True),
        "removed_tokens": Column(REMOVED, "Tokens in each kind of removal", nullable=True),
    }

    before: bool = False

    @property
    def reads(self) -> tuple[str, ...]:  # type: ignore[override]
        return ("text", "pages", *(("original", "edited", "audit") if self.before else ()))

    def describe(self) -> str:
        return "The kept documents' token ids, with the tokens that frame each document."

    def prepare(self, context: Context) -> None:
        _ = TokenizerName.of(context).load().end

    def measure(self, documents: pl.DataFrame, context: Context) -> pl.DataFrame:
        tokenizer = TokenizerName.of(context).load()
        ids = pl.Series("ids", ids_of(documents["text"], documents["pages"], tokenizer), pl.Binary)
        table = ids.to_frame().with_columns(tokens=(ids.bin.size() // 4).cast(pl.Int64))
        if self.before:
            edited = documents.with_row_index().filter("edited")
            sizes = [
                len(each) // 4 for each in ids_of(edited["original"], edited["pages"], tokenizer)
            ]
            before = (
                table["tokens"].clone().scatter(edited["index"], pl.Series(sizes, dtype=pl.Int64))
            )
            table = table.with_columns(
                tokens_before=before, removed_tokens=_removed(documents, tokenizer)
            )
        return table.match_to_schema(dtypes(self.columns), missing_columns="insert")

    def tallies(self, measured: pl.DataFrame) -> dict[str, int]:
        after = int(measured["tokens"].sum())
        if not self.before:
            return {"tokens": after}
        before = int(measured["tokens_before"].sum())
        entries = measured["removed_tokens"].explode().drop_nulls().struct.unnest()
        by_kind = entries.group_by("kind").sum().sort("kind").iter_rows()
        parts = {f"tokens_removed_as_{kind}": tokens for kind, tokens in by_kind}
        # Text on both sides of a removal can merge into other tokens, and rewriting adds some.
        rest = before - after - sum(parts.values())
        return {"tokens": after, "tokens_before": before, **parts, "tokens_changed_otherwise": rest}


def _removed(documents: pl.DataFrame, tokenizer: Tokenizer) -> pl.Series:
    """For each document, the tokens removed of each kind. A kind's lines are tokenized together,
    apart from the rest of the text."""
    rows = pl.DataFrame({"row": pl.int_range(len(documents), eager=True)})
    if "audit" not in documents:
        return rows.with_columns(removed=pl.lit(None, REMOVED))["removed"]
    entries = rows.with_columns(documents["audit"]).explode("audit").drop_nulls().unnest("audit")
    line = pl.when(pl.col("line") > 0).then(pl.col("text") + "\n").otherwise("text")
    removed = entries.filter(~pl.col("kind").str.contains(FOUND_ONLY))
    kinds = removed.group_by("row", "kind").agg(line.str.join("").alias("text")).sort("row", "kind")
    tokens = pl.Series(
        [len(ids) for ids in tokenizer.encode(kinds["text"].to_list())], dtype=pl.Int64
    )
    found = (
        kinds.with_columns(tokens=tokens).group_by("row").agg(removed=pl.struct("kind", "tokens"))
    )
    return rows.join(found, on="row", how="left", maintain_order="left")["removed"]
