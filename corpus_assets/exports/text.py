"""The cleaned text as one file, in its original order, with the counts of what was removed."""

import json
from pathlib import Path
from typing import ClassVar

import polars as pl

from corpus_assets.exports.base import Export, Rows, Surroundings
from corpus_assets.store.schemas import Column, Columns
from corpus_assets.text.markers import MARKER


class Text(Export):
    kind: ClassVar = "text"
    folder: ClassVar = "text"
    pattern: ClassVar = "pretrain.cleaned.txt"
    loadable: ClassVar = False
    shuffled: ClassVar = False
    reports_figures: ClassVar = True
    reads: ClassVar = {"text": pl.String}
    columns: ClassVar[Columns] = {"text": Column(pl.String, "The document")}

    def describe(self) -> str:
        return (
            "All the text in its original order, with an end-of-text marker between documents. "
            "`pretrain.cleaned.stats.json` has every stage's counts."
        )

    def write(self, rows: Rows, folder: Path, around: Surroundings) -> None:
        between = ""
        with (folder / self.pattern).open("w", encoding="utf-8", newline="") as file:
            for frame in rows:
                for text in frame["text"]:
                    file.write(between + text + "\n" * (not text.endswith("\n")))
                    between = "" if text.rstrip().endswith(MARKER) else f"{MARKER}\n"

    def write_all(
        self, train: Rows, validation: Rows | None, folder: Path, around: Surroundings
    ) -> None:
        super().write_all(train, validation, folder, around)
        figures = json.dumps(around.figures, ensure_ascii=False, indent=2) + "\n"
        (folder / "pretrain.cleaned.stats.json").write_text(figures, encoding="utf-8")
