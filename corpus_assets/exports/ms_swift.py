"""ms-swift's pretraining rows: one assistant message, with no end token."""

from collections.abc import Iterator
from pathlib import Path
from typing import ClassVar

import polars as pl

from corpus_assets.exports.base import Export
from corpus_assets.exports.files import write_jsonl
from corpus_assets.store.schemas import Column, Columns, dtypes


class MsSwift(Export):
    kind: ClassVar = "ms_swift"
    folder: ClassVar = "ms_swift_pretrain"
    pattern: ClassVar = "pretrain_*.jsonl"
    columns: ClassVar[Columns] = {"text": Column(pl.String, "The message's `content`")}
    reads: ClassVar = dtypes(columns)

    def describe(self) -> str:
        return (
            "One assistant message a line, for ms-swift. Train with `swift pt`: `swift sft` would "
            "wrap each text in the chat template."
        )

    @property
    def shape(self) -> list[pl.Expr]:
        message = pl.struct(role=pl.lit("assistant"), content="text")
        return [pl.concat_list(message).alias("messages")]

    def write(self, rows: Iterator[pl.DataFrame], folder: Path) -> None:
        write_jsonl(rows, self.shape, folder, "pretrain", self.file_bytes)
