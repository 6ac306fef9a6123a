"""Finds and removes paragraphs that have come before. Protected text and headings stay."""

import re
from collections.abc import Iterator
from functools import partial

import numpy as np
import polars as pl

from corpus_assets.core.columns import AUDIT
from corpus_assets.stages.dedup.job import Job, Share, asks
from corpus_assets.store.exchange import Mail, Parcel, Spread
from corpus_assets.text.protected import Protected

# A page marker has bars too. A block that opens with a tag or a directive holds markup together.
# One without small letters or Chinese is a plain text's heading, or a row of stars. One with a
# DOI is a reference.
NEVER = (
    r"\||</?(?i-u:t(?:able|[rdh]))|```|\$\$|^(?:#|<|\{|\.\. |:\w+:|!\[)|\n[-=~^]{4,}$"
    r"|^[^\p{Ll}\p{Lo}]*$|10\.[0-9]{4,9}/"
)
# A page or a figure may cut a paragraph in two, and a hard-wrapped line is only part of one.
PART = r"^\p{Ll}|(?:\p{Ll}|[,，:：\-])$"
# One task compares as many paragraphs as this much text has.
COMPARED_CHARS = 2**28
BLANK = re.compile(r"\n[ \t\r]*+\n")


def _blocks(texts: pl.Series, min_chars: int) -> pl.DataFrame:
    """Blank lines end paragraphs; in a text without any, line ends do."""
    rows = [(row, *each) for row, text in enumerate(texts) for each in _split(text)]
    schema = {"row": pl.UInt32, "block": pl.String, "separator": pl.String, "free": pl.Boolean}
    trimmed = pl.col("block").str.strip_chars()
    whole = ~trimmed.str.contains(NEVER) & ~trimmed.str.contains(PART)
    return pl.DataFrame(rows, schema, orient="row").with_columns(
        may_go=pl.col("free") & whole & (trimmed.str.len_chars() >= min_chars)
    )


def _split(text: str) -> Iterator[tuple[str, str, bool]]:
    """Each paragraph, what ends it, and whether it is clear of protected text."""
    protected, start = Protected(text), 0
    for found in (BLANK if BLANK.search(text) else re.compile("\n")).finditer(text):
        yield text[start : found.start()], found[0], not protected.touching(start, found.start())
        start = found.end()
    yield text[start:], "", not protected.touching(start, len(text))


def hashes(texts: pl.Series, min_chars: int) -> pl.Series:
    """Each document's paragraph hashes, as uint64 end to end."""
    from corpus_assets.text.normalise import normalised

    blocks = _blocks(texts, min_chars).filter("may_go")
    ends = np.cumsum(np.bincount(blocks["row"].to_numpy(), minlength=len(texts)))
    each = np.split(normalised(blocks["block"]).hash(0).to_numpy(), ends[:-1])
    return pl.Series("paragraphs", [part.tobytes() for part in each], pl.Binary)


def repeats(job: Job, shares: list[Share], spread: Spread) -> tuple[list[Mail], int]:
    """For each batch, the `key` and number of each paragraph that goes. Then the count of all that
    came before, whether they go or not."""
    count = sum(share.batch.chars for share in shares) // COMPARED_CHARS + 1
    mails = job.exchange.sort_out(spread(partial(_send, job, count), shares), count, spread)
    results = list(spread(partial(_repeated, job), list(filter(None, mails))))
    job.exchange.discard(mails)
    going = job.exchange.sort_out((parcel for parcel, _ in results), job.batches, spread)
    return going, sum(found for _, found in results)


def _send(job: Job, count: int, share: Share) -> Parcel:
    kept = job.documents(share, ["priority", "paragraphs"]).filter("kept")
    joined = kept["paragraphs"].fill_null(b"")
    counts = joined.bin.size().cast(pl.Int64).to_numpy() // 8
    values = np.frombuffer(b"".join(joined), np.uint64)
    owners = np.repeat(np.arange(len(kept)), counts)
    numbers = np.arange(len(values)) - (np.cumsum(counts) - counts)[owners]
    table = kept.select("key", "priority", "batch", goes=asks("paragraph"))[owners]
    table = table.with_columns(value=values, repeats=numbers.astype(np.uint32))
    return job.exchange.send(table, values % count, count)


def _repeated(job: Job, mail: Mail) -> tuple[Parcel, int]:
    table = mail.take().filter(pl.col("value").is_duplicated()).sort("priority", "repeats")
    again = table.filter(~pl.col("value").is_first_distinct())
    return job.answer(again.filter("goes").select("key", "repeats", "batch")), len(again)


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
    # The last paragraph that stays ends as the text did.
    is_last = (~goes).cum_sum(reverse=True).over("row") == 1
    after = pl.col("after")
    edits = (
        blocks.with_columns(
            entry=entry.over("row"), after=pl.when(~is_last).then("separator").otherwise(pl.lit(""))
        )
        .group_by("row", maintain_order=True)
        .agg(text=(block + after).filter(~goes).str.join(""), audit=pl.col("entry").filter(goes))
    )
    text = pl.col("text")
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
