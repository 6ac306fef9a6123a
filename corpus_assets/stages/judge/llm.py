"""The `vllm` backend: an LLM reads each document against a rubric."""

from typing import TYPE_CHECKING, Any

import polars as pl

from corpus_assets.core.columns import BY_LLM, dtypes
from corpus_assets.core.context import Context
from corpus_assets.core.keys import cache_key
from corpus_assets.core.settings import public_name
from corpus_assets.core.tables import Drop
from corpus_assets.llm.rubric import SCHEMA, TAGS, excerpt, fenced, instructions, verdict_question

if TYPE_CHECKING:
    from corpus_assets.stages.judge import Judge


def describe(judge: "Judge") -> str:
    grades = "high" if judge.min_quality == "high" else "high or medium"
    topic = "and the category's description" if judge.topic else "with no topic test"
    return (
        f"The LLM `{public_name(judge.model)}`, on vLLM, reads up to {judge.excerpt_chars:,} "
        f"characters of each document against a rubric {topic}. Documents that it keeps and "
        f"grades {grades} go on. Those without a verdict are left out."
    )


def _question(judge: "Judge", context: Context) -> Any:
    """All of a request but the document. Stored verdicts are kept under its cache key."""
    system = instructions(judge.rubric, context.category, judge.topic, context.language)
    return system, fenced(""), SCHEMA, judge.model, judge.temperature


def depends_on(judge: "Judge", context: Context) -> Any:
    return _question(judge, context)


def measure(judge: "Judge", texts: pl.Series, context: Context) -> pl.DataFrame:
    question = _question(judge, context)
    cache = context.judges.cache(context.store / "verdicts" / cache_key(question))
    excerpts = [excerpt(text, judge.excerpt_chars) for text in texts]
    answers = context.judges.ask(
        excerpts, verdict_question(question[0]), judge, cache, context.folder
    )
    rows = [answer | {"verdict_reason": answer.get("reason")} for answer in answers]
    label = BY_LLM + public_name(judge.model)
    return pl.DataFrame(rows, dtypes(judge.verdict_columns)).with_columns(judge=pl.lit(label))


def drops(judge: "Judge", context: Context) -> list[Drop]:
    tags, words = pl.col("issue_tags"), pl.col("verdict_reason")
    detail = pl.when(tags.list.len() > 0).then(pl.format("{} [{}]", words, tags.list.join(", ")))
    rejected, first_tag = ~pl.col("keep"), tags.list.first()
    return [
        ("no_verdict", pl.col("error").is_not_null(), pl.col("error")),
        *[(tag, rejected & (first_tag == tag), detail) for tag in TAGS if tag != "other"],
        ("rejected", rejected, detail.otherwise(words)),
        ("low_quality", pl.col("quality") == "low", detail.otherwise(words)),
    ]
