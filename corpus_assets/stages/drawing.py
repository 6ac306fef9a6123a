"""Draws a seeded sample of texts for a fit. It follows from the texts, wherever they stand."""

from collections import defaultdict
from collections.abc import Callable

import polars as pl

from corpus_assets.core.columns import Column
from corpus_assets.core.corpus_stage import Measurements
from corpus_assets.core.partitions import Scope

DRAW = {"draw": Column(pl.UInt64, "A seeded rank of its text. The lowest are in the sample")}


def drawn(
    measurements: Measurements,
    group_of: Callable[[Scope], str],
    size_of: Callable[[Scope], int],
    shorten: Callable[[Scope, str], str],
) -> dict[str, tuple[Scope, pl.DataFrame]]:
    """For each group of scopes: one of them, and the `draw` and shortened `text` of its sample."""
    lowest: dict[str, pl.Series] = {}
    scopes: dict[str, Scope] = {}
    for scope, part in measurements.scan(["draw"]):
        scopes.setdefault(group := group_of(scope), scope)
        so_far = pl.concat([lowest.get(group, part["draw"].clear()), part["draw"]])
        lowest[group] = so_far.unique().bottom_k(size_of(scope))
    rows: dict[str, list[tuple[int, str]]] = defaultdict(list)
    for scope, part in measurements.scan(["draw", "text"]):
        mine = part.filter(pl.col("draw").is_in(lowest[group := group_of(scope)].implode()))
        mine = mine.unique(["draw", "text"]).select("draw", "text")
        rows[group] += [(draw, shorten(scope, text)) for draw, text in mine.iter_rows()]
    schema = {"draw": pl.UInt64, "text": pl.String}
    tables = {group: pl.DataFrame(each, schema, orient="row") for group, each in rows.items()}
    return {
        group: (
            scopes[group],
            table.sort("draw", "text").unique("draw", keep="first", maintain_order=True),
        )
        for group, table in sorted(tables.items())
    }
