"""What a list shows of its documents: each one's name, fate and opening, and the counts beside."""

import re
from typing import Any

import polars as pl

from corpus_assets.browser.labels import Labels
from corpus_assets.browser.library import Library, each_of
from corpus_assets.browser.parts import FACETS, Part
from corpus_assets.browser.query import Query
from corpus_assets.build.marks import Revision, Revisions
from corpus_assets.build.searching import text_files
from corpus_assets.core.columns import carried
from corpus_assets.store.manifest import File
from corpus_assets.text.masking import (
    MARGIN,
    masked_names,
    masked_openings,
    masked_quotes,
    masked_values,
)
from corpus_assets.text.phrases import pattern_of

OPENING = 320
# In bytes, which follow the width of a line better than characters do.
BEFORE_HIT = 70
MOST_VALUES = 200


def facets(rows: pl.DataFrame, library: Library) -> dict[str, list[tuple[str, int]]]:
    """Each facet's commonest values among the rows, with their counts."""
    counts = rows.group_by(FACETS).len()
    dropped = int(counts.filter(pl.col("reason").is_not_null())["len"].sum())
    fates = [("kept", len(rows) - dropped), ("dropped", dropped)]
    found = {"fate": [each for each in fates if each[1]]}
    for name in ("stage", "reason", *FACETS[:4]):
        mine = counts.drop_nulls(name).group_by(pl.col(name).cast(pl.String)).agg(pl.sum("len"))
        found[name] = mine.sort("len", name, descending=[True, False])[:MOST_VALUES].rows()
    found["stage"].sort(key=lambda each: library.stages.index(each[0]))
    found["corpus"] *= len(library.built) > 1
    return {name: values for name, values in found.items() if values}


def described(
    library: Library, rows: pl.DataFrame, query: Query, labels: Labels
) -> list[dict[str, Any]]:
    """The rows of one page, each with its `id`, `title`, `detail`, `excerpt` and `label`."""
    rows = rows.with_columns(label=labels.of(library, rows))
    by_part = rows.partition_by("part", as_dict=True)

    def read(number: tuple[int]) -> dict[tuple[int, int], dict[str, Any]]:
        found = _read(library.parts[number[0]], by_part[number], query.q)
        return {(number[0], key): each for key, each in found.items()}

    told = {name: each for found in each_of(read, by_part) for name, each in found.items()}
    values = (
        library.values(query.column).gather(rows["row"]) if query.column and len(rows) else None
    )
    return [
        row | told[row["part"], row["key"]] | {"value": None if values is None else values[at]}
        for at, row in enumerate(rows.iter_rows(named=True))
    ]


def _read(part: Part, rows: pl.DataFrame, phrase: str | None) -> dict[int, dict[str, Any]]:
    store, wanted = part.store, pl.col("key").is_in(rows["key"].implode())
    titles = [carried(name) for name in part.shard.carried if name.lower() == "title"][:1]
    table = store.read_table(part.shard.documents, ["key", "id", "detail", *titles]).filter(wanted)
    table = table.with_columns(title=pl.col(*titles) if titles else pl.lit(None, pl.String))
    reached = {}
    for name, view in part.views.items():
        if view.edits or name in rows["stage"]:
            decided = store.read_table(view.layers[-1].files[-1], ["key", "reason", "detail"])
            reached[name] = (decided := decided.filter(wanted))["key"]
            table = table.update(decided.drop_nulls("reason").drop("reason"), on="key")
    if store.masks:
        safe = masked_names(table["id"]), masked_values(table["title"], "title")
        table = table.with_columns(*safe, masked_quotes(table["detail"]))
    found = table.select("key", "id", "title", "detail").rows_by_key("key", named=True, unique=True)
    # From the latest text back, until each document has one that holds the phrase.
    waiting = set(found)
    for stage, file in reversed(text_files(part.shard)):
        keys = [key for key in waiting if stage is None or key in reached.get(stage, [])]
        for key, excerpt in _excerpts(part, file, keys, phrase).items():
            if len(excerpt) > 1 or not phrase:
                waiting.remove(key)
            if len(excerpt) > 1 or "excerpt" not in found[key]:
                found[key]["excerpt"] = excerpt
    return {key: {"excerpt": []} | each for key, each in found.items()}


def _excerpts(part: Part, file: File, keys: list[int], phrase: str | None) -> dict[int, list[str]]:
    if not keys:
        return {}
    cells = part.store.read_cells(file, "text", keys)
    texts = ((key, cells["text"][at : at + 1]) for at, key in enumerate(cells["key"]))
    return {key: _excerpt(text, phrase, part.store.masks) for key, text in texts if text.count()}


def _excerpt(text: pl.Series, phrase: str | None, masks: bool) -> list[str]:
    """The opening, or the words around a hit. Every second item is a hit."""
    if not phrase or (offset := text.str.find(pattern_of(phrase))[0]) is None:
        opening = masked_openings(text, OPENING) if masks else text.str.head(OPENING)
        return [" ".join(opening[0].split())]
    # Only what is near the hit is copied, since the text may be a whole book.
    first = max(0, offset - 2 * MARGIN)
    near = text.str.slice(first, 4 * MARGIN)[0]
    before = near[: offset - first]
    lead = before.encode()[-BEFORE_HIT:].decode(errors="ignore")
    start = len(before) - len(lead)
    marks = Revisions([Revision("", near)], masks).marked(start, min(start + OPENING, len(near)))
    words = " ".join("".join(mark.text for mark in marks).split())
    return split_at_hits("…" * bool(start) + words, phrase)


def split_at_hits(text: str, phrase: str | None) -> list[str]:
    return re.split(f"(?i)({pattern_of(phrase).removeprefix('(?i)')})", text) if phrase else [text]
