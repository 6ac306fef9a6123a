"""The tasks of the `documents` step: reading source files into shards."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import astuple, dataclass
from functools import partial
from itertools import groupby

import polars as pl
from pydantic import BaseModel

from corpus_assets.build.shard_tasks import counts_of
from corpus_assets.core.columns import DOCUMENTS, REWRITTEN, carried, carried_columns, dtypes
from corpus_assets.core.counts import Counts
from corpus_assets.core.keys import cache_key
from corpus_assets.core.languages import LANGUAGES
from corpus_assets.engine.threads import Threads, while_open
from corpus_assets.readers.fields import type_column
from corpus_assets.readers.frames import PROBLEMS
from corpus_assets.sources.documents import Reading, read_documents
from corpus_assets.store.carried import common_type
from corpus_assets.store.files import Store
from corpus_assets.store.manifest import File, Shard
from corpus_assets.store.validation import pandera, validated
from corpus_assets.text.hashes import ranks

VERSION = 6
SHARD_BYTES = 32 * 2**20
# Whole files and pages get smaller shards, since cleaning them takes many times a shard's memory.
LONG_SHARD_BYTES = 16 * 2**20
SHARD_ROWS = 100_000
# A file that feeds many partitions fills a shard for each at once. This caps their total memory.
HELD_BYTES = 4 * SHARD_BYTES


@dataclass(frozen=True)
class Task:
    store: Store
    reading: Reading
    seed: int
    # For each sampled partition, by its index in the reading: the highest rank that is in the
    # sample, or None if the sample takes no document from this reading.
    sampled: dict[int, int | None]

    @property
    def name(self) -> str:
        sample = (self.seed, self.sampled) if self.sampled else None
        return receipt_name(self.reading, self.reading.identity, sample)


def receipt_name(reading: Reading, *made_from: object) -> str:
    span = [astuple(reading.span)] if reading.span else []
    return f"receipts/{cache_key(VERSION, *made_from, *span)}"


class Receipt(BaseModel):
    """The stored result of one task. Its keys are indexes into the reading's `partitions`."""

    shards: dict[int, list[Shard]] = {}
    passed_over: dict[int, int] = {}
    in_files: int = 0  # the records in the files, counted before they became documents
    records: int = 0
    unreadable: int = 0
    first_unreadable: str | None = None
    broken_files: list[str] = []
    broke: bool = False  # a file could not be read to its end
    scans: list[str] = []  # the files that need OCR
    unlisted: dict[str, int] = {}  # documents in a language that the recipe could list

    def left_for(self, home: int) -> int:
        """The files' records, less those of other partitions and those that a sample left out."""
        others = (shard for index, each in self.shards.items() if index != home for shard in each)
        taken = sum(shard.counts.rows_in for shard in others)
        return self.in_files - taken - sum(self.passed_over.values())


def stored(task: Task) -> Receipt | None:
    return task.store.read_intact(task.name, Receipt, _files)


def ingest(task: Task, threads: int = 1) -> Receipt:
    if earlier := stored(task):
        return earlier
    receipt = Receipt()
    pandera()
    with Threads(threads) as writers:
        for home, shard in writers.in_order(
            partial(_written, task), _tables(task, receipt, threads)
        ):
            receipt.shards.setdefault(home, []).append(shard)
    task.store.write_json(task.name, receipt)
    return receipt


def joined(parts: list[tuple[Reading, Receipt]]) -> Receipt | None:
    """What one task would have given for all these parts. None if a span broke or was miscounted:
    only reading the file from its start can then tell where it ends."""
    if any(part.span and (its.broke or its.records != part.span.records) for part, its in parts):
        return None
    whole = Receipt()
    for _, its in parts:
        for home, shards in its.shards.items():
            whole.shards.setdefault(home, []).extend(shards)
        whole.passed_over = dict(Counter(whole.passed_over) + Counter(its.passed_over))
        whole.unlisted = dict(Counter(whole.unlisted) + Counter(its.unlisted))
        whole.in_files += its.in_files
        whole.records += its.records
        whole.unreadable += its.unreadable
        whole.first_unreadable = whole.first_unreadable or its.first_unreadable
        whole.broke |= its.broke
        whole.scans += its.scans
    for _, of_a_file in groupby(parts, lambda pair: pair[0].files[0].reached):
        broken = [its.broken_files for _, its in of_a_file]
        whole.broken_files += broken[0] if all(broken) else []
    return whole


