"""Helpers that make the tables which `measure` and `decide` return."""

from collections.abc import Callable, Sequence
from itertools import accumulate, chain
from typing import Any

import polars as pl
import pyarrow as pa

from corpus_assets.core.columns import AUDIT_ENTRY, Columns, dtypes

# One way to drop a document: the reason, its condition, and the detail for the ledger.
Drop = tuple[str, pl.Expr, pl.Expr | str]
# An entry of `audit`: its kind, its line number from 1, the text, and the surrounding text.
AuditEntry = tuple[str, int, str, str]


def measured_rows(
    texts: pl.Series, measure: Callable[[Any], dict[str, Any]], columns: Columns
) -> pl.DataFrame:
    """Calls `measure` on each text, and collects the results in a table of `columns`.

    For a stage that edits, this fills in `chars`, and sets `text` to null where it is unchanged.
    `measure` may return `text` as a string or as UTF-8 bytes. It is held as bytes to save memory.
    """
    rows: list[dict[str, Any]] = []
    for text in texts:
        row = dict(measure(text))
        if not rows and row and row.keys().isdisjoint(columns):
            raise KeyError(
                f"the function returned {list(row)}, and the columns are {list(columns)}"
            )
        if isinstance(new := row.get("text"), str):
            row["text"] = None if new == text else new.encode()
        rows.append(row)
        del text, new
    plain = {name: dtype for name, dtype in dtypes(columns).items() if name != "audit"}
    plain |= {"text": pl.Binary} if "text" in plain else {}
    table = pl.DataFrame({name: [row.pop(name, None) for row in rows] for name in plain}, plain)
    if "text" in columns:
        edited = table["text"].cast(pl.String)
        table = table.with_columns(edited, chars=edited.str.len_chars().cast(pl.Int64))
    if "audit" in columns:
        table = table.with_columns(audit=_audit_lists([row["audit"] for row in rows]))
    return table


def _audit_lists(audits: list[list[AuditEntry]]) -> pl.Series:
    # The lists are cut from one flat table, which polars builds far faster than lists of structs.
    flat = pl.DataFrame(list(chain.from_iterable(audits)), AUDIT_ENTRY.to_schema(), orient="row")
    offsets = pl.Series([0, *accumulate(map(len, audits))], dtype=pl.Int64).to_arrow()
    return pl.Series(pa.LargeListArray.from_arrays(offsets, flat.rechunk().to_struct().to_arrow()))


def decisions(measured: pl.DataFrame, drops: Sequence[Drop]) -> pl.DataFrame:
    """Gives each row the first of the drops whose condition holds."""
    reason = detail = pl.lit(None, pl.String)
    for name, condition, words in reversed(drops):
        reason = pl.when(condition).then(pl.lit(name)).otherwise(reason)
        words = pl.lit(words) if isinstance(words, str) else words
        detail = pl.when(condition).then(words).otherwise(detail)
    return measured.with_columns(reason=reason, detail=detail).select("reason", "detail")


def graded(decided: pl.DataFrame) -> pl.DataFrame:
    """Grades low what was dropped as `low_quality`. A classifier's measurements cannot say so,
    since they are kept when its threshold moves."""
    if "quality" not in decided:
        return decided
    low = pl.col("reason") == "low_quality"
    return decided.with_columns(quality=pl.when(low).then(pl.lit("low")).otherwise("quality"))
