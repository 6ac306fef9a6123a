"""Measures the embedded judge with whole sources left out. --write trains the shipped one.

    python benchmarks/embedded_judge.py LABELS.jsonl [--write]

A label has `text`, `language`, `keep`, `kind`, `source` (its repository, package or site) and `set`
(`domain`, `web` or any other name), and may have `quality` and `category`, the slug that fits it.
A page of a crawl has a null `source` and the crawl's name as `crawl`. A text in a third language
is taught to both classifiers as good. It takes some minutes.
"""

import argparse
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression

from corpus_assets.core.categories import BUILT_IN
from corpus_assets.models import topic, topic_vectors, training
from corpus_assets.models.quality import Classifier, QualityModel
from corpus_assets.models.shipped import SHIPPED, SHIPPED_TOPICS
from corpus_assets.models.topic_transformer import TransformerTopics
from corpus_assets.models.topic_vectors import TOPICS, TopicHead
from corpus_assets.models.vector_files import MODEL

LANGUAGES = ("english", "chinese")  # in the order of the topic test's scripts
# The threshold is the lowest that drops these shares of each set's junk.
DROPPED = {"chinese": {"domain": 0.64, "web": 0.46}, "english": {"domain": 0.865, "web": 0.46}}
ON_TOPIC_KEPT = 0.972
SLUGS = [slug for slug, category in BUILT_IN.items() if category in TOPICS]


def measure_quality(labels: pl.DataFrame, language: str) -> Classifier:
    rows = labels.filter(~pl.col("language").is_in(set(LANGUAGES) - {language}))
    rows = rows.with_columns(letters="text", chars=pl.col("text").str.len_chars())
    scores = training.out_of_fold(rows, seed=0)
    junk = {name: (~rows["keep"] & (rows["set"] == name)).to_numpy() for name in DROPPED[language]}
    threshold = max(np.quantile(scores[junk[name]], q) for name, q in DROPPED[language].items())
    print(f"\n{language}: the share kept, with each source left out")
    show(rows, scores >= threshold, ["set", "keep"])
    domain = (rows["set"] == "domain").to_numpy()
    show(rows.filter(domain), scores[domain] >= threshold, ["keep", "kind"])
    others = (rows["keep"] & ~rows["set"].is_in(["domain", "web"])).to_numpy()
    print("the good texts of the other sets")
    show(rows.filter(others), scores[others] >= threshold, ["kind"])
    print("with each crawl left out whole")
    crawls = rows.with_columns(pl.col("source").fill_null(pl.col("crawl")))
    show(rows, training.out_of_fold(crawls, seed=0) >= threshold, ["set", "keep"])

    graded = (rows["keep"] & rows["quality"].is_not_null()).to_numpy() & (scores >= threshold)
    high = training.high_bound(scores[graded], rows["quality"].filter(graded))
    # Shifted, so that the threshold is 0.5 in both languages.
    fitted, shift = training.fit(rows), logit(threshold)
    shipped = replace(fitted, bias=fitted.bias - shift, high=float(expit(logit(high) - shift)))
    start = time.process_time()
    shipped.score(rows["text"])
    print(f"{len(rows) / (time.process_time() - start):,.0f} documents a CPU-second")
    return shipped


def show(rows: pl.DataFrame, kept: np.ndarray, by: list[str]) -> None:
    table = rows.with_columns(kept=kept).group_by(by)
    characters = (pl.col("chars") * pl.col("kept")).sum() / pl.sum("chars")
    for *names, count, documents, chars in (
        table.agg(pl.len(), pl.mean("kept"), characters).sort(by).iter_rows()
    ):
        print(
            f"  {' '.join(map(str, names)):32}{count:6} {documents:7.1%} of characters {chars:7.1%}"
        )


def margins(fits: np.ndarray) -> np.ndarray:
    """Each text's score if it were filed under each category."""
    second, best = np.sort(fits)[:, -2:].T[:, :, None]
    return fits - np.where(fits == best, second, best)


