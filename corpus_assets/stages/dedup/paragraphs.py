"""Finds and removes paragraphs that have come before. Tables, headings and code are left alone."""

import numpy as np
import polars as pl

from corpus_assets.core.columns import AUDIT
from corpus_assets.stages.fingerprints import Gathered

# A bar may be a table's, whether or not the row starts with one. A page marker has bars too.
NEVER = r"\||</?(?i-u:t(?:able|[rdh]))|```|\$\$"


def _blocks(texts: pl.Series, min_chars: int) -> pl.DataFrame:
    """Blank lines end paragraphs; in a text without any, line ends do."""
    spaced = pl.col("text").str.contains("\n\n", literal=True)
    table = texts.to_frame("text").with_row_index("row")
    table = table.with_columns(
        separator=pl.when(spaced).then(pl.lit("\n\n")).otherwise(pl.lit("\n"))
    )
    table = table.select("row", "separator", block=pl.col("text").str.split(pl.col("separator")))
    table = table.explode("block")
    blocks = table["block"]

    def so_far(words: str) -> pl.Expr:
        if not texts.str.contains(words, literal=True).any():
            return pl.lit(0)
        return pl.col("block").str.count_matches(words, literal=True).cum_sum().over("row")

    inside = (so_far("<table") > so_far("</table")) | (so_far("```") % 2 == 1)
    trimmed = blocks.str.strip_chars()
    prose = ~trimmed.str.starts_with("#") & ~blocks.str.contains(NEVER)
    return table.with_columns(may_go=~inside & prose & (trimmed.str.len_chars() >= min_chars))


def hashes(texts: pl.Series, min_chars: int) -> pl.Series:
    """Each document's paragraph hashes, as uint64 end to end."""
    from corpus_assets.text.normalise import normalised

    blocks = _blocks(texts, min_chars).filter("may_go")
    ends = np.cumsum(np.bincount(blocks["row"].to_numpy(), minlength=len(texts)))
    each = np.split(normalised(blocks["block"]).hash(0).to_numpy(), ends[:-1])
    return pl.Series("paragraphs", [part.tobytes() for part in each], pl.Binary)


def repeats(prints: Gathered, kept: np.ndarray) -> pl.DataFrame:
    """For each kept document that has any: the numbers of its paragraphs that came before."""
    # A paragraph's place is its document's priority, then its number.
    found, places = [np.zeros(0, np.uint64)], [np.zeros(0, np.int64)]
    for at, _, part in prints.scan(["paragraphs"]):
        joined = part["paragraphs"].filter(kept[at]).fill_null(b"")
        counts = joined.bin.size().cast(pl.Int64).to_numpy() // 8
        firsts = (at[kept[at]].astype(np.int64) << 32) - (np.cumsum(counts) - counts)
        found.append(np.frombuffer(b"".join(joined), np.uint64))
        places.append(np.repeat(firsts, counts) + np.arange(counts.sum()))
    values, place = np.concatenate(found), np.concatenate(places)
    order = np.lexsort([place, values])
    again = np.sort(place[order[1:][np.diff(values[order]) == 0]])
    table = pl.DataFrame({"row": again >> 32, "repeats": again.astype(np.uint32)})
    table = table.group_by("row", maintain_order=True).agg("repeats")
    return table.with_columns(key=pl.Series(prints.keys[table["row"].to_numpy()]))


def without(texts: pl.Series, repeats: pl.Series, min_chars: int) -> pl.DataFrame:
    """The `EDITED` and `AUDIT` columns. A text with nothing else left becomes empty."""
    rows = pl.DataFrame({"text": texts, "number": repeats}).with_row_index("row")
    touched = rows.drop_nulls("number")
    going = touched.select("number").with_row_index("row").explode("number").with_columns(goes=True)
    number = pl.when("may_go").then(pl.col("may_go").cum_sum().over("row") - 1)
    blocks = _blocks(touched["text"], min_chars).with_columns(number=number)
    blocks = blocks.join(going, on=["row", "number"], how="left", maintain_order="left")
    block, goes = pl.col("block"), pl.col("goes").is_not_null()
    lines = (block + pl.col("separator")).str.count_matches("\n", literal=True).cast(pl.Int64)
    entry = pl.struct(
        kind=pl.lit("repeated_paragraph"),
        line=lines.cum_sum() - lines + 1,
        text=block,
        context=block.shift().str.tail(80).fill_null(""),
    )
    edits = (
        blocks.with_columns(entry=entry.over("row"))
        .group_by("row", maintain_order=True)
        .agg(pl.col("separator").first(), block.filter(~goes), audit=pl.col("entry").filter(goes))
    )
    text = block.list.join(pl.col("separator"))
    text = pl.when(text.str.strip_chars() == "").then(pl.lit("")).otherwise(text)
    edits = edits.select("audit", text=text).with_columns(touched["row"])
    return (
        rows.select("row")
        .join(edits, on="row", how="left", maintain_order="left")
        .select(
            "text",
            chars=pl.col("text").str.len_chars().cast(pl.Int64),
            audit=pl.col("audit").fill_null([]).cast(AUDIT["audit"].dtype),
        )
    )
