"""The `embedded` backend: a small classifier for quality, and word vectors for topic. No LLM."""

from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from corpus_assets.core.context import Context
from corpus_assets.core.keys import cache_key, file_checksum, settings_identity
from corpus_assets.core.languages import DEFAULT_LANGUAGES, LANGUAGES
from corpus_assets.core.numerals import in_digits, written
from corpus_assets.core.settings import public_name
from corpus_assets.core.tables import Drop
from corpus_assets.llm.cache import key_of
from corpus_assets.models import topic, topic_transformer
from corpus_assets.models.shipped import SHIPPED, SHIPPED_TOPICS
from corpus_assets.text.numbers import in_words

if TYPE_CHECKING:
    from corpus_assets.models.quality import QualityModel
    from corpus_assets.stages.judge import Judge

# Raise it when the same weights and settings come to give other scores.
VERSION = 3
# A transformer's scores are stored after each batch, so an interrupted build loses little.
BATCH = 128
TOPIC_COLUMNS = {"topic_score": pl.Float64, "nearest_category": pl.String}
# How the column `judge` starts for a text in a language that the weights lack.
NO_MODEL = "none: the embedded judge has no model for "


def describe(judge: "Judge") -> str:
    trained = "the recipe's own labels" if judge.weights else "model-labelled text of many kinds"
    bound = "its default" if judge.threshold is None else f"{written(judge.threshold)}"
    words = (
        f"The embedded judge, which is no LLM: a small classifier trained on {trained} scores "
        f"each document, and those under the threshold ({bound}) are dropped."
    )
    if judge.min_quality == "high":
        words += " So are those that it does not grade high."
    if judge.topic:
        model = f"`{public_name(judge.topic_model)}`" if judge.topic_model else "word vectors"
        words += (
            " Where a category has a description, documents whose topic score, by "
            f"{model}, is under {written(_topic_threshold(judge))} are dropped."
        )
    return words


def _topic_threshold(judge: "Judge") -> float:
    return topic.DEFAULT_THRESHOLD if judge.topic_threshold is None else judge.topic_threshold


def _topic_question(judge: "Judge", context: Context) -> Any:
    if not (judge.topic and context.category.description):
        return None
    if judge.topic_model:
        model = settings_identity(judge, context.folder)["topic_model"]
        return model, topic_transformer.signature(context.category)
    # The word vectors' classifier and threshold were fitted on these languages alone.
    if context.language not in DEFAULT_LANGUAGES:
        return None
    return file_checksum(SHIPPED_TOPICS), topic.phrases_of(topic.with_rivals([context.category]))


def _weights(judge: "Judge") -> tuple[Path, str]:
    path = judge.weights or SHIPPED
    return path, file_checksum(path)


@lru_cache(maxsize=4)
def _quality_model(path: Path, checksum: str) -> "QualityModel":
    from corpus_assets.models.quality import QualityModel

    return QualityModel.load(path)


def _knows(judge: "Judge", language: str) -> bool:
    return language in _quality_model(*_weights(judge)).languages


def without_model(verdicts: pl.DataFrame) -> pl.Series:
    """Which of the verdicts are none, for lack of a model."""
    return verdicts["judge"].str.starts_with(NO_MODEL).fill_null(False)


def no_model_for(languages: Iterable[str]) -> str:
    *others, last = (LANGUAGES[name].title for name in dict.fromkeys(languages))
    names = f"{', '.join(others)} or {last}" if others else last
    return f"The embedded judge has no model for {names}, and keeps that text unjudged."


def depends_on(judge: "Judge", context: Context) -> Any:
    return VERSION, _weights(judge)[1], _topic_question(judge, context)


def share(judge: "Judge", context: Context) -> None:
    if _topic_question(judge, context):
        from corpus_assets.models import vector_files

        vector_files.share(context.store)


def measure(judge: "Judge", texts: pl.Series, context: Context) -> pl.DataFrame:
    model, language, score = _quality_model(*_weights(judge)), context.language, pl.col("score")
    if not _knows(judge, language):
        name = LANGUAGES[language].title
        words = {
            "judge": pl.lit(NO_MODEL + name),
            "verdict_reason": pl.lit(f"kept unjudged: the embedded judge has no model for {name}"),
        }
        return texts.to_frame().with_columns(**words).select(list(words))
    trained = "own labels" if judge.weights else "model-labelled text"
    verdicts = pl.DataFrame({"score": model.score(texts, language).round(4)}).with_columns(
        judge=pl.lit(f"embedded classifier, no LLM, trained on {trained}"),
        # The threshold says what is low, and may move without measuring again. See `graded`.
        quality=pl.when(score >= model.high(language))
        .then(pl.lit("high"))
        .otherwise(pl.lit("medium")),
        verdict_reason=pl.format("embedded judge (no LLM): quality score {}", in_words(score)),
    )
    if question := _topic_question(judge, context):
        topics = (
            _by_transformer(judge.topic_model, texts, context, question)
            if judge.topic_model
            else _by_word_vectors(texts, context)
        )
        verdicts = verdicts.hstack(topics)
    return verdicts


def _by_word_vectors(texts: pl.Series, context: Context) -> pl.DataFrame:
    from corpus_assets.models import topic_vectors, word_vectors

    word_vectors.word_vectors(context.store if context.on_cluster else None)
    scores, nearest = topic_vectors.score(texts, context.category)
    return pl.DataFrame([scores.round(3), nearest], TOPIC_COLUMNS, orient="col")


def _by_transformer(name: str, texts: pl.Series, context: Context, question: Any) -> pl.DataFrame:
    stored = context.judges.cache(context.store / "verdicts" / cache_key(question))
    excerpts = [topic_transformer.excerpt(text) for text in texts]
    new = [text for text in dict.fromkeys(excerpts) if stored.get(key_of(text)) is None]
    new.sort(key=len)  # a batch is padded to its longest text
    if (local := context.folder / Path(name).expanduser()).is_dir():
        name = str(local)
    for start in range(0, len(new), BATCH):
        batch = new[start : start + BATCH]
        with context.judges.model(name, topic_transformer.TransformerTopics, question[0]) as model:
            scores, nearest = model.score(batch, context.category)
        for text, score, category in zip(batch, scores, nearest, strict=True):
            stored.put(key_of(text), [round(float(score), 3), category])
    stored.flush()
    rows = [stored.get(key_of(text)) for text in excerpts]
    return pl.DataFrame(rows, TOPIC_COLUMNS, orient="row")


def limits(judge: "Judge", context: Context) -> list[tuple[str, str, float]]:
    if not _knows(judge, context.language):
        return []
    least = judge.threshold
    if least is None:
        least = _quality_model(*_weights(judge)).threshold(context.language)
    on_topic = [("topic_score", "min", _topic_threshold(judge))]
    return [("score", "min", least), *(on_topic if _topic_question(judge, context) else [])]


def drops(judge: "Judge", context: Context) -> list[Drop]:
    if not _knows(judge, context.language):
        return []
    least, least_topic = limits(judge, context)[0][2], _topic_threshold(judge)
    low = pl.concat_str("verdict_reason", pl.lit(f" < {in_digits(least)}"))
    elsewhere = pl.format(
        f"embedded judge (no LLM): topic score {{}} < {in_digits(least_topic)}, nearest to {{}}",
        in_words(pl.col("topic_score")),
        "nearest_category",
    )
    return [
        ("low_quality", pl.col("score") < least, low),
        ("off_topic", pl.col("topic_score") < least_topic, elsewhere),
    ]
