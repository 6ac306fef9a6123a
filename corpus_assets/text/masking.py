"""Masks what is shown or exported beside the corpus, when a recipe has `redact`."""

import re

import polars as pl

from corpus_assets.core.columns import COMPUTED

# In a short quotation, a number may lack the cue by which `redact` knows it, and an address may be
# cut short. So anything that could be part of either is masked.
MAY_BE_PERSONAL = (
    r"[A-Za-z0-9._%+-]*(?:[@＠]|%40|&#64;)[A-Za-z0-9._-]*"
    r"|\d(?:[ ()－-]{0,2}\d){6,}[Xx]?|\d+(?:\.\d+){2,}"
    r"|[0-9A-Fa-f]*(?::[0-9A-Fa-f]*){3,}"
)
CUT_ENDS = r"^[A-Za-z0-9._%+\d-]+|[A-Za-z0-9._%+\d-]+$"
# A detail such as `chars 12 < 200`. Its bound is the recipe's, and is left as it is.
COMPARISON = r"^([\w-]+) ([-+.\de]+) ([<>] [-+.\de]+)$"
# A source's column that was read as a number has lost the form by which `redact` knows a detail.
LONG_NUMBER = r"^[-+]?\d{7}|e\+?\d"
# A stretch is masked together with this much on each side, where a number's cue may stand.
MARGIN = 2000


def masked_texts(texts: pl.Series) -> pl.Series:
    """Masks documents' texts, and also the details that a line's end breaks in two."""
    from corpus_assets.text.personal import masked
    from corpus_assets.text.personal.broken import without_broken

    return masked(without_broken(texts.cast(pl.String)))


def masked_openings(texts: pl.Series, chars: int) -> pl.Series:
    """The first `chars` characters of each text, masked. A longer opening is masked and then cut,
    so that the cut cannot split a personal detail and hide it from the masking."""
    return masked_texts(texts.str.head(8 * chars + 200)).str.head(chars)


def masked_quotes(texts: pl.Series) -> pl.Series:
    """Masks short quotations more strictly: drop details, a judge's reasons and removed lines."""
    safe = masked_texts(texts).str.replace_all(MAY_BE_PERSONAL, "[…]")
    name, value = (texts.str.extract(COMPARISON, group) for group in (1, 2))
    is_harmless = name.is_in(COMPUTED) | ~value.str.contains(LONG_NUMBER)
    compared = texts.zip_with(is_harmless, texts.str.replace(COMPARISON, "${1} […] ${3}"))
    return compared.zip_with(name.is_not_null(), safe)


def masked_names(names: pl.Series) -> pl.Series:
    """Masks ids and file names. Unlike a quotation, one is whole, so its numbers can stay."""
    from corpus_assets.text.personal import masked

    return masked(names)


def masked_name(name: str) -> str:
    return masked_names(pl.Series([name]))[0]


def masked_values(values: pl.Series, column: str) -> pl.Series:
    """Masks a carried column, whose name may be the cue that a number is a phone's."""
    from corpus_assets.text.personal import KINDS, redacted_column

    return redacted_column(values, column, KINDS)["text"].fill_null(values).alias(values.name)


def masked_error(message: str) -> str:
    """Masks an error's words, which may quote a document with its line ends escaped."""
    spaced = re.sub(r"\\[nrt]|\\u3000|\\xa0", " ", message).encode(errors="replace").decode()
    return masked_quotes(pl.Series([spaced]))[0]


def masked_contexts(texts: pl.Series) -> pl.Series:
    return masked_quotes(texts).str.replace_all(CUT_ENDS, "")
