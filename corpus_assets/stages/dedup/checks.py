"""The checks of dedup's result. That of the texts uses none of the groups that made it."""

import polars as pl

from corpus_assets.core.counts import Check
from corpus_assets.stages.dedup.job import asks
from corpus_assets.stages.fingerprints import digest_words
from corpus_assets.store.exchange import Exchange, Mail, Parcel, Spread

# Texts less similar than this are not versions of one document.
UNRELATED = 0.2
FEW_MATCHES = 10
CHECKED_ROWS = 2**21  # by one task
NOTED = {"source_file": pl.String, "matches": pl.Int64, "unrelated": pl.Int64, "example": pl.String}


def ranges_for(documents: int) -> int:
    return documents // CHECKED_ROWS + 1


def send_digests(exchange: Exchange, kept: pl.DataFrame, count: int) -> Parcel:
    words = digest_words(kept["digest"])
    table = kept.select(by_text=asks("text")).with_columns(high=words[:, 0], low=words[:, 1])
    return exchange.send(table, words[:, 1] % count, count)


def _counted(mail: Mail) -> tuple[int, int, int]:
    """The documents; those that repeat another; and those that do though both had to go by text."""
    table = mail.read()
    shared = table.filter(pl.col("high").is_duplicated())
    asked = shared.filter("by_text")
    left, faults = (len(each) - each.n_unique(["high", "low"]) for each in (shared, asked))
    return len(table), left, faults


def no_exact_duplicates(digests: list[Mail], spread: Spread) -> Check:
    counts = [(0, 0, 0), *spread(_counted, list(filter(None, digests)))]
    kept, left, faults = map(sum, zip(*counts, strict=True))
    message = f"{left:,} of {kept:,} kept documents repeat another's text."
    # Where the recipe does not ask for them to go, they are worth a warning only.
    if left and not faults:
        message += " Add `text` to the stage's `by` to drop them."
    return Check(name="no_exact_duplicates", passed=not left, blocking=faults > 0, message=message)


def noted_ids(by_id: pl.DataFrame) -> pl.DataFrame:
    """For each source file: its matches by id, how many are unrelated, and the id of one such."""
    unrelated = pl.col("score") < UNRELATED
    example = pl.col("duplicate_of").filter(unrelated).min()
    return by_id.group_by("source_file").agg(
        matches=pl.len().cast(pl.Int64), unrelated=unrelated.sum().cast(pl.Int64), example=example
    )


def ids_match_text(noted: list[pl.DataFrame], max_unrelated: float) -> Check:
    """File by file too, or the true duplicates of some files would hide the clashes of another."""
    files = pl.concat([pl.DataFrame(schema=NOTED), *noted]).group_by("source_file")
    table = files.agg(pl.sum("matches", "unrelated"), pl.min("example"))
    matches, unrelated = int(table["matches"].sum()), int(table["unrelated"].sum())
    share = pl.col("unrelated") / pl.col("matches")
    clashing = table.filter(share > max_unrelated, pl.col("matches") >= FEW_MATCHES)
    blocking = unrelated > max_unrelated * matches or len(clashing) > 0
    message = f"{unrelated:,} of {matches:,} documents that share an id have unrelated text."
    if unrelated:
        first = table.drop_nulls("example").sort("source_file").row(0, named=True)
        message += (
            f" One is {first['example']!r} in {first['source_file']}. If ids do not "
            "identify documents, take `id` out of `by`, or list such files as sources with "
            "different `dataset` names."
        )
    return Check(name="ids_match_text", passed=not unrelated, blocking=blocking, message=message)
