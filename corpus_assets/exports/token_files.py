"""The formats that hold token ids: `bin`, Megatron's and nanotron's."""

import struct
from collections.abc import Iterator
from pathlib import Path
from typing import ClassVar

import numpy as np
import polars as pl

from corpus_assets.core.columns import Column, Columns
from corpus_assets.core.context import Context
from corpus_assets.core.export import Export, Rows
from corpus_assets.models.tokenizer import TokenizerName

BATCH_BYTES = 2**24


class _Tokens(Export):
    columns: ClassVar[Columns] = {"ids": Column(pl.Binary, "A document's ids, with its end token")}


def _write_ids(rows: Rows, path: Path, dtype: str) -> list[np.ndarray]:
    """Writes every document's ids to one file. Returns the documents' numbers of tokens, frame by
    frame."""
    lengths = []
    with path.open("wb") as file:
        for frame in rows:
            sizes = frame["ids"].bin.size().cast(pl.Int64)
            for part in frame.with_columns(batch=sizes.cum_sum() // BATCH_BYTES).partition_by(
                "batch"
            ):
                file.write(
                    np.frombuffer(b"".join(part["ids"]), "<u4").astype(dtype, copy=False).data
                )
            lengths.append((sizes.to_numpy() // 4).astype("<i4"))
    return lengths


def _ends(lengths: list[np.ndarray]) -> Iterator[np.ndarray]:
    """The number of tokens up to each document's end, frame by frame."""
    before = 0
    for each in lengths:
        yield before + np.cumsum(each, dtype="<i8")
        before += int(each.sum(dtype=np.int64))


class Bin(_Tokens):
    folder: ClassVar = "bin"
    pattern: ClassVar = "pretrain.bin"

    def describe(self) -> str:
        return "Little-endian uint32 ids with no header, and an end token after each document."

    def command(self, folder: str, tokenizer: str, validation: bool) -> str:
        return f"# In your own loader: ids = numpy.memmap('{folder}/pretrain.bin', '<u4', 'r')"

    def write(self, rows: Rows, folder: Path, context: Context) -> None:
        _write_ids(rows, folder / self.pattern, "<u4")


class Megatron(_Tokens):
    folder: ClassVar = "megatron"
    pattern: ClassVar = "pretrain.{bin,idx}"

    def describe(self) -> str:
        return "Megatron's indexed data set: one sequence a document, with its end token."

    def command(self, folder: str, tokenizer: str, validation: bool) -> str:
        data = f"--data-path {folder}/pretrain --split 100,0,0"
        if validation:
            data = f"--train-data-path {folder}/pretrain"
            data += f" --valid-data-path {folder}/validation/pretrain"
        return (
            f"torchrun pretrain_gpt.py {data} \\\n"
            f"  --tokenizer-type HuggingFaceTokenizer --tokenizer-model {tokenizer} MODEL_ARGS"
        )

    def write(self, rows: Rows, folder: Path, context: Context) -> None:
        code, dtype = (
            (8, "<u2") if TokenizerName.of(context).load().vocabulary < 65_500 else (4, "<i4")
        )
        lengths = _write_ids(rows, folder / "pretrain.bin", dtype)
        count = sum(map(len, lengths))
        with (folder / "pretrain.idx").open("wb") as file:
            file.write(b"MMIDIDX\0\0" + struct.pack("<QBQQ", 1, code, count, count + 1))
            file.writelines(each.data for each in lengths)
            for each, ends in zip(lengths, _ends(lengths), strict=True):
                file.write(((ends - each) * np.dtype(dtype).itemsize).data)
            for start in range(0, count + 1, BATCH_BYTES // 8):
                file.write(
                    np.arange(start, min(start + BATCH_BYTES // 8, count + 1), dtype="<i8").data
                )


class Nanotron(_Tokens):
    folder: ClassVar = "nanotron"
    version: ClassVar = 2
    pattern: ClassVar = "pretrain.ds{,.index,.metadata}"

    def describe(self) -> str:
        return "datatrove's tokenized files, which nanotron reads as a Nanoset."

    def command(self, folder: str, tokenizer: str, validation: bool) -> str:
        side = "/train" if validation else ""
        return (
            f"# In CONFIG, set data_stages[0].data.dataset.dataset_folder to {folder}{side}\n"
            f"# and tokenizer.tokenizer_name_or_path to {tokenizer}\n"
            "torchrun --nproc_per_node=8 run_train.py --config-file CONFIG"
        )

    def write(self, rows: Rows, folder: Path, context: Context) -> None:
        width = 2 if TokenizerName.of(context).load().vocabulary <= 65_536 else 4
        lengths = _write_ids(rows, folder / "pretrain.ds", f"<u{width}")
        with (folder / "pretrain.ds.index").open("wb") as file:
            file.writelines(ends.data for ends in _ends(lengths))
        tokens = sum(int(each.sum(dtype=np.int64)) for each in lengths)
        name = TokenizerName.of(context).for_trainers
        metadata = f"{name}|{width}\n{tokens}\n{tokens:,} T"
        (folder / "pretrain.ds.metadata").write_text(metadata, encoding="utf-8")

    def write_all(
        self, train: Rows, validation: Rows | None, folder: Path, context: Context
    ) -> None:
        # nanotron reads every .ds file below a folder, so the validation folder cannot lie inside
        # the training folder.
        sides = {"": train} if validation is None else {"train": train, "validation": validation}
        for name, rows in sides.items():
            (folder / name).mkdir(exist_ok=True)
            self.write(rows, folder / name, context)
