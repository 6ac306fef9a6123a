"""ms-swift's pretraining rows: one assistant message, with no end token."""

from pathlib import Path
from typing import ClassVar

import polars as pl

from corpus_assets.core.export import ManyFiles, Rows
from corpus_assets.exports.files import write_jsonl
from corpus_assets.exports.splitting import Splitting


class MsSwift(Splitting, ManyFiles):
    folder: ClassVar = "ms_swift_pretrain"
    pattern: ClassVar = "pretrain_*.jsonl"

    def describe(self) -> str:
        return f"One assistant message a line, for ms-swift. {self.describe_pieces()}"

    def command(self, folder: str, tokenizer: str, validation: bool) -> str:
        held_out = f" --val_dataset {folder}/validation/{self.pattern}" if validation else ""
        return (
            "# Not `swift sft`, which would wrap each text in the chat template.\n"
            f"swift pt --model MODEL --dataset {folder}/{self.pattern}{held_out} \\\n"
            f"  --max_length {self.max_tokens or 2048} --truncation_strategy split \\\n"
            "  --tuner_type full --lazy_tokenize false"
        )

    @property
    def shape(self) -> list[pl.Expr]:
        message = pl.struct(role=pl.lit("assistant"), content="text")
        return [pl.concat_list(message).alias("messages")]

    def write_after(self, rows: Rows, folder: Path, before: int) -> None:
        write_jsonl(rows, self.shape, folder, "pretrain", self.file_bytes, before)