def _tables(task: Task, receipt: Receipt, threads: int) -> Iterator[tuple[int, pl.DataFrame]]:
    """Yields each shard's partition index and rows. Along the way it counts, in `receipt`, the
    records that are unreadable or left out of a sample."""
    held: dict[int, list[pl.DataFrame]] = defaultdict(list)
    tally: list[pl.DataFrame] = []
    in_files: list[int] = []
    long = task.reading.is_paged or task.reading.files[0].reader.whole_file
    full = LONG_SHARD_BYTES if long else SHARD_BYTES

    def size(home: int) -> float:
        return sum(frame.estimated_size() for frame in held[home])

    def released(home: int) -> tuple[int, pl.DataFrame]:
        table = pl.concat(held.pop(home))
        if len(table) > SHARD_ROWS:
            held[home].append(table[SHARD_ROWS:])
        return home, table[:SHARD_ROWS]

    def is_full(home: int) -> bool:
        return home in held and (size(home) >= full or sum(map(len, held[home])) >= SHARD_ROWS)

    for frame in while_open(read_documents(task.reading, in_files, threads)):
        tally.append(_tally(frame))
        receipt.scans += frame["source_file"].filter(frame["reason"] == "needs_ocr").to_list()
        unlisted = frame["language"].filter(frame["reason"] == "other_language").drop_nulls()
        for language, rows in unlisted.value_counts().iter_rows():
            receipt.unlisted[language] = receipt.unlisted.get(language, 0) + rows
        for (home,), part in frame.partition_by("home", as_dict=True, include_key=False).items():
            taken = _sampled(part, task, home)
            receipt.passed_over[home] = receipt.passed_over.get(home, 0) + len(part) - len(taken)
            if len(taken):
                held[home].append(taken)
            while is_full(home):
                yield released(home)
        while sum(map(size, held)) >= HELD_BYTES:
            yield released(max(held, key=size))
    yield from map(released, list(held))
    receipt.in_files = sum(in_files)
    if tally:
        _note_problems(receipt, pl.concat(tally))


def _files(receipt: Receipt) -> list[File]:
    return [file for shards in receipt.shards.values() for shard in shards for file in shard.files]


def _sampled(part: pl.DataFrame, task: Task, home: int) -> pl.DataFrame:
    if home not in task.sampled:
        return part
    taken = part["reason"].is_not_null()
    if (highest := task.sampled[home]) is not None:
        taken |= pl.Series(ranks(part["key"], task.seed, "sample").to_numpy() <= highest)
    return part.filter(taken)


def _written(task: Task, rows: tuple[int, pl.DataFrame]) -> tuple[int, Shard]:
    home, table = rows
    typed = task.reading.wanted.typed
    types = {name: common_type(table[type_column(name)].unique()) for name in typed}
    if table[carried("rewrite_model")].count():  # synthetic text says so, though nobody asked
        types |= dict.fromkeys(REWRITTEN, "string")
    # Each column costs pandera time, and the source's own have nothing but a type to check.
    own = dtypes(carried_columns(task.reading.carry))
    table = table.drop(map(type_column, typed))
    table = validated(table.drop(*own), DOCUMENTS).hstack(table.select(*own).match_to_schema(own))
    came = Counts(rows_out=len(table), chars_out=int(table["chars"].sum()))
    level = LANGUAGES[task.reading.partitions[home].language].zstd_level
    return home, Shard(
        documents=task.store.write_table(table.drop("text")),
        texts=task.store.write_table(table.select("key", "text"), level),
        counts=counts_of(table, came),
        carried=types,
    )


def _tally(frame: pl.DataFrame) -> pl.DataFrame:
    bad = pl.col("reason").is_in(PROBLEMS)
    return frame.group_by("source_file", maintain_order=True).agg(
        records=pl.len(),
        unreadable=bad.sum(),
        first=pl.col("detail").filter(bad).first(),
        broke=pl.col("detail").filter(pl.col("reason") == "unreadable_file").first(),
    )


def _note_problems(receipt: Receipt, tally: pl.DataFrame) -> None:
    files = tally.group_by("source_file", maintain_order=True).agg(
        pl.col("records", "unreadable").sum(), pl.col("first", "broke").drop_nulls().first()
    )
    for label, records, unreadable, first, broke in files.iter_rows():
        receipt.records += records
        receipt.broke |= bool(broke)
        receipt.unreadable += unreadable
        if unreadable and not receipt.first_unreadable:
            receipt.first_unreadable = f"{label}, {first}"
        if broke or unreadable == records:
            receipt.broken_files.append(f"{label}: {broke or first}")
