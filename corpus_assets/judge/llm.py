"""The `vllm` backend: an LLM reads each document against a rubric."""

from typing import TYPE_CHECKING, Any

import polars as pl

from corpus_assets.judge.cache import key_of
from corpus_assets.judge.rubric import SCHEMA, TAGS, excerpt, fenced, instructions
from corpus_assets.recipe.settings import public_name
from corpus_assets.stages.base import Context, Drop
from corpus_assets.store.manifest import fingerprint
from corpus_assets.store.schemas import dtypes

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
    """All of a request but the document. The token limit changes no verdict that was finished."""
    system = instructions(judge.rubric, context.category, judge.topic)
    return system, fenced(""), SCHEMA, judge.model, judge.temperature


def measuring(judge: "Judge", context: Context) -> Any:
    return _question(judge, context), judge.excerpt_chars


def measure(judge: "Judge", texts: pl.Series, context: Context) -> pl.DataFrame:
    question = _question(judge, context)
    cache = context.judges.cache(context.verdicts / fingerprint(question))
    excerpts = [excerpt(text, judge.excerpt_chars) for text in texts]
    if context.may_ask:
        answers = context.judges.ask(excerpts, question[0], judge, cache, context.folder)
    else:
        answers = [
            cache.get(key_of(text)) or {"error": "no verdict is stored"} for text in excerpts
        ]
    rows = [answer | {"verdict_reason": answer.get("reason")} for answer in answers]
    label = f"LLM {public_name(judge.model)}"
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
