from typing import Annotated, ClassVar

import polars as pl

from corpus_assets.api import Affects, Column, Export, Reader, Stage, decisions


class Shouting(Stage):
    """Drops documents that are written mostly in capitals."""

    columns: ClassVar = {"capitals": Column(pl.Float64, "The share of capital letters")}

    letters: str = "A-Z"
    most: Annotated[float, Affects.DECISIONS] = 0.5

    def measure(self, documents, context):
        text = pl.col("text")
        share = text.str.count_matches(f"[{self.letters}]") / text.str.len_chars().clip(1)
        return documents.select(capitals=share)

    def decide(self, measured, context):
        detail = pl.format("{} are capitals", pl.col("capitals").round(2))
        return decisions(measured, [("shouting", pl.col("capitals") > self.most, detail)])


class Stanzas(Reader):
    extensions: ClassVar = (".poem",)

    def records(self, file):
        line = 1
        with file.open_text() as stream:
            for stanza in stream.read().split("\n\n"):
                yield line, {"text": stanza.strip(), "poem": file.name}
                line += stanza.count("\n") + 2


class Lines(Export):
    """One document on each line."""

    folder: ClassVar = "lines"

    separator: str = " / "

    def write(self, rows, folder, context):
        with (folder / "corpus.txt").open("w", encoding="utf-8") as file:
            for frame in rows:
                file.writelines(text.replace("\n", self.separator) + "\n" for text in frame["text"])
