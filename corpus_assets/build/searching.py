"""Finds a shard's documents by name or by a phrase, for `why` and the browser. What is masked is
not found, since a hit would tell that the corpus has that detail."""

import re
from collections.abc import Callable, Iterator

import polars as pl

from corpus_assets.build.history import stage_views
from corpus_assets.store.files import Store
from corpus_assets.store.manifest import File, Shard
from corpus_assets.text.masking import MARGIN, masked_names, masked_texts
from corpus_assets.text.phrases import pattern_of

# A longer text is masked only around its hits.
MASKED_WHOLE = 100_000
CUT = 200  # longer than any detail


def matching(store: Store, names: pl.Series, test: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """Whether each name passes the test, both as it is and as it is shown."""
    hits = test(names).fill_null(False)
    if store.masks and hits.any():
        distinct = names.filter(hits).unique()
        hits = names.is_in(distinct.filter(test(masked_names(distinct))).implode())
    return hits.fill_null(False)


def text_files(shard: Shard) -> list[tuple[str | None, File]]:
    """The text as it was read, and then each stage's edits."""
    edits = ((each.stage, each.measurements) for each in shard.layers if "text" in each.columns)
    return [(None, shard.texts), *edits]


def holding(store: Store, shard: Shard, phrase: str) -> pl.Series:
    """The keys of the documents that have it as they were read, or after any stage's edit."""
    pattern, found = pattern_of(phrase), pl.Series("key", dtype=pl.UInt64)
    decided = {view.name: view.layers[-1].files[-1] for view in stage_views(store, shard)}
    for stage, file in text_files(shard):
        table = store.read_table(file, ["key", "text"])
        table = table.filter(
            table["text"].str.contains(pattern) & ~table["key"].is_in(found.implode())
        )
        if stage in decided and len(table):
            # Measurements may also cover documents that reached the stage in an earlier build.
            table = table.join(store.read_table(decided[stage], ["key"]), on="key", how="semi")
        if store.masks and len(table):
            table = table.filter(_shown_in(table["text"], pattern))
        found = pl.concat([found, table["key"]])
        del table  # before the next is read, since one book may be all of it
    return found


def _shown_in(texts: pl.Series, pattern: str) -> pl.Series:
    is_short = texts.str.len_bytes() <= MASKED_WHOLE
    short = pl.select(pl.when(is_short).then(texts)).to_series()
    shown = masked_texts(short).str.contains(pattern).fill_null(False)
    for row in (~is_short).arg_true():
        shown[row] = any(re.search(pattern, each) for each in _around_hits(texts[row], pattern))
    return shown


def _around_hits(text: str, pattern: str) -> Iterator[str]:
    """Masked stretches. Their ends are left out, since a detail may have been cut there."""
    covered = 0
    for hit in re.finditer(pattern, text):
        if hit.end() > covered:
            start, covered = max(0, hit.start() - 2 * MARGIN), hit.end() + MASKED_WHOLE
            shown = masked_texts(pl.Series([text[start : covered + 2 * MARGIN]]))[0]
            is_last = covered + 2 * MARGIN >= len(text)
            yield shown[CUT if start else 0 : None if is_last else -CUT]
