"""C4's cleaning: removes lines that are not prose, and then drops pages (Raffel et al., 2020)."""

from collections.abc import Mapping
from typing import ClassVar

import polars as pl
from pydantic import NonNegativeInt, PositiveInt

from corpus_assets.core.columns import AUDIT, EDITED, Columns, dtypes, tally
from corpus_assets.core.context import Context
from corpus_assets.core.tables import Drop
from corpus_assets.stages.published.filter_set import ENGLISH, FilterSet, Rule, count

CITATION = r"\[(?:\d*|edit|citation needed)\]"
POLICY = [
    "terms of use",
    "privacy policy",
    "cookie policy",
    "uses cookies",
    "use of cookies",
    "use cookies",
]


class C4(FilterSet):
    columns: ClassVar[Columns] = {
        **EDITED,
        **AUDIT,
        "lines_removed": tally("Lines removed, blank ones aside"),
        # These are null in a language that is left alone.
        "lorem_ipsum_lines": count("Lines of prose that hold `lorem ipsum`", nullable=True),
        "curly_bracket_lines": count("Lines of prose that hold `{`", nullable=True),
        "sentences": count("Sentences in the lines that are left", nullable=True),
    }
    rules: ClassVar = (
        Rule("lorem_ipsum", "lorem_ipsum_lines", "max", 0),
        Rule("curly_bracket", "curly_bracket_lines", "max", 0),
        Rule("too_few_sentences", "sentences", "min", 5),
    )

    max_word_chars: PositiveInt | None = 1000
    citations: bool = True
    terminal_punctuation: bool = True
    min_line_words: NonNegativeInt = 3
    javascript: bool = True
    policy: bool = True
    # The rules were made for English, and would remove nearly every line of Chinese or Hindi.
    all_languages: bool = False

    def applies_to(self, language: str) -> bool:
        return self.all_languages or language == ENGLISH

    def changes_for(self, language: str) -> Mapping[str, float | None]:
        return {}

    def in_force(self, language: str) -> list[tuple[Rule, float]]:
        return super().in_force(language) if self.applies_to(language) else []

    def drops(self, language: str) -> list[Drop]:
        # With no bound on sentences, a document that loses every line would be exported empty.
        return [*super().drops(language), ("empty", pl.col("sentences") == 0, "no line is left")]

    def describe(self) -> str:
        removed = {
            "are blank": True,
            f"have a word of over {self.max_word_chars or 0:,} characters": self.max_word_chars,
            "do not end as a sentence does": self.terminal_punctuation,
            f"have under {self.min_line_words} words": self.min_line_words > 1,
            "mention JavaScript": self.javascript,
            "mention cookies, privacy or terms of use": self.policy,
        }
        return (
            f"C4's rules, for {'every language' if self.all_languages else 'English alone'}. Trims "
            f"each line{', deletes citation marks such as `[1]`,' * self.citations} and removes "
            f"lines that {'; or '.join(words for words, on in removed.items() if on)}. Then keeps "
            f"documents with {self.in_words(ENGLISH)}."
        )

    def remedy(self, reason: str | None) -> str:
        if reason in ("lorem_ipsum", "curly_bracket"):
            return super().remedy(reason)
        lines = "lower `min_line_words`"
        lines = "set `terminal_punctuation: false`" if self.terminal_punctuation else lines
        bound = "lower `min: {sentences: N}` or " * (reason == "too_few_sentences")
        return f"{bound}{lines}, or keep this stage from code and tables with `only`"

    def measure(self, documents: pl.DataFrame, context: Context) -> pl.DataFrame:
        from corpus_assets.stages.published import c4_lines

        if not self.applies_to(context.language):
            nulls = pl.DataFrame(schema=dtypes(self.columns)).clear(len(documents))
            no_entries = pl.lit([], AUDIT["audit"].dtype)
            return nulls.with_columns(pl.col("lines_removed").fill_null(0), audit=no_entries)
        parts = [
            c4_lines.gathered(texts, self._marked(c4_lines.lines_of(texts)), context.language)
            for texts in c4_lines.slices(documents["text"])
        ]
        return pl.concat(parts).select(*self.columns)

    def _marked(self, lines: pl.DataFrame) -> pl.DataFrame:
        """Adds what is left of each `line`, the `kind` of those to remove, and the two signs for
        which a document is dropped. A sign counts only in a line that gets that far."""
        left = pl.col("left")

        def holds(*phrases: str) -> pl.Expr:
            return left.str.contains(f"(?i-u){'|'.join(phrases)}")

        ends = left.str.contains("""[.?!"']$""") & ~left.str.ends_with("...")
        early = (
            pl.when(pl.col("longest") > pl.lit(self.max_word_chars, pl.Int64))
            .then(pl.lit("long_word"))
            .when(self.terminal_punctuation & ~ends)
            .then(pl.lit("no_terminal_punctuation"))
            .when(pl.col("words") < self.min_line_words)
            .then(pl.lit("few_words"))
        )
        stays = pl.col("kind").is_null()

        def also(kind: str, condition: pl.Expr) -> pl.Expr:
            return pl.col("kind").fill_null(pl.when(condition).then(pl.lit(kind)))

        line = pl.col("line")
        return (
            lines.with_columns(left=line.str.replace_all(CITATION, "") if self.citations else line)
            .with_columns(kind=early)
            .with_columns(
                lorem_ipsum=stays & holds("lorem ipsum"),
                kind=also("javascript", self.javascript & holds("javascript")),
            )
            .with_columns(
                curly_bracket=stays & left.str.contains("{", literal=True),
                kind=also("policy", self.policy & holds(*POLICY)),
            )
        )
