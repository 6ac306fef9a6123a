"""Removes markup and page furniture, such as headers and page numbers, from OCR Markdown, and
checks that the content is unchanged."""

from typing import Any, ClassVar

import polars as pl

from corpus_assets.core.columns import AUDIT, EDITED, Columns, tally
from corpus_assets.core.context import Context
from corpus_assets.core.counts import Check, Counts
from corpus_assets.core.stage import WHOLE_CONTEXT, Stage
from corpus_assets.core.tables import measured_rows
from corpus_assets.stages import brake
from corpus_assets.stages.clean_markdown.cleaning import clean
from corpus_assets.stages.clean_markdown.proof import compared, pieces_found, without_furniture
from corpus_assets.stages.intact import content_intact

# Each of these names is also a kind of audit entry.
REMOVED = {
    "page_comments": tally("Page comments removed"),
    "picture_comments": tally("Comments around picture text removed"),
    "picture_links": tally("Links to pictures removed"),
    "anchors": tally("Empty anchors of pages removed"),
    "dot_leaders": tally("Rows of dots removed"),
    "page_numbers": tally("Page numbers removed"),
    "headers": tally("Running headers and footers removed"),
    "empty_fences": tally("Lines of empty code fences removed"),
    "blank_lines": tally("Blank lines removed"),
    "tags": tally("`sup`, `sub`, `br` and `mark` tags removed"),
    "backticks": tally("Backticks removed"),
}
LINES = {"lines_in": tally("Lines before cleaning"), "lines_out": tally("Lines after cleaning")}
CODE = {
    "code_pieces_in": tally("Pieces of code and formulas before cleaning"),
    "code_pieces": tally("Those kept, character for character"),
}
MEASURED = {**EDITED, **AUDIT, **REMOVED, **brake.FLAGGED, **LINES, **CODE}
PROVEN = {
    "markers_in": tally("End markers before cleaning"),
    "markers": tally("End markers kept"),
    "table_rows_in": tally("Table rows before cleaning"),
    "table_rows": tally("Table rows kept, in Markdown and HTML"),
    "separator_rows_in": tally("Separator rows before cleaning"),
    "separator_rows": tally("Separator rows kept"),
    "numbers_in": tally("Numbers in the body before cleaning"),
    "numbers": tally("Numbers in the body kept"),
    "damaged": tally("Documents whose markers, table rows, numbers or code changed"),
}


class CleanMarkdown(Stage):
    ignores: ClassVar = WHOLE_CONTEXT
    columns: ClassVar[Columns] = {**MEASURED, **PROVEN}
    version: ClassVar = 4
    own_checks: ClassVar = brake.CHECKS | {
        "content_intact": "Markers, table rows, code and the body's numbers are as before."
    }

    def describe(self) -> str:
        return (
            "Removes page and picture comments, links to pictures, dot leaders, page numbers that "
            "their place and sequence confirm, headers that repeat at page boundaries, empty code "
            "fences, runs of blank lines, stray backticks, and `sup`, `sub`, `br` and `mark` tags. "
            "End markers, code, formulas, captions, tables and the body's numbers stay: "
            "`10<sup>3</sup>` becomes `10³`."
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
            counts = {kind: cleaned.counts[kind] for kind in (*REMOVED, "flagged")}
            counts["code_pieces_in"] = len(cleaned.code)
            counts["code_pieces"] = pieces_found(cleaned.code, cleaned.text)
            lines = {"lines_in": _lines(text), "lines_out": _lines(cleaned.text)}
            return {"text": cleaned.text, "audit": cleaned.audit, **counts, **lines}

        rows = measured_rows(texts, measure_one, MEASURED)
        proof = compared(bodies, removed, rows["text"].fill_null(texts))
        damaged = pl.col("damaged") | (pl.col("code_pieces") != pl.col("code_pieces_in")).cast(int)
        return rows.hstack(proof).with_columns(damaged).select(list(self.columns))

    def checks(self, counts: Counts) -> list[Check]:
        proven = ("markers", "table_rows", "separator_rows", "numbers", "code_pieces")
        return [brake.none_flagged(counts), content_intact(counts, proven)]


def _lines(text: str) -> int:
    return text.count("\n") + (text[-1:] not in ("", "\n"))
