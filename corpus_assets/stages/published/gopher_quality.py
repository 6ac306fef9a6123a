"""Gopher's rules for what prose looks like: its length, words and symbols (Rae et al., 2021)."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar

import polars as pl
from pydantic import Field

from corpus_assets.core.columns import Columns
from corpus_assets.core.context import Context
from corpus_assets.core.settings import Words
from corpus_assets.stages.published.filter_set import ENGLISH, FilterSet, Rule, count, ratio
from corpus_assets.stages.published.fineweb2 import settings_of

ENGLISH_STOP_WORDS = "the be to of and that have with"


class GopherQuality(FilterSet):
    title: ClassVar = "Gopher's quality rules"
    columns: ClassVar[Columns] = {
        "words": count("Tokens that are not just punctuation"),
        "mean_word_length": ratio("Their mean length"),
        "hash_ratio": ratio("`#` characters, over tokens"),
        "ellipsis_ratio": ratio("Ellipses, over tokens"),
        "bullet_line_ratio": ratio("Share of lines that start with a bullet"),
        "ellipsis_line_ratio": ratio("Share of lines that end in an ellipsis"),
        "letter_token_ratio": ratio("Share of tokens that hold a letter"),
        "stop_words_found": count("Distinct stop words; null if there is no list", nullable=True),
    }
    rules: ClassVar = (
        Rule("gopher_short_doc", "words", "min", 50),
        Rule("gopher_long_doc", "words", "max", 100_000),
        Rule("gopher_below_avg_threshold", "mean_word_length", "min", 3),
        Rule("gopher_above_avg_threshold", "mean_word_length", "max", 10),
        Rule("gopher_too_many_hashes", "hash_ratio", "max", 0.1),
        Rule("gopher_too_many_ellipsis", "ellipsis_ratio", "max", 0.1),
        Rule("gopher_too_many_bullets", "bullet_line_ratio", "max", 0.9),
        Rule("gopher_too_many_end_ellipsis", "ellipsis_line_ratio", "max", 0.3),
        Rule("gopher_below_alpha_threshold", "letter_token_ratio", "min", 0.8),
        Rule("gopher_enough_stop_words", "stop_words_found", "min", 2),
    )

    # In place of the language's own list.
    stop_words: Annotated[list[Words], Field(min_length=2)] | None = None

    def stop_words_of(self, language: str) -> list[str]:
        listed = ENGLISH_STOP_WORDS if language == ENGLISH else settings_of(language).stop_words
        return self.stop_words or listed.split()

    def changes_for(self, language: str) -> Mapping[str, float | None]:
        own = settings_of(language)
        return {
            "gopher_below_avg_threshold": own.min_word_length,
            "gopher_above_avg_threshold": own.max_word_length,
            "gopher_below_alpha_threshold": own.letter_token_ratio,
            **({} if self.stop_words_of(language) else {"gopher_enough_stop_words": None}),
        }

    def describe(self) -> str:
        own = f" The stop words are {', '.join(self.stop_words)}." if self.stop_words else ""
        return super().describe() + own

    def depends_on(self, context: Context) -> Any:
        return self.stop_words_of(context.language)

    def measure(self, documents: pl.DataFrame, context: Context) -> pl.DataFrame:
        from corpus_assets.stages.published.kernels.quality import quality, word_hashes
        from corpus_assets.text.words import token_batches
        from corpus_assets.text.words.characters import kinds

        listed = word_hashes(self.stop_words_of(context.language))
        batches = token_batches(documents["text"], context.language)
        table = self.table_of(quality(*tokens, kinds(), listed) for tokens in batches)
        return table if len(listed) else table.with_columns(stop_words_found=pl.lit(None, pl.Int64))
