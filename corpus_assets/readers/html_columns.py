"""Turns the HTML in a table's columns into Markdown."""

import polars as pl

from corpus_assets.core.columns import carried
from corpus_assets.core.reader import Problem
from corpus_assets.engine.threads import while_open
from corpus_assets.readers.fields import Wanted, type_column
from corpus_assets.readers.templates import part
from corpus_assets.readers.web import PAGE_COLUMNS
from corpus_assets.readers.web_pages import page_record


def without_html(frame: pl.DataFrame, wanted: Wanted) -> pl.DataFrame:
    for name in wanted.text_fields:
        if name.lower() in map(str.lower, wanted.html):
            frame = _converted(frame, part(name) if wanted.parts else "text", wanted)
    return frame


def _converted(frame: pl.DataFrame, column: str, wanted: Wanted) -> pl.DataFrame:
    urls = frame.get_column(carried("url"), default=pl.Series([None] * len(frame)))
    rows = []
    for html, url in while_open(zip(frame[column], urls, strict=True)):
        found = page_record(html, wanted.extractor, url=url) if html else {"text": html}
        if not isinstance(found, Problem):
            rows.append(found)
        # An empty cell takes nothing from the other columns of a template.
        elif found.reason == "no_main_text" and wanted.parts:
            rows.append({"text": ""})
        else:
            rows.append({**found.fields, "reason": found.reason, "detail": found.cause})
    pages = pl.DataFrame(
        rows, dict.fromkeys(["text", "reason", "detail", *PAGE_COLUMNS], pl.String)
    )
    # The table's own values stand, and the page's fill the gaps.
    filled = {"reason": pages["reason"], "detail": pages["detail"]}
    for name in PAGE_COLUMNS:
        filled[carried(name)] = pages[name]
        filled[type_column(name)] = (
            pages[name].is_not_null().replace_strict({True: "string"}, default=None)
        )
    return frame.with_columns(
        pages["text"].alias(column),
        *(frame[name].fill_null(values) for name, values in filled.items() if name in frame),
    )
