"""The declared columns of the store's tables."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl


@dataclass(frozen=True)
class Column:
    """Becomes a pandera column, and a row of the schema that the UI shows."""

    dtype: Any
    description: str
    nullable: bool = False
    unique: bool = False
    between: tuple[float, float] | None = None
    one_of: tuple[str, ...] | None = None
    # Whether it is totalled for each partition, for the UI, the exported figures and the checks.
    summed: bool = False
    charted: bool = False  # the report draws its histogram, even if no bound applies to it
    bulky: bool = False  # too large to be read for a decision, so `decide` is not given it


Columns = Mapping[str, Column]
COUNT = (0, float("inf"))

KEY = {"key": Column(pl.UInt64, "A hash of the file's path and the position in it", unique=True)}

DECISIONS = {
    "reason": Column(pl.String, "Why the document was dropped; null where kept", nullable=True),
    "detail": Column(pl.String, "The value and the bound, or the judge's words", nullable=True),
}

DUPLICATE_OF = {
    "duplicate_of": Column(pl.String, "The id of the copy that survives", nullable=True),
    "duplicate_of_key": Column(pl.UInt64, "The key of the copy that survives", nullable=True),
}

AUDIT_ENTRY = pl.Struct(
    {"kind": pl.String, "line": pl.Int64, "text": pl.String, "context": pl.String}
)

# A stage takes on a role by having one of the following groups among its columns.

# The stage lists what it removed or found, for the exported audit.
AUDIT = {"audit": Column(pl.List(AUDIT_ENTRY), "Each line removed and each term found", bulky=True)}

# Entries of these kinds report something that was found but not removed.
FOUND_ONLY = r"^(tier_[123]|date|flagged)"

# The stage may fail to measure a document, which the next build then tries again.
RETRY = {"error": Column(pl.String, "Why it could not be measured", nullable=True)}

# The stage grades documents, for the ledger, `raw_text`, and `dedup`'s choice of the copy to keep.
GRADES = ("high", "medium", "low")
BY_LLM = "LLM "  # how `judge` begins where an LLM decided
VERDICT = {
    "judge": Column(pl.String, "Which judge decided"),
    "quality": Column(pl.String, "The judge's grade", nullable=True, one_of=GRADES),
    "verdict_reason": Column(pl.String, "The judge's words", nullable=True),
    "content_type": Column(pl.String, "From an LLM: the kind of text", nullable=True),
    "issue_tags": Column(pl.List(pl.String), "From an LLM: the faults found", nullable=True),
}

# The stage holds documents out for validation.
SPLIT = {"split": Column(pl.String, "The document's side", one_of=("train", "validation"))}

# The stage finds copies. Stages with these columns can reuse each other's measurements.
FINGERPRINTS = {
    "digest": Column(pl.Binary, "SHA-1 of the normalised text; null if blank", nullable=True),
    "signature": Column(pl.Binary, "128 one-byte MinHash values", nullable=True),
}

# The stage tokenizes documents for the exports.
TOKENS = {
    "ids": Column(pl.Binary, "Little-endian uint32, with the end token", bulky=True),
    "tokens": Column(pl.Int64, "Their number", between=COUNT, summed=True),
}

# The stage replaces a document's text.
EDITED = {
    "text": Column(pl.String, "The new text; null where unchanged", nullable=True, bulky=True),
    "chars": Column(pl.Int64, "Its length", nullable=True, between=COUNT),
}

DOCUMENTS = {
    **KEY,
    "id": Column(pl.String, "The source's id, or else the key"),
    "text": Column(pl.String, "Null where the record was dropped on reading", nullable=True),
    "chars": Column(pl.Int64, "The text's length in code points", between=COUNT),
    "text_hash": Column(pl.UInt64, "A hash of the text as it was read"),
    "category": Column(pl.String, "Null where it could not be told", nullable=True),
    "language": Column(pl.String, "Null where it could not be told", nullable=True),
    "source_file": Column(pl.String, "The file, as the recipe reaches it"),
    "line": Column(pl.Int64, "The record's first line; in Parquet, its row", between=COUNT),
    "position": Column(pl.Int64, "The record's number in its file, from 0", between=COUNT),
    "pages": Column(pl.String, "With `format: pages`, its first and last page", nullable=True),
    **DECISIONS,
}


STATISTICS = {
    "num_words": Column(
        pl.Float64, "Words; each Han character is one", between=COUNT, charted=True
    ),
    "alnum_ratio": Column(pl.Float64, "Share of letters and digits", between=COUNT, charted=True),
    "special_char_ratio": Column(
        pl.Float64, "Share of all but letters", between=COUNT, charted=True
    ),
    "char_rep_ratio": Column(
        pl.Float64, "Share of the commonest 10-grams", between=COUNT, charted=True
    ),
    "word_rep_ratio": Column(
        pl.Float64, "Share of repeated word 10-grams", between=COUNT, charted=True
    ),
}
COMPUTED = ("chars", *STATISTICS)
SCORES = ("perplexity", "quality_score")

# Hashes of the texts that a document was made from, in hexadecimal and parted by spaces. By them a
# mixture keeps the rewrites of a validation document out of training.
DERIVED_FROM = "derived_from"
# The columns that `rewrite` adds. A corpus that has them is synthetic.
REWRITTEN = ("rewrite_model", "rewrite_style", DERIVED_FROM)

_ROLES = {**EDITED, **AUDIT, **RETRY, **VERDICT, **SPLIT, **FINGERPRINTS, **TOKENS, **DUPLICATE_OF}
_OURS = {*DOCUMENTS, *_ROLES, "kept", "stage", "dataset", "edited", "original", "chars_after"}


def taken_names(columns: Columns) -> list[str]:
    """The names among `columns` that would overwrite a column of the documents or of the ledger."""
    return [
        name
        for name, column in columns.items()
        if (name in _OURS and column != _ROLES.get(name)) or "." in name
    ]


def stored_name(added: str) -> str:
    """The name under which a stage stores a column that the user has named."""
    return f"{added}_" if added in _OURS or added in STATISTICS else added


def tally(description: str) -> Column:
    return Column(pl.Int64, description, between=COUNT, summed=True)


def carried(name: str) -> str:
    """The store's name for one of the source's own columns."""
    return f"source.{name}"


def carried_columns(names: list[str]) -> Columns:
    words = "As the source has it"
    return {carried(name): Column(pl.String, words, nullable=True) for name in names}


def dtypes(columns: Columns) -> dict[str, Any]:
    return {name: column.dtype for name, column in columns.items()}
