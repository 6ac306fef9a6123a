"""Takes documents apart into one table of lines for C4's rules, and puts them together again."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import polars as pl
import pyarrow as pa

from corpus_assets.stages.published.kernels.prose import line_spans, sentences
from corpus_assets.text.utf8 import buffers
from corpus_assets.text.words import token_batches
from corpus_assets.text.words.characters import kinds

# A table of lines is several times the size of its text, so it is made for this much at a time.
SLICE_BYTES = 1 << 22
# Python's white space, by which lines are trimmed too. Polars' own lacks U+001C to U+001F.
SPACES = "".join(filter(str.isspace, map(chr, range(0x3001))))


def slices(texts: pl.Series) -> Iterator[pl.Series]:
    ends = texts.str.len_bytes().cast(pl.Int64).cum_sum().to_numpy()
    steps = np.flatnonzero(np.diff(ends // SLICE_BYTES)) + 1
    return (texts[first:last] for first, last in pairwise([0, *steps.tolist(), len(texts)]))


def lines_of(texts: pl.Series) -> pl.DataFrame:
    """Each line that is not blank, trimmed, with its document's `row`, its `number` from 1, its
    `words` and the length of the `longest`."""
    offsets, data = buffers(texts)
    edges, rows, numbers, words, longest = line_spans(offsets, data, kinds())
    # The edges alternate between a line's start and its end, so every other string is a line.
    both = pa.LargeStringArray.from_buffers(len(edges) - 1, *map(pa.py_buffer, (edges, data)))
    line = pl.Series(both).gather_every(2)
    return pl.DataFrame(
        {"row": rows, "number": numbers, "line": line, "words": words, "longest": longest}
    )


def gathered(texts: pl.Series, lines: pl.DataFrame, language: str) -> pl.DataFrame:
    """The stage's columns for each text. A line with a `kind` is removed."""

    def by_document(table: pl.DataFrame, values: pl.Series | np.ndarray) -> pl.Series:
        totals = np.bincount(table["row"].to_numpy(), np.asarray(values), len(texts))
        return pl.Series(totals.astype(np.int64))

    def listed(table: pl.DataFrame, values: pl.Series) -> pl.Series:
        offsets = np.searchsorted(table["row"].to_numpy(), np.arange(len(texts) + 1))
        return pl.Series(pa.LargeListArray.from_arrays(offsets, values.rechunk().to_arrow()))

    kept, gone = lines.filter(pl.col("kind").is_null()), lines.drop_nulls("kind")
    counted = [sentences(*tokens, kinds()) for tokens in token_batches(kept["left"], language)]
    new = listed(kept, kept["left"]).list.join("\n").str.strip_chars(SPACES)
    entries = gone.select("kind", line="number", text="line", context=pl.lit("")).to_struct()
    audit = listed(gone, entries)
    return pl.DataFrame(
        {
            "text": new.set(new == texts, None),
            "audit": audit,
            "lines_removed": audit.list.len().cast(pl.Int64),
            "lorem_ipsum_lines": by_document(lines, lines["lorem_ipsum"]),
            "curly_bracket_lines": by_document(lines, lines["curly_bracket"]),
            "sentences": by_document(kept, np.concatenate(counted)),
        }
    ).with_columns(chars=pl.col("text").str.len_chars().cast(pl.Int64))
