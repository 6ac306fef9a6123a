"""The student: a classifier like the embedded judge's, trained on one language's LLM verdicts."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import polars as pl

from corpus_assets.models import ngrams
from corpus_assets.models.quality import BATCH, halves, unhalved

GOOD, HIGH, TOPIC = "keep", "high", "topic of "
MOST_OTHERS = 500


class Head(NamedTuple):
    """The weights for one question, such as whether to keep. All heads share the same features, so
    another head costs little."""

    weights: np.ndarray
    bias: float


@dataclass(frozen=True, eq=False)
class Student:
    idf: np.ndarray
    heads: dict[str, Head]
    # The student decides alone where its confidence is above this. None if it never does.
    bound: float | None = None
    # The `keep` score from which a text is graded high when this is used as an embedded judge,
    # which reads no other head.
    high: float = 0.5
    # The keys of the documents that the LLM judged during the fit. They keep the LLM's verdict.
    asked: pl.Series = field(default_factory=lambda: pl.Series(dtype=pl.UInt64))

    def opinions(self, texts: pl.Series, category: str, only_high: bool) -> pl.DataFrame:
        """For each text: the chances that it is `good`, `high` and `on_topic`, whether the student
        `keeps` it, and how `sure` the student is of that."""
        heads = {"good": GOOD, "high": HIGH, "on_topic": TOPIC + category}
        logits = {name: np.full(len(texts), np.inf) for name in heads}
        for start in range(0, len(texts), BATCH):
            features = ngrams.features(texts.slice(start, BATCH), self.idf)
            for name, head in heads.items():
                if known := self.heads.get(head):
                    sums = ngrams.dot(*features, known.weights) + known.bias
                    logits[name][start : start + BATCH] = sums
        chances = {name: 1 / (1 + np.exp(-each)) for name, each in logits.items()}
        kept = chances["good"] * chances["on_topic"] * (chances["high"] if only_high else 1)
        sure = np.maximum(kept, 1 - kept).round(6)
        return pl.DataFrame({**chances, "keeps": kept >= 0.5, "sure": sure})

    def decides(self, keys: pl.Series, sure: pl.Series) -> pl.Series:
        return (sure > (1 if self.bound is None else self.bound)) & ~keys.is_in(
            self.asked.implode()
        )

    def rows(self, language: str) -> list[dict]:
        """A row for each head. The `keep` head's row also holds what all the heads share."""
        shared: dict = {"idf": halves(self.idf), "bound": self.bound, "high": self.high}
        shared["asked"] = self.asked.sort().to_list()
        return [
            {"language": language, "head": name, "weights": halves(weights), "bias": bias}
            | (shared if name == GOOD else {})
            for name, (weights, bias) in self.heads.items()
        ]


def student_in(fitted: pl.DataFrame, language: str, category: str) -> Student | None:
    """Reads a language's student from the fitted table, with only the heads that this category
    needs. None if the language has no student."""
    wanted = pl.col("head").is_in([GOOD, HIGH, TOPIC + category])
    rows = fitted.filter(wanted, language=language)
    if rows.is_empty():
        return None
    heads = {
        name: Head(unhalved(weights), bias)
        for name, weights, bias in rows.select("head", "weights", "bias").iter_rows()
    }
    first = rows.filter(head=GOOD)
    return Student(
        unhalved(first["idf"][0]), heads, first["bound"][0], first["high"][0], first["asked"][0]
    )


def taught(lessons: pl.DataFrame, seed: int) -> Student:
    """`lessons` has `opening`, `category` and the LLM's `keep`, `quality` and `issue_tags`."""
    from corpus_assets.models import training

    idf, matrix = training.weighted(lessons["opening"], rarity=0.5)

    def head(answers: pl.Series, weights: np.ndarray) -> Head:
        used = weights > 0
        given = answers.to_numpy()[used]
        if given.all() or not given.any():  # nothing to tell apart
            odds = (given.sum() + 1) / ((~given).sum() + 1)
            return Head(np.zeros(ngrams.BUCKETS, np.float32), float(np.log(odds)))
        return Head(*training.regression(matrix[used], given, seed, weights[used]))

    good = lessons["keep"] & (lessons["quality"] != "low")
    elsewhere = ~lessons["keep"] & lessons["issue_tags"].list.contains("off_topic")
    # A text that was rejected for its topic alone says nothing of quality.
    only_topic = elsewhere & (lessons["issue_tags"].list.len() == 1)
    heads = {
        GOOD: head(good, (~only_topic).to_numpy() * 1.0),
        HIGH: head(lessons["quality"] == "high", good.to_numpy() * 1.0),
    }
    for category in lessons["category"].filter(elsewhere).unique().sort():
        own = lessons["category"] == category
        # Off-topic verdicts are few, so good texts of other categories serve as more examples.
        # Together they weigh no more than the real ones.
        others = (~own & good).to_numpy()
        others = others & (others.cumsum() <= MOST_OTHERS)
        help_each = min(1, int((own & elsewhere).sum()) / max(1, others.sum()))
        weights = (own & (good | elsewhere)).to_numpy() + others * help_each
        heads[TOPIC + category] = head(own & good, weights * 1.0)
    return Student(idf, heads)
