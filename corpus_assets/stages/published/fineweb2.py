"""FineWeb-2's settings for each language. English has none: it takes the filters' own defaults."""

from functools import cache
from pathlib import Path

import yaml

from corpus_assets.core.settings import Settings


class LanguageSettings(Settings):
    """A limit of None is off."""

    dup_line_frac: float
    top_n_grams: tuple[float, ...]  # for 2 to 4 tokens
    duplicated_n_grams: tuple[float, ...]  # for 5 to 10 tokens
    line_punct_ratio: float | None = None
    list_ratio: float | None = None
    min_word_length: float | None = None
    max_word_length: float | None = None
    letter_token_ratio: float | None = None
    stop_words: str = ""  # with spaces between them


@cache
def published() -> dict[str, LanguageSettings]:
    rows = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text(encoding="utf-8"))
    return {language: LanguageSettings(**row) for language, row in rows.items()}


def settings_of(language: str) -> LanguageSettings:
    """A language that is not listed gets the loosest of the listed limits on repetition, and no
    rule that needs knowledge of its words or its punctuation."""
    if language in published():
        return published()[language]
    rows = published().values()
    return LanguageSettings(
        dup_line_frac=max(row.dup_line_frac for row in rows),
        top_n_grams=tuple(map(max, *(row.top_n_grams for row in rows))),
        duplicated_n_grams=tuple(map(max, *(row.duplicated_n_grams for row in rows))),
    )
