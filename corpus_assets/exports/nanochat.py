"""nanochat's shards. It trains on all but the last file, and validates on that one."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import ClassVar

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import PositiveInt

from corpus_assets.core.context import Context
from corpus_assets.core.export import Rows
from corpus_assets.exports.splitting import Splitting
from corpus_assets.text.hashes import hashes_of

SCHEMA = pa.schema({"text": pa.string()})
# Rank r reads row groups r, r + N, ... of each file, and waits for ever if there are none. So the
# groups are written in rounds, each with one group for each of this many ranks.
RANKS, USUAL_RANKS = 64, 8
GROUP_CHARS = 2**20


class Nanochat(Splitting):
    folder: ClassVar = "nanochat"
    pattern: ClassVar = "shard_*.parquet"
    version: ClassVar = 3

    shard_chars: PositiveInt = 250_000_000
    group_rows: PositiveInt = 1024

    def describe(self) -> str:
        words = "Shards for nanochat. The last is validation."
        if rows := sum(each["held_out_rows"] for each in self._written):
            words += f" For that, {rows:,.0f} rows are held out of this format's training shards."
        return f"{words} {self.describe_pieces()}"

    def command(self, folder: str, tokenizer: str, validation: bool) -> str:
        most = int(min((each["most_ranks"] for each in self._written), default=RANKS))
        if not most:
            return "# There are too few rows to train and to validate on."
        return (
            f"cp {folder}/shard_*.parquet DATA_DIR  # nanochat.dataset.DATA_DIR, emptied first\n"
            "python -m scripts.tok_train  # once: nanochat has a tokenizer of its own\n"
            f"torchrun --standalone --nproc_per_node={min(most, USUAL_RANKS)} -m scripts.base_train"
            f"  # on up to {most} GPUs"
        )

    def figures_of(self, folder: Path, validation: bool) -> dict[str, float]:
        first, *_, last = map(pq.read_metadata, sorted(folder.glob(self.pattern)))
        return {
            "held_out_rows": 0 if validation else last.num_rows,
            "most_ranks": min(first.num_row_groups, last.num_row_groups, RANKS),
        }

    def files_of(self, paths: list[str], validation: bool) -> list[str]:
        # Without a split, the last file goes on with the training rows' order.
        return paths[-1:] if validation else paths if self._holds_out else paths[:-1]

    @property
    def _holds_out(self) -> bool:
        return any(each["held_out_rows"] for each in self._written)

    def write_all(
        self, train: Rows, validation: Rows | None, folder: Path, context: Context
    ) -> None:
        texts, held_out = (frame["text"] for frame in train), list[pl.Series]()
        rounds = self._rounds(_but_for_the_last(texts, held_out) if validation is None else texts)
        number, rows = 0, next(rounds, None)
        while rows is not None or not number:
            with _writer(folder, number) as writer:
                chars = 0
                while rows is not None and chars < self.shard_chars:
                    _write_round(writer, rows)
                    chars += int(rows.str.len_chars().cast(pl.Int64).sum())
                    rows = next(rounds, None)
            number += 1
        with _writer(folder, number) as writer:
            given = held_out if validation is None else (frame["text"] for frame in validation)
            for rows in self._rounds(given):
                _write_round(writer, rows)

    def _rounds(self, texts: Iterable[pl.Series]) -> Iterator[pl.Series]:
        """Every round has a row for each rank, unless there are fewer in all."""
        held = pl.Series("text", dtype=pl.String)
        for more in texts:
            held = pl.concat([held, more])
            while (size := self._first_round(held)) + RANKS <= len(held):
                yield held[:size]
                held = held[size:]
        if len(held) > self.group_rows * RANKS:
            yield held[: (half := max(RANKS, len(held) // 2))]
            held = held[half:]
        if len(held):
            yield held

    def _first_round(self, texts: pl.Series) -> int:
        ends = texts.head(self.group_rows * RANKS).str.len_chars().cast(pl.Int64).cum_sum()
        return max(RANKS, int((ends <= min(GROUP_CHARS * RANKS, self.shard_chars)).sum()))


def _but_for_the_last(texts: Iterable[pl.Series], held_out: list[pl.Series]) -> Iterator[pl.Series]:
    """Puts the last rows in `held_out`: a tenth, but at most one for each rank, and if the corpus
    can spare them at least enough for the usual ranks. A row that is trained on stays there."""
    tail, seen = pl.Series("text", dtype=pl.String), [pl.Series("text", dtype=pl.UInt64)]
    for more in texts:
        both = pl.concat([tail, more])
        yield (passed := both[: max(0, len(both) - 2 * RANKS)])
        seen.append(hashes_of(passed))
        tail = both[len(passed) :]
    rows = sum(map(len, seen)) + len(tail)
    wanted = min(RANKS, max(USUAL_RANKS, rows // 10), rows // 2)
    once = ~hashes_of(tail).is_in(pl.concat(seen).implode()) & tail.is_unique()
    chosen = once & (once.cum_sum(reverse=True) <= wanted)
    yield tail.filter(~chosen)
    held_out.append(tail.filter(chosen))


def _write_round(writer: pq.ParquetWriter, rows: pl.Series) -> None:
    groups = min(RANKS, len(rows))
    for start, end in pairwise(len(rows) * n // groups for n in range(groups + 1)):
        writer.write_table(_table(rows[start:end]))


def _writer(folder: Path, number: int) -> pq.ParquetWriter:
    path = folder / f"shard_{number:05}.parquet"
    return pq.ParquetWriter(
        path, SCHEMA, compression="zstd", use_dictionary=False, write_statistics=False
    )


def _table(texts: pl.Series) -> pa.Table:
    return pa.table({"text": texts.rechunk().to_arrow()}).cast(SCHEMA)
