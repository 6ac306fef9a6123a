"""Removes markup and page furniture, such as headers and page numbers, from OCR Markdown, and
checks that the content is unchanged."""

from typing import Any, ClassVar

import polars as pl

from corpus_assets.core.columns import AUDIT, EDITED, Columns, tally
from corpus_assets.core.context import Context
from corpus_assets.core.counts import Check, Counts
from corpus_assets.core.stage import WHOLE_CONTEXT, Stage
from corpus_assets.core.tables import measured_rows
from corpus_assets.stages.clean_markdown.cleaning import clean
from corpus_assets.stages.clean_markdown.proof import compared, without_furniture

# Each of these names is also a kind of audit entry.
REMOVED = {
    "page_comments": tally("Page comments removed"),
    "picture_comments": tally("Comments around picture text removed"),
    "page_numbers": tally("Page numbers removed"),
    "headers": tally("Running headers and footers removed"),
    "empty_fences": tally("Lines of empty code fences removed"),
    "blank_lines": tally("Blank lines removed"),
    "tags": tally("`sup`, `sub`, `br` and `mark` tags removed"),
    "backticks": tally("Backticks removed"),
}
LINES = {"lines_in": tally("Lines before cleaning"), "lines_out": tally("Lines after cleaning")}
PROVEN = {
    "markers_in": tally("End markers before cleaning"),
    "markers": tally("End markers kept"),
    "table_rows_in": tally("Table rows before cleaning"),
    "table_rows": tally("Table rows kept, in Markdown and HTML"),
    "separator_rows_in": tally("Separator rows before cleaning"),
    "separator_rows": tally("Separator rows kept"),
    "numbers_in": tally("Numbers in the body before cleaning"),
    "numbers": tally("Numbers in the body kept"),
    "damaged": tally("Documents whose markers, table rows or numbers changed"),
}


class CleanMarkdown(Stage):
    ignores: ClassVar = WHOLE_CONTEXT
    columns: ClassVar[Columns] = {**EDITED, **AUDIT, **REMOVED, **LINES, **PROVEN}
    own_checks: ClassVar = {
        "content_intact": "Markers, table rows and the body's numbers are the same as before."
    }

    def describe(self) -> str:
        return (
            "Removes page and picture comments, page numbers that their place and sequence "
            "confirm, headers that repeat at page boundaries, empty code fences, runs of blank "
            "lines, backticks, and `sup`, `sub`, `br` and `mark` tags. End markers, tables and "
            "the body's numbers stay: `10<sup>3</sup>` becomes `10³`."
        )

    def measure(self, documents: pl.DataFrame, context: Context) -> pl.DataFrame:
        texts = documents["text"]
        bodies, removed = [], []

        def measure_one(text: str) -> dict[str, Any]:
            cleaned = clean(text)
            spans = [(each.start, each.end) for each in cleaned.furniture]
            body, furniture = without_furniture(text, spans)
            bodies.append(body)
            removed.append(furniture)
            counts = {kind: cleaned.counts[kind] for kind in REMOVED}
            lines = {"lines_in": _lines(text), "lines_out": _lines(cleaned.text)}
            return {"text": cleaned.text, "audit": cleaned.audit, **counts, **lines}

        rows = measured_rows(texts, measure_one, {**EDITED, **AUDIT, **REMOVED, **LINES})
        proof = compared(bodies, removed, rows["text"].fill_null(texts))
        return rows.hstack(proof).select(list(self.columns))

    def checks(self, counts: Counts) -> list[Check]:
        def told(name: str) -> str:
            before, after = (counts.tallies.get(each, 0) for each in (f"{name}_in", name))
            count = f"{after:,}" if before == after else f"{before:,} → {after:,}"
            return f"{count} {name.replace('_', ' ')}"

        figures = ", ".join(map(told, ("markers", "table_rows", "separator_rows", "numbers")))
        message = f"The same after as before: {figures}."
        if damaged := counts.tallies.get("damaged", 0):
            message = (
                f"Cleaning changed the content of {damaged:,} of {counts.rows_in:,} documents "
                f"({figures}). The stage's `damaged` column marks them."
            )
        return [Check(name="content_intact", passed=not damaged, blocking=True, message=message)]


def _lines(text: str) -> int:
    return text.count("\n") + (text[-1:] not in ("", "\n"))
