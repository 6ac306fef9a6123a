"""Divides documents into groups such that none can match a document of another group.

Documents that share a bucket of any channel are linked, and a group holds whole sets of linked
documents. A needless link does no harm, since each group is then compared in full. It takes three
rounds of tasks: each source sends its buckets' values, each range of values is sorted into links,
and one task joins the links, holding a number for each document.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from corpus_assets.engine.threads import while_open
from corpus_assets.stages.dedup.linking import links_among, roots_of, unite
from corpus_assets.stages.fingerprints import WIDE_BANDS_FROM, WIDTH, bands
from corpus_assets.store.exchange import Exchange, Mail, Parcel, Spread
from corpus_assets.text.hashes import as_matrix, ranks

# The documents that one task compares. A smaller corpus is one group, and needs no links.
GROUP_ROWS = 2**18
# The bytes of values that one task sorts, and of links that the joining task reads at a time.
SORTED_BYTES = 2**26
JOINED_ROWS = 2**22
# Gives a row for each document, with its `signature`, and with any other channels as columns of
# 64-bit numbers. A null takes no part.
Source = Callable[[], pl.DataFrame]


@dataclass(frozen=True)
class Members:
    """Which of one source's documents are in which group."""

    exchange: Exchange
    groups: int
    mail: Mail | None  # None if all documents are in the one group

    @property
    def is_empty(self) -> bool:
        return self.mail is not None and not self.mail

    def send(self, table: pl.DataFrame, wanted: np.ndarray) -> Parcel:
        """`table` has a row for each document. Those that are linked and wanted are sent."""
        if self.mail is None:
            return self.exchange.send(table.filter(wanted))
        rows, groups = self.mail.read({"row": pl.Int64, "group": pl.Int64}).to_numpy().T
        return self.exchange.send(table[rows[wanted[rows]]], groups[wanted[rows]], self.groups)


def members_of(
    sources: Sequence[Source],
    sizes: list[int],
    ours: int,
    threshold: float,
    exchange: Exchange,
    spread: Spread,
) -> list[Members]:
    """Takes each source's number of documents, and the lowest threshold. Only the first `ours`
    documents are this corpus's, and the others need no links among themselves."""
    starts = np.cumsum([0, *sizes])
    if starts[-1] <= GROUP_ROWS:
        return [Members(exchange, 1, None)] * len(sources)
    each = 17 * 12 if threshold >= WIDE_BANDS_FROM else 33 * 28
    count = int(starts[-1]) * each // SORTED_BYTES + 1
    send = partial(_send_values, exchange, threshold, count, _number_type(int(starts[-1])))
    parcels = spread(send, list(zip(sources, starts.tolist(), strict=False)))
    values = exchange.sort_out(parcels, count, spread)
    linked = spread(partial(_send_links, exchange, threshold, ours), list(filter(None, values)))
    links = exchange.collect(linked)
    exchange.discard(values)
    [(groups, joined)] = spread(partial(_joined, exchange, starts, GROUP_ROWS), [links])
    exchange.discard([links])
    mails = exchange.sort_out(joined, len(sources), spread)
    return [Members(exchange, groups, mail) for mail in mails]


def _number_type(documents: int) -> type:
    return np.int32 if documents < 2**31 else np.int64


def _send_values(
    exchange: Exchange, threshold: float, count: int, dtype: type, task: tuple[Source, int]
) -> Parcel:
    source, start = task
    table = source()
    table = table.with_columns(number=np.arange(start, start + len(table), dtype=dtype))
    signed = table.drop_nulls("signature")
    signatures = np.ascontiguousarray(as_matrix(signed["signature"], WIDTH))
    # Narrow bands agree by chance so often that a large corpus would become one group. One bit of
    # each of the signature's values is enough to tell such a pair from a similar one.
    sketch = {}
    if threshold < WIDE_BANDS_FROM:
        bits = np.packbits(signatures & 1, axis=1).view(np.uint64)
        sketch = {"sketch_0": bits[:, 0], "sketch_1": bits[:, 1]}
    channels = {
        name: table.select("number", value=name).drop_nulls()
        for name in table.columns
        if name not in ("number", "signature")
    }
    zeros = dict.fromkeys(sketch, pl.lit(0, pl.UInt64))
    channels = {name: each.with_columns(**zeros) for name, each in channels.items()}
    base = signed.select("number", value=pl.lit(0, pl.UInt64), **sketch)
    for number, (band, _) in enumerate(bands(signatures, np.ones(len(signed), bool), threshold)):
        channels[f"band {number}"] = base.with_columns(value=band[:, 0].astype(np.uint64))
    # Each channel is hashed its own way, so that all can be sorted together.
    hashed = (each.with_columns(value=ranks(each["value"], 0, n)) for n, each in channels.items())
    values = pl.concat([base.clear(), *hashed], rechunk=True)
    buckets = (values["value"].to_numpy() >> 32) * count >> 32
    return exchange.send(values, buckets, count)


def _send_links(exchange: Exchange, threshold: float, ours: int, mail: Mail) -> Parcel:
    table = mail.take()
    table = table[_maybe_shared(table["value"].to_numpy())].sort("value", "number")
    sketches = np.zeros((0, 2), np.uint64)
    if "sketch_0" in table:
        sketches = table.select("sketch_0", "sketch_1").to_numpy(order="c").copy()
    numbers = table["number"].to_numpy()
    differing = WIDTH - int((255 * threshold + 1) / 2)  # the most, in a pair that matches
    values = table["value"].to_numpy().copy()
    later, earlier = links_among(values, numbers.astype(np.int64), sketches, differing, ours)
    return exchange.send(pl.DataFrame({"later": numbers[later], "earlier": numbers[earlier]}))


def _maybe_shared(values: np.ndarray) -> np.ndarray:
    """The rows whose value occurs twice, and a few others. Most values occur once, and sorting them
    bare is far quicker than sorting their rows."""
    in_order, marked = np.sort(values), np.zeros(2**24, bool)
    marked[in_order[1:][in_order[1:] == in_order[:-1]] % len(marked)] = True
    return np.flatnonzero(marked[values & (len(marked) - 1)])


def _joined(
    exchange: Exchange, starts: np.ndarray, group_rows: int, links: Mail
) -> tuple[int, list[Parcel]]:
    """Returns the number of groups, and sends each source its linked rows with their groups."""
    parents = np.full(starts[-1], -1, _number_type(starts[-1]))
    for part in while_open(links.cut(SORTED_BYTES)):
        table = part.take()
        unite(parents, table["later"].to_numpy().copy(), table["earlier"].to_numpy().copy())
    groups, parcels = roots_of(parents) // group_rows + 1, []
    for first in range(0, len(parents), JOINED_ROWS):
        numbers = first + np.flatnonzero(parents[first : first + JOINED_ROWS] >= 0)
        sources = np.searchsorted(starts, numbers, "right") - 1
        chosen = ranks(pl.Series(parents[numbers], dtype=pl.UInt64), 0, "group") % groups
        table = pl.DataFrame({"row": numbers - starts[sources], "group": chosen.cast(pl.Int64)})
        parcels.append(exchange.send(table, sources, len(starts) - 1))
    return groups, parcels
