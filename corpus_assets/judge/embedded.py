"""The `embedded` backend: a small classifier for quality, and embeddings for topic. No LLM."""

from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from corpus_assets.judge import topic
from corpus_assets.judge.cache import key_of
from corpus_assets.judge.settings import SHIPPED
from corpus_assets.recipe.settings import public_name
from corpus_assets.stages.base import Context, Drop
from corpus_assets.store.manifest import fingerprint
from corpus_assets.store.paths import checksum_of
from corpus_assets.text.numbers import in_words

if TYPE_CHECKING:
    from corpus_assets.judge.quality import QualityModel
    from corpus_assets.stages.judge import Judge

# Topic scores are stored after each batch, so an interrupted build loses little.
BATCH = 128


def describe(judge: "Judge") -> str:
    trained = "the recipe's own labels" if judge.weights else "short, model-labelled web text"
    bound = "its default" if judge.threshold is None else f"{judge.threshold:g}"
    words = (
        f"The embedded judge, which is no LLM: a small classifier trained on {trained} scores the "
        f"opening of each document, and those under the threshold ({bound}) are dropped."
    )
    if judge.min_quality == "high":
        words += " So are those that it does not grade high."
    if judge.topic:
        words += (
            f" Where a category has a description, `{public_name(_topic_model(judge))}` drops "
            f"documents whose topic score is under {_topic_threshold(judge):g}."
        )
    return words


def _topic_model(judge: "Judge") -> str:
    return judge.topic_model or topic.DEFAULT_MODEL


def _topic_threshold(judge: "Judge") -> float:
    return topic.DEFAULT_THRESHOLD if judge.topic_threshold is None else judge.topic_threshold


def _topic_question(judge: "Judge", context: Context) -> Any:
    if judge.topic and context.category.description:
        return _topic_model(judge), topic.signature(context.category)
    return None


def _weights(judge: "Judge") -> tuple[Path, str]:
    path = judge.weights or SHIPPED
    return path, _checksum(path, path.stat().st_ctime_ns)


@cache
def _checksum(path: Path, changed: int) -> str:
    return checksum_of(path)


@lru_cache(maxsize=4)
def _quality_model(path: Path, checksum: str) -> "QualityModel":
    from corpus_assets.judge.quality import QualityModel

    return QualityModel.load(path)


def measuring(judge: "Judge", context: Context) -> Any:
    return _weights(judge)[1], _topic_question(judge, context)


def measure(judge: "Judge", texts: pl.Series, context: Context) -> pl.DataFrame:
    model, language, score = _quality_model(*_weights(judge)), context.language, pl.col("score")
    trained = "own labels" if judge.weights else "short web text"
    verdicts = pl.DataFrame({"score": model.score(texts, language).round(4)}).with_columns(
        judge=pl.lit(f"embedded classifier, no LLM, trained on {trained}"),
        # Never low: what is too low is the recipe's to say, by its threshold.
        quality=pl.when(score >= model.high(language))
        .then(pl.lit("high"))
        .otherwise(pl.lit("medium")),
        verdict_reason=pl.format("embedded judge (no LLM): quality score {}", in_words(score)),
    )
    if question := _topic_question(judge, context):
        verdicts = verdicts.hstack(_topics(judge, texts, context, fingerprint(question)))
    return verdicts


def _topics(judge: "Judge", texts: pl.Series, context: Context, question: str) -> pl.DataFrame:
    stored = context.judges.cache(context.verdicts / question)
    excerpts = [topic.excerpt(text) for text in texts]
    new = [text for text in dict.fromkeys(excerpts) if stored.get(key_of(text)) is None]
    new.sort(key=len)  # a batch is padded to its longest text
    name = _topic_model(judge)
    if (local := context.folder / Path(name).expanduser()).is_dir():
        name = str(local)
    for start in range(0, len(new), BATCH):
        batch = new[start : start + BATCH]
        with context.judges.model(name, topic.TopicModel) as model:
            scores, nearest = model.score(batch, context.category)
        for text, score, category in zip(batch, scores, nearest, strict=True):
            stored.put(key_of(text), [round(float(score), 3), category])
    stored.flush()
    schema = {"topic_score": pl.Float64, "nearest_category": pl.String}
    return pl.DataFrame([stored.get(key_of(text)) for text in excerpts], schema, orient="row")


def limits(judge: "Judge", context: Context) -> list[tuple[str, str, float]]:
    least = judge.threshold
    if least is None:
        least = _quality_model(*_weights(judge)).threshold(context.language)
    on_topic = [("topic_score", "min", _topic_threshold(judge))]
    return [("score", "min", least), *(on_topic if _topic_question(judge, context) else [])]


def drops(judge: "Judge", context: Context) -> list[Drop]:
    least, least_topic = limits(judge, context)[0][2], _topic_threshold(judge)
    low = pl.concat_str("verdict_reason", pl.lit(f" < {least:.4g}"))
    elsewhere = pl.format(
        f"embedded judge (no LLM): topic score {{}} < {least_topic:g}, nearest to {{}}",
        in_words(pl.col("topic_score")),
        "nearest_category",
    )
    return [
        ("low_quality", pl.col("score") < least, low),
        ("off_topic", pl.col("topic_score") < least_topic, elsewhere),
    ]
