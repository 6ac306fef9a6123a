"""nanochat's shards. It trains on all but the last file, and validates on that one."""

from collections.abc import Iterator
from pathlib import Path
from typing import ClassVar

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import PositiveInt

from corpus_assets.core.context import Context
from corpus_assets.core.export import Rows
from corpus_assets.exports.splitting import Splitting

SCHEMA = pa.schema({"text": pa.string()})
# nanochat's processes take row groups in turn, so a group of whole books must have few rows.
GROUP_CHARS = 2**23


class Nanochat(Splitting):
    folder: ClassVar = "nanochat"
    pattern: ClassVar = "shard_*.parquet"

    shard_chars: PositiveInt = 250_000_000
    group_rows: PositiveInt = 1024

    def describe(self) -> str:
        return (
            "Shards for nanochat. The last is validation: the `split` stage's, or without one a "
            f"copy of the last training rows. {self.describe_pieces()}"
        )

    def command(self, folder: str, tokenizer: str, validation: bool) -> str:
        return (
            f"cp {folder}/shard_*.parquet DATA_DIR  # nanochat.dataset.DATA_DIR, emptied first\n"
            "torchrun --standalone --nproc_per_node=8 -m scripts.base_train"
        )

    def files_of(self, paths: list[str], validation: bool) -> list[str]:
        return paths[-1:] if validation else paths[:-1]

    def write_all(
        self, train: Rows, validation: Rows | None, folder: Path, context: Context
    ) -> None:
        groups, last = self._groups(train), pl.Series("text", dtype=pl.String)
        number, group = 0, next(groups, None)
        while group is not None or not number:
            with _writer(folder, number) as writer:
                chars = 0
                while group is not None and chars < self.shard_chars:
                    writer.write_table(_table(group))
                    chars += int(group.str.len_chars().sum())
                    last, group = group, next(groups, None)
            number += 1
        # nanochat never trains on the last file. Without a validation set, that file gets a copy of
        # a few training rows, so that no real shard is lost.
        stand_in = [last.tail(64)] if len(last) else []
        with _writer(folder, number) as writer:
            for group in stand_in if validation is None else self._groups(validation):
                writer.write_table(_table(group))

    def _groups(self, rows: Rows) -> Iterator[pl.Series]:
        held = pl.Series("text", dtype=pl.String)
        for frame in rows:
            held = pl.concat([held, frame["text"]])
            while (size := self._first_group(held)) < len(held):
                yield held[:size]
                held = held[size:]
        if len(held):
            yield held

    def _first_group(self, texts: pl.Series) -> int:
        ends = texts.head(self.group_rows).str.len_chars().cast(pl.Int64).cum_sum()
        return max(1, int((ends <= min(GROUP_CHARS, self.shard_chars)).sum()))


def _writer(folder: Path, number: int) -> pq.ParquetWriter:
    path = folder / f"shard_{number:05}.parquet"
    return pq.ParquetWriter(
        path, SCHEMA, compression="zstd", use_dictionary=False, write_statistics=False
    )


def _table(texts: pl.Series) -> pa.Table:
    return pa.table({"text": texts.rechunk().to_arrow()}).cast(SCHEMA)
