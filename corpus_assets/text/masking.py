"""Masks what is shown or exported beside the corpus, when a recipe has `redact`."""

import polars as pl

# Cut from its surroundings, a number has lost the cue that `redact` knew it by, and an address
# may have lost its end. So all that could be part of one goes.
MAY_BE_PERSONAL = (
    r"[A-Za-z0-9._%+-]*[@＠][A-Za-z0-9._-]*|\d(?:[ ()－-]{0,2}\d){6,}[Xx]?|\d+(?:\.\d+){2,}"
    r"|[0-9A-Fa-f]*(?::[0-9A-Fa-f]*){3,}"
)
CUT_ENDS = r"^[A-Za-z0-9._%+\d-]+|[A-Za-z0-9._%+\d-]+$"
# A detail that gives a measurement and its bound.
COMPARISON = r"^[\w-]+ [-+.\de]+ [<>] [-+.\de]+$"


def masked_openings(texts: pl.Series, chars: int) -> pl.Series:
    """Masked before it is cut, with room for the placeholders being shorter."""
    from corpus_assets.text.personal import masked

    return masked(texts.str.head(8 * chars + 200)).str.head(chars)


def masked_quotes(texts: pl.Series) -> pl.Series:
    """For details, a judge's words and removed lines."""
    from corpus_assets.text.personal import masked

    safe = masked(texts).str.replace_all(MAY_BE_PERSONAL, "[…]")
    return texts.zip_with(texts.str.contains(COMPARISON).fill_null(True), safe)


def masked_contexts(texts: pl.Series) -> pl.Series:
    return masked_quotes(texts).str.replace_all(CUT_ENDS, "")
