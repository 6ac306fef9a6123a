"""FineWeb's rules against pages that are lists and menus, and not prose (Penedo et al., 2024)."""

from collections.abc import Mapping
from typing import ClassVar

import polars as pl
from pydantic import PositiveInt

from corpus_assets.core.columns import Columns
from corpus_assets.core.context import Context
from corpus_assets.stages.published.filter_set import FilterSet, Rule, count, ratio
from corpus_assets.stages.published.fineweb2 import settings_of


class FineWeb(FilterSet):
    title: ClassVar = "FineWeb's quality rules"
    columns: ClassVar[Columns] = {
        "filled_lines": count("Lines that are not blank"),
        "line_punct_ratio": ratio("Share of those lines that end a sentence"),
        "short_line_ratio": ratio("Share of those lines that are short"),
        "char_dup_ratio": ratio("Share of characters in repeated lines"),
        "list_ratio": ratio("Line ends, over tokens"),
    }
    rules: ClassVar = (
        Rule("empty", "filled_lines", "min", 1),
        Rule("line_punct_ratio", "line_punct_ratio", "min", 0.12),
        Rule("short_line_ratio", "short_line_ratio", "max", 0.67),
        Rule("char_dup_ratio", "char_dup_ratio", "max", 0.01),
        Rule("list_ratio", "list_ratio", "max", 0.3),
    )

    short_line_chars: PositiveInt = 30

    def changes_for(self, language: str) -> Mapping[str, float | None]:
        own = settings_of(language)
        return {
            "line_punct_ratio": own.line_punct_ratio,
            "short_line_ratio": None,
            "char_dup_ratio": 0.1,
            "list_ratio": own.list_ratio,
        }

    def describe(self) -> str:
        return f"{super().describe()} A short line has at most {self.short_line_chars} characters."

    def measure(self, documents: pl.DataFrame, context: Context) -> pl.DataFrame:
        from corpus_assets.stages.published.kernels.layout import layout
        from corpus_assets.text.words import token_batches
        from corpus_assets.text.words.characters import kinds

        return self.table_of(
            layout(tokens.offsets, tokens.points, tokens.firsts, kinds(), self.short_line_chars)
            for tokens in token_batches(documents["text"], context.language)
        )
