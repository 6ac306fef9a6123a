"""Gopher's rules against repeated paragraphs, lines and phrases (Rae et al., 2021)."""

from collections.abc import Mapping
from typing import ClassVar

import polars as pl

from corpus_assets.core.columns import Columns
from corpus_assets.core.context import Context
from corpus_assets.stages.published.filter_set import FilterSet, Rule, ratio
from corpus_assets.stages.published.fineweb2 import settings_of

# The English bounds, by the number of tokens.
TOP = {2: 0.2, 3: 0.18, 4: 0.16}
DUPLICATED = {5: 0.15, 6: 0.14, 7: 0.13, 8: 0.12, 9: 0.11, 10: 0.1}
N_GRAMS = {
    **{f"top_{n}_gram": bound for n, bound in TOP.items()},
    **{f"duplicated_{n}_n_grams": bound for n, bound in DUPLICATED.items()},
}


class GopherRepetition(FilterSet):
    title: ClassVar = "Gopher's repetition rules"
    columns: ClassVar[Columns] = {
        "dup_para_frac": ratio("Share of paragraphs that repeat an earlier one"),
        "dup_para_char_frac": ratio("Share of characters in those paragraphs"),
        "dup_line_frac": ratio("Share of lines that repeat an earlier one"),
        "dup_line_char_frac": ratio("Share of characters in those lines"),
        **{f"top_{n}_gram": ratio(f"Share of the commonest run of {n} tokens") for n in TOP},
        **{
            f"duplicated_{n}_n_grams": ratio(f"Share of characters in repeated runs of {n} tokens")
            for n in DUPLICATED
        },
    }
    rules: ClassVar = (
        Rule("empty", "chars", "min", 1),
        Rule("dup_para_frac", "dup_para_frac", "max", 0.3),
        Rule("dup_para_char_frac", "dup_para_char_frac", "max", 0.2),
        Rule("dup_line_frac", "dup_line_frac", "max", 0.3),
        Rule("dup_line_char_frac", "dup_line_char_frac", "max", 0.2),
        *(Rule(name, name, "max", bound) for name, bound in N_GRAMS.items()),
    )

    def changes_for(self, language: str) -> Mapping[str, float | None]:
        own = settings_of(language)
        return {
            **dict.fromkeys(["dup_para_frac", "dup_para_char_frac", "dup_line_char_frac"]),
            "dup_line_frac": own.dup_line_frac,
            **dict(zip(N_GRAMS, own.top_n_grams + own.duplicated_n_grams, strict=True)),
        }

    def measure(self, documents: pl.DataFrame, context: Context) -> pl.DataFrame:
        from corpus_assets.stages.published.kernels.repetition import repetition
        from corpus_assets.text.words import token_batches
        from corpus_assets.text.words.characters import kinds

        batches = token_batches(documents["text"], context.language)
        return self.table_of(repetition(*tokens, kinds()) for tokens in batches)
