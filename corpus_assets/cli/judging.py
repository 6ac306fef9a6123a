"""What `corpus judge eval` and `corpus judge try` share."""

import polars as pl

from corpus_assets.core.context import Context
from corpus_assets.core.errors import CorpusError, suggest
from corpus_assets.core.tables import graded
from corpus_assets.core.traits import Trait
from corpus_assets.recipe.mixture import Mixture
from corpus_assets.recipe.model import Recipe, StageEntry
from corpus_assets.stages.asking import COSTS, Asking
from corpus_assets.stages.judge import Judge
from corpus_assets.text.masking import masked_openings, masked_quotes

SHOWN_CHARS, ANSWER_CHARS = 160, 1000


def judge_entry(recipe: Recipe, name: str | None, kinds: tuple[type, ...] = (Judge,)) -> StageEntry:
    """The stage of these kinds with this name. Without a name, the first that asks an LLM, or else
    the first."""
    if isinstance(recipe, Mixture):
        raise CorpusError("A mixture has no judge. Give the recipe of one of its components.")
    judges = {entry.name: entry for entry in recipe.stages if isinstance(entry.base, kinds)}
    if not judges:
        raise CorpusError("The recipe has no judge. Add `- judge` to its `stages`.")
    if name is None:
        return min(judges.values(), key=lambda entry: not asks_llm(entry))
    if name not in judges:
        raise CorpusError(f"The recipe has no judge `{name}`. {suggest(name, judges)}")
    return judges[name]


def asks_llm(entry: StageEntry) -> bool:
    return any(Trait.ASKS_LLM in stage.traits for stage in entry.by_scope.values())


def judged(judge: Judge, texts: pl.Series, context: Context) -> pl.DataFrame:
    """The verdicts on these texts, and the decisions. For a distilled judge, they come from its LLM
    and not from its student."""
    verdicts = judge.verdicts(texts, context)
    return graded(verdicts.hstack(judge.decide(verdicts, context)))


def shown_rows(rows: pl.DataFrame, masks: bool) -> list[dict]:
    """The rows to print, with the judge's `outcome` in words and `text` cut to one line."""
    words = rows["error"].fill_null(rows["verdict_reason"])
    texts = masked_openings(rows["text"], SHOWN_CHARS) if masks else rows["text"]
    rows = rows.with_columns(
        text=texts.str.head(SHOWN_CHARS), words=masked_quotes(words) if masks else words
    )
    outcome = pl.format("dropped as {}", "reason").fill_null(pl.format("kept, {}", "quality"))
    return rows.with_columns(
        pl.col("text").str.replace_all(r"\s+", " ").str.strip_chars(),
        outcome=pl.format("{}: {}", outcome, "words"),
    ).to_dicts()


def tried(stage: Judge | Asking, documents: pl.DataFrame, context: Context) -> pl.DataFrame:
    """As `judged`, for any stage that `judge try` takes. An answer stands in a verdict's place."""
    if isinstance(stage, Judge):
        return judged(stage, documents["text"], context)
    answers = stage.answered(documents, context)
    decided = stage.decide(answers, context)
    words = stage.in_words(answers).str.head(ANSWER_CHARS).str.replace_all(r"\s+", " ")
    return answers.select(
        *COSTS,
        answers.get_column("requests", default=pl.Series("requests", [1] * len(answers))),
        decided["reason"],
        quality=pl.lit("answer"),
        verdict_reason=pl.concat_str(decided["detail"], words, separator=". ", ignore_nulls=True),
    )
