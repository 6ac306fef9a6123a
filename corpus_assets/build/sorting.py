"""Puts a whole corpus's rows in order. Tasks deal each shard's rows into slices by their `rank`,
and each slice is small enough for a later task to sort."""

from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from functools import partial
from itertools import compress, islice
from typing import TypeVar

import numpy as np
import polars as pl

from corpus_assets.engine.threads import while_open
from corpus_assets.exports.files import row_bytes
from corpus_assets.store.exchange import WEIGHT, Exchange, Mail, Parcel, Spread
from corpus_assets.store.files import Store
from corpus_assets.store.manifest import Shard
from corpus_assets.text.source_order import SourceOrder

SLICE_BYTES = 64 * 2**20
# Small shards share a task, up to this size.
TASK_BYTES = 16 * 2**20
SAMPLES_A_SLICE = 16
ROW_BYTES = 600  # in memory, besides any text

Item = TypeVar("Item")
# Rows with their `rank`, the slice of each, and anything that was counted on the way.
Dealt = tuple[pl.DataFrame, np.ndarray, Counter[str]]


def grouped(items: Iterable[Item], sizes: Iterable[int], limit: int) -> list[list[Item]]:
    """Runs of neighbours that stay within the limit. A larger item is a run of its own."""
    runs: list[list[Item]] = []
    size = 0
    for item, more in zip(items, sizes, strict=True):
        if not runs or size + more > limit:
            runs.append([])
            size = 0
        runs[-1].append(item)
        size += more
    return runs


def even_edges(size: int) -> np.ndarray:
    """Where each slice but the first begins, for ranks that are spread evenly over 64 bits."""
    count = size // SLICE_BYTES + 1
    return np.array([2**64 * number // count for number in range(1, count)], np.uint64)


def source_edges(
    store: Store,
    order: SourceOrder,
    groups: Sequence[list[Shard]],
    bytes_a_char: int,
    spread: Spread,
) -> list[np.ndarray]:
    """Where each slice but the first begins, for the ranks of `order`, in each group of shards."""
    large = [sum(most_bytes(s, bytes_a_char) for s in each) > SLICE_BYTES for each in groups]
    sample = partial(_sampled, store, order, bytes_a_char, SLICE_BYTES // SAMPLES_A_SLICE + 1)
    samples = spread(sample, [s for each in compress(groups, large) for s in each])
    edges = [np.zeros(0, np.uint64) for _ in groups]
    for number in np.flatnonzero(large).tolist():
        ranks, sizes = map(np.concatenate, zip(*islice(samples, len(groups[number])), strict=True))
        slices = np.cumsum(sizes[(places := np.argsort(ranks))]) // SLICE_BYTES
        edges[number] = ranks[places][1:][np.diff(slices) > 0].astype(np.uint64)
    return edges


def most_bytes(shard: Shard, bytes_a_char: int) -> int:
    """Goes by the stored sizes too, since the counts leave out what earlier stages dropped."""
    records = shard.documents.size // 16  # each has two hashes there, which do not compress
    return ROW_BYTES * records + bytes_a_char * max(shard.counts.chars_in, shard.texts.size)


def _sampled(
    store: Store, order: SourceOrder, bytes_a_char: int, every: int, shard: Shard
) -> tuple[np.ndarray, np.ndarray]:
    """Some of the shard's ranks, each with the bytes of the rows from it to the next."""
    table = store.read_table(shard.documents, ["source_file", "position", "chars"])
    sizes = ROW_BYTES + bytes_a_char * table["chars"].to_numpy()
    starts = np.flatnonzero(np.diff((np.cumsum(sizes) - sizes) // every, prepend=-1))
    return order.ranks(table)[starts], np.add.reduceat(sizes, starts)


def slice_of(ranks: pl.Series, edges: np.ndarray) -> np.ndarray:
    return np.searchsorted(edges, ranks.to_numpy(), "right")


def dealt(
    exchange: Exchange,
    spread: Spread,
    deal: Callable[[Item], Dealt],
    items: Sequence[Item],
    sizes: Sequence[int],
    count: int,
) -> tuple[list[Mail], Counter[str]]:
    """The `count` slices, and the sum of what `deal` counted."""
    tasks = grouped(items, sizes, max(TASK_BYTES, exchange.worth_sending(count)))
    parcels, counted = [], Counter[str]()
    for parcel, more in spread(partial(_sent, exchange, deal, count), tasks):
        parcels.append(parcel)
        counted.update(more)
    return exchange.sort_out(parcels, count, spread), counted


def _sent(
    exchange: Exchange, deal: Callable[[Item], Dealt], count: int, items: list[Item]
) -> tuple[Parcel, Counter[str]]:
    tables, slices, counts = zip(*map(deal, items), strict=True)
    table = pl.concat(tables)
    table = table.with_columns(pl.Series(WEIGHT, row_bytes(table.drop("rank"))))
    return exchange.send(table, np.concatenate(slices), count), sum(counts, Counter())


def in_order(slices: Iterable[Mail], shared: Container[int] = ()) -> Iterator[pl.DataFrame]:
    """Each slice's rows, with `rank` and `WEIGHT`. `shared` has the places of those slices that
    another task reads too."""
    for place, mail in enumerate(while_open(slices)):
        if mail:
            yield (mail.read() if place in shared else mail.take()).sort(
                "rank", maintain_order=True
            )
