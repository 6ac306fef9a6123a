"""Cuts long texts, at a sentence end where one is near."""

import re
from typing import ClassVar

import polars as pl
from pydantic import PositiveInt

from corpus_assets.core.columns import EDITED, Columns
from corpus_assets.core.context import Context
from corpus_assets.core.stage import WHOLE_CONTEXT, Stage

# A sentence end is near if stopping there keeps this share of `max_chars`.
NEAR = 0.7

ABBREVIATIONS = "Mr Mrs Ms Dr Prof St Jr Sr Inc Ltd Co Corp No Fig vs e.g i.e a.m p.m".split()  # noqa: SIM905
NOT_ABBREVIATED = "".join(rf"(?<!\b{re.escape(word)})" for word in ABBREVIATIONS)
CLOSERS = "[\"'”’」』）)\\]】》]*+"
SENTENCE_END = re.compile(
    rf"[。！？…]++{CLOSERS}"
    # A full stop after an initial, or before a lower-case word, ends nothing.
    rf"|(?:[!?]|(?<!\b[A-Z]){NOT_ABBREVIATED}\.){CLOSERS}(?=\s++(?![a-z]))"
    # Web pages lose the space between paragraphs.
    rf"|(?<=[a-z]{{3}}){NOT_ABBREVIATED}[.!?]{CLOSERS}(?=[“A-Z][a-z ])"
    rf"|(?<=[\u4e00-\u9fff])[.!?]++{CLOSERS}"
    r"|(?<=\S)(?=[ \t\r]*+\n\s*?\n)"
)
WORD_END = re.compile(r"(?<=\S)(?=\s)|(?<=[\u3000-\u9fff，；：])")


def cut(text: str, max_chars: int) -> str:
    for boundary in (SENTENCE_END, WORD_END):
        # Looks past the limit, so that the point in 3.14 is not taken for an end.
        found = boundary.finditer(text, int(max_chars * NEAR), max_chars + 20)
        if ends := [match.end() for match in found if 0 < match.end() <= max_chars]:
            return text[: ends[-1]]
    return text[:max_chars]


class Truncate(Stage):
    ignores: ClassVar = WHOLE_CONTEXT
    columns: ClassVar[Columns] = EDITED

    max_chars: PositiveInt = 2500

    def describe(self) -> str:
        return f"Cuts texts to {self.max_chars:,} characters, at a sentence end where one is near."

    def remedy(self, reason: str | None) -> str:
        return "take the stage out: the exports for trainers split long documents themselves"

    def measure(self, documents: pl.DataFrame, context: Context) -> pl.DataFrame:
        heads = documents["text"].str.head(self.max_chars + 20)
        cuts = [cut(head, self.max_chars) if len(head) > self.max_chars else None for head in heads]
        texts = pl.Series(cuts, dtype=pl.String)
        return pl.DataFrame({"text": texts, "chars": texts.str.len_chars().cast(pl.Int64)})
