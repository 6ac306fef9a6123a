"""The cleaned text as one file, in its original order, with the counts of what was removed."""

import json
from pathlib import Path
from typing import ClassVar

import polars as pl

from corpus_assets.core.columns import Column, Columns
from corpus_assets.core.context import Context
from corpus_assets.core.export import Export, Rows
from corpus_assets.text.markers import MARKER


class Text(Export):
    folder: ClassVar = "text"
    pattern: ClassVar = "pretrain.cleaned.txt"
    shuffled: ClassVar = False
    reports_figures: ClassVar = True
    columns: ClassVar[Columns] = {"text": Column(pl.String, "The document")}

    def describe(self) -> str:
        return (
            "All the text in its original order, with an end-of-text marker between documents. "
            "`pretrain.cleaned.stats.json` has every stage's counts."
        )

    def write(self, rows: Rows, folder: Path, context: Context) -> None:
        between = ""
        with (folder / self.pattern).open("w", encoding="utf-8", newline="") as file:
            for frame in rows:
                for text in frame["text"]:
                    file.write(between + text + "\n" * (not text.endswith("\n")))
                    between = "" if text.rstrip().endswith(MARKER) else f"{MARKER}\n"

    def write_all(
        self, train: Rows, validation: Rows | None, folder: Path, context: Context
    ) -> None:
        super().write_all(train, validation, folder, context)
        figures = json.dumps(context.figures, ensure_ascii=False, indent=2) + "\n"
        (folder / "pretrain.cleaned.stats.json").write_text(figures, encoding="utf-8")
