"""Finds the documents of a view. A phrase is looked for shard by shard, and only as far as the page
needs. What has been searched is remembered, so asking again goes on from there."""

import math
import re
import time
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from itertools import islice

import polars as pl

from corpus_assets.browser.labels import Labels
from corpus_assets.browser.library import THREADS, Library, each_of
from corpus_assets.browser.parts import FACETS, Part
from corpus_assets.browser.query import Query
from corpus_assets.build.searching import holding
from corpus_assets.core.errors import CorpusError, suggest
from corpus_assets.text.hashes import ranks

PAGE = 25
# A search answers after this many seconds, with what it has. It stops sooner if the page is full.
SECONDS, SECONDS_IF_FULL = 2, 0.3


@dataclass(frozen=True)
class Found:
    rows: pl.DataFrame  # of the index, in the view's order
    searched: float = 1  # the share of the shards that have been searched


def find(library: Library, query: Query, labels: Labels) -> Found:
    rows, searched = selected(library, query), 1.0
    if query.label:
        keep = {"good": True, "bad": False, "none": None}[query.label]
        rows = rows.filter(labels.of(library, rows).eq_missing(keep))
    if query.q:
        rows, searched = _searched(library, query, rows)
    if query.seed is not None:
        rows = rows[ranks(rows["key"], query.seed, "browse").arg_sort()]
    return Found(rows, searched)


def selected(library: Library, query: Query) -> pl.DataFrame:
    """The rows that pass all filters but the phrase and the label, each with its `row` number."""
    tests = [pl.col(name) == value for name in FACETS if (value := getattr(query, name))]
    if query.fate:
        tests.append(pl.col("reason").is_null() == (query.fate == "kept"))
    if query.edited:
        tests.append(pl.lit(library.edited_by(query.edited)))
    if query.column and library.parts:
        tests.append(pl.lit(_within(library, query.column, query.min, query.max)))
    return library.index.with_row_index("row").filter(*tests or [True])


def require_measurement(library: Library, name: str) -> None:
    known = [f"{stage}.{each}" for stage, names in library.measurements.items() for each in names]
    if name not in known:
        raise CorpusError(f"This build has no measurement `{name}`. {suggest(name, known)}")


def _within(library: Library, column: str, least: str | None, most: str | None) -> pl.Series:
    require_measurement(library, column)
    values = library.values(column)
    inside = values.is_not_null()
    for given, holds, whole in ((least, pl.Series.ge, math.ceil), (most, pl.Series.le, math.floor)):
        if given and values.dtype == pl.String:
            # So that a date in 2020 is no later than `2020`.
            inside &= holds(values.str.head(len(given)), given)
        elif given and values.dtype == pl.Int128:
            limit = whole(min(max(_number(column, given), Decimal(-(10**38))), Decimal(10**38)))
            inside &= holds(values, pl.Series([limit], dtype=pl.Int128))
        elif given:
            inside &= holds(values, float(_number(column, given)))
    return inside.fill_null(False)


def _number(column: str, given: str) -> Decimal:
    with suppress(InvalidOperation):
        if not (number := Decimal(given.replace(",", ""))).is_nan():
            return number
    raise CorpusError(f"`{column}` holds numbers, and `{given}` is none.")


def _searched(library: Library, query: Query, rows: pl.DataFrame) -> tuple[pl.DataFrame, float]:
    """Documents named by an id or an address come first. Any other word may be in a folder's name
    by chance, so the names that have it come after the texts."""
    words, begun = query.q or "", time.monotonic()
    known = library.remembered("search", words)
    is_address = bool(re.search(r"\w[./]\w", words))
    if "named" not in known:
        named = library.joined(lambda p: p.named(words, True) if is_address else p.with_id(words))
        if re.fullmatch("[0-9a-f]{16}", words):
            named |= library.index["key"] == pl.Series([int(words, 16)], dtype=pl.UInt64)
        known["named"] = named
    is_named = known["named"].gather(rows["row"])
    found = [rows.filter(is_named)]
    by_part = rows.filter(~is_named).partition_by("part", as_dict=True)
    parts = [library.parts[number] for (number,) in by_part]

    def search(part: Part) -> None:
        known[part.number] = holding(part.store, part.shard, words)

    to_the_end, has_moved = query.all or query.seed is not None, False
    for done, part in enumerate(parts):
        if part.number not in known:
            is_full = sum(map(len, found)) > query.page * PAGE or len(found[0]) > 0
            limit = SECONDS_IF_FULL if is_full and not to_the_end else SECONDS
            if has_moved and time.monotonic() > begun + limit:
                return pl.concat(found), done / len(parts)
            each_of(search, islice((p for p in parts[done:] if p.number not in known), THREADS))
            has_moved = True
        hits = pl.col("key").is_in(known[part.number].implode())
        found.append(by_part[part.number,].filter(hits))
    if not is_address:
        if "in a name" not in known:
            known["in a name"] = library.joined(lambda part: part.named(words, False))
        others = rows.filter(known["in a name"].gather(rows["row"]))
        found.append(others.filter(~pl.col("row").is_in(pl.concat(found)["row"].implode())))
    return pl.concat(found), 1
