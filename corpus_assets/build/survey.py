"""Ranks a reading's documents, so that a sample can be drawn before any text is stored."""

from functools import partial

import numpy as np
import polars as pl

from corpus_assets.build.ingest import receipt_name
from corpus_assets.build.parts import Cutter
from corpus_assets.engine import Engine
from corpus_assets.engine.threads import while_open
from corpus_assets.sources.documents import Reading, read_documents
from corpus_assets.sources.sampling import Ranks
from corpus_assets.store.files import Store
from corpus_assets.store.manifest import File
from corpus_assets.text.hashes import ranks


def lowest_ranks(
    store: Store, seed: int, engine: Engine, cutter: Cutter, home: int, size: int, reading: Reading
) -> Ranks:
    """Of the documents of the partition with the index `home`. This process holds only the ranks
    that may be in the sample."""
    work = partial(_lowest, store, seed, home, size)
    [parts] = cutter.parts([reading])
    found = Ranks()
    for part, (its, broke) in zip(
        parts, engine.map(work, parts, reading.size, reading.is_native), strict=True
    ):
        if broke and part.span:  # nothing after the break counts, as `documents` will find too
            return next(engine.map(work, [reading], reading.size, reading.is_native))[0]
        found = found.joined(its, size)
    return found


def _lowest(store: Store, seed: int, home: int, size: int, reading: Reading) -> tuple[Ranks, bool]:
    table = _survey(store, reading, seed)
    found = table.filter(home=home)["rank"].to_numpy()
    return Ranks(len(found), np.sort(found)[:size].copy()), table["home"].has_nulls()


def _survey(store: Store, reading: Reading, seed: int) -> pl.DataFrame:
    """For each document that a sample could take: its partition's index (`home`) and its `rank`.
    A row of nulls stands for a break in a file."""
    name = receipt_name(reading, "survey", reading.identity, seed)
    if stored := store.read_intact(name, File, lambda file: [file]):
        return store.read_table(stored)
    parts = [empty := pl.DataFrame(schema={"home": pl.Int32, "rank": pl.UInt64})]
    for frame in while_open(read_documents(reading, [])):
        candidates = frame.select("key", "home").filter(frame["reason"].is_null())
        parts.append(candidates.select("home", ranks(candidates["key"], seed, "sample")))
        parts.append(empty.clear(int((frame["reason"] == "unreadable_file").sum())))
    table = pl.concat(parts)
    store.write_json(name, store.write_table(table))
    return table