def measure_topic(labels: pl.DataFrame) -> TopicHead:
    """Figures are of the `web` set, whose categories a model labelled."""
    rows = labels.filter(pl.col("category").is_in(SLUGS), pl.col("language").is_in(LANGUAGES))
    web, right = (rows["set"] == "web").to_numpy(), np.array([*map(SLUGS.index, rows["category"])])
    raw, scripts = topic_vectors.read(rows["text"])
    centres = np.array([raw[web & (scripts == script)].mean(axis=0) for script in (0, 1)])
    vectors = topic_vectors.centred(raw, scripts, centres)

    def head_of(taught: np.ndarray) -> TopicHead:
        weights = np.where(web, 1, 0.5)[taught]
        fitted = LogisticRegression(C=5, max_iter=500).fit(vectors[taught], right[taught], weights)
        return TopicHead(centres, fitted.coef_, fitted.intercept_, np.ones((2, 2)))

    sources = rows["source"].fill_null(rows["crawl"]).to_numpy()
    built_in = topic_vectors.similarities(vectors, TOPICS)
    for source in np.unique(sources):
        held = sources == source
        built_in[held] += topic_vectors.learnt(vectors[held], head_of(~held))
    # As a user's own categories: with another description, they have no subtopics and no head.
    own = [each.model_copy(update={"description": f"{each.description} "}) for each in TOPICS]
    scales = np.empty((2, 2))
    for column, fits in enumerate([topic_vectors.similarities(vectors, own), built_in]):
        scores, is_right = margins(fits), np.arange(len(TOPICS)) == right[:, None]
        for script, language in enumerate(LANGUAGES):
            mine = scripts == script
            bound = np.quantile(scores[is_right][mine & web], 1 - ON_TOPIC_KEPT, method="lower")
            scales[script, column] = topic.DEFAULT_THRESHOLD / bound
            kept = scores >= bound
            print(
                f"topic, {language}, {['own', 'built-in'][column]} categories: keeps "
                f"{kept[is_right][mine & web].mean():.1%} of {(mine & web).sum()} on-topic pages, "
                f"drops {1 - kept[mine & web][~is_right[mine & web]].mean():.1%} of misfiled; "
                f"keeps {kept[is_right][mine & ~web].mean():.1%} of {(mine & ~web).sum()} others"
            )
    return replace(head_of(np.ones(len(rows), bool)), scales=scales)


def time_topic(labels: pl.DataFrame) -> None:
    """Beside the transformer, on the same pages under their own categories, after loading."""
    transformer = TransformerTopics(MODEL)
    ways = {
        "word vectors": topic_vectors.score,
        "transformer": lambda texts, category: transformer.score(texts.to_list(), category),
    }
    pages = labels.filter(pl.col("category").is_in(SLUGS), set="web")
    for language in LANGUAGES:
        groups = pages.filter(language=language).partition_by("category", as_dict=True)
        seconds = {}
        for name, score in ways.items():
            score(pages["text"][:50], TOPICS[0])
            start = time.process_time()
            for (slug,), group in groups.items():
                score(group["text"], BUILT_IN[str(slug)])
            seconds[name] = (time.process_time() - start) / sum(map(len, groups.values()))
        times = ", ".join(f"{name} {1000 * each:.2f} ms" for name, each in seconds.items())
        print(
            f"topic, {language}: {times}: {seconds['transformer'] / seconds['word vectors']:.0f}×"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labels", type=Path)
    parser.add_argument("--write", action="store_true", help="replace the shipped weights")
    options = parser.parse_args()
    labelled = pl.read_ndjson(options.labels, infer_schema_length=None)
    quality = QualityModel({name: measure_quality(labelled, name) for name in sorted(LANGUAGES)})
    head = measure_topic(labelled)
    if options.write:
        quality.save(SHIPPED)
        head.save(SHIPPED_TOPICS)
    time_topic(labelled)
