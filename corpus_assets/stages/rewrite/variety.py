"""Warns of rewrites that add no variety: many begin alike, or only copy their sources."""

from collections import Counter
from collections.abc import Iterable

import polars as pl

from corpus_assets.core.counts import Check

CHECKS = {
    "varied_openings": "Warns if over a fifth of the kept rewrites begin alike.",
    "restated": "Warns if over a fifth of the kept rewrites are nearly word for word.",
}
ALIKE_SHARE, FEWEST_ALIKE = 0.2, 5
NEARLY_A_COPY = 0.8
LETTERS, HAN_CHARS = 15, 5
COMMONEST = 200  # of each shard; an opening that is rarer there cannot add up to a warning
LABEL = r"^(q|question|问|問|问题|問題) "


def opening_of(texts: pl.Series) -> pl.Series:
    """The first letters, without markup, numbers or the label of a first question."""
    letters = texts.str.head(200).str.to_lowercase().str.replace_all(r"[^\p{L}\p{M}]+", " ")
    letters = letters.str.strip_chars_start().str.replace(LABEL, "")
    is_han = letters.str.contains(r"^\p{Han}").fill_null(False)
    return letters.str.head(HAN_CHARS).zip_with(is_han, letters.str.head(LETTERS))


def openings(shards: Iterable[pl.DataFrame]) -> Check:
    seen: Counter[str] = Counter()
    total = 0
    for shard in shards:
        total += len(mine := shard["opening"].drop_nulls())
        seen.update(dict(mine.value_counts().sort("count", "opening").tail(COMMONEST).iter_rows()))
    opening, alike = min(seen.items(), key=lambda each: (-each[1], each[0]), default=("", 0))
    passed = alike < FEWEST_ALIKE or alike <= ALIKE_SHARE * total
    message = f"At most {alike:,} of {total:,} rewrites begin alike."
    if not passed:
        message = (
            f"{alike:,} of {total:,} rewrites begin with “{opening.strip()}…”. Raise "
            "`temperature`, or ask for variety in a `prompt` of your own."
        )
    return Check(name="varied_openings", passed=passed, blocking=False, message=message)


def restated(shards: Iterable[pl.DataFrame]) -> Check:
    total = copies = 0
    for shard in shards:
        total += shard["copied"].count()
        copies += int((shard["copied"] > NEARLY_A_COPY).sum())
    passed = copies < FEWEST_ALIKE or copies <= ALIKE_SHARE * total
    message = f"{copies:,} of {total:,} rewrites are nearly word for word."
    if not passed:
        message += (
            " Try a larger `model`, or drop them with `rules` after this stage: "
            f"`max: {{STAGE.copied: {NEARLY_A_COPY}}}`."
        )
    return Check(name="restated", passed=passed, blocking=False, message=message)
