"""Measures the embedded judge: `python benchmarks/embedded_judge.py LABELS.jsonl`.

A label has `id` (SOURCE-NUMBER), `text`, `language`, `keep`, `quality` and `category`, the slug
that fits the text or null. The topic test takes some minutes.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.metrics import roc_auc_score

from corpus_assets.judge import topic, training
from corpus_assets.recipe.categories import BUILT_IN, SUBTOPICS

SLUGS = [slug for slug, category in BUILT_IN.items() if category.description in SUBTOPICS]


def measure_quality(labels: pl.DataFrame) -> None:
    model, evaluations = training.train(labels)
    for one in evaluations:
        rows = labels.filter(language=one.language)
        start = time.process_time()
        model.score(rows["text"], one.language)
        speed = len(rows) / (time.process_time() - start)
        print(
            f"quality, {one.language}: {one.rows} texts, AUC {one.auc:.3f}; threshold "
            f"{one.threshold:.3f} keeps {one.good_kept:.1%} of good, drops {one.bad_dropped:.1%} "
            f"of bad; {speed:,.0f} texts a CPU-second"
        )
        sources = rows["id"].str.split("-").list.first()
        for source in sources.unique().sort():
            held, rest = rows.filter(sources == source), rows.filter(sources != source)
            if held["keep"].n_unique() == rest["keep"].n_unique() == 2:
                auc = roc_auc_score(held["keep"], training.fit(rest).score(held["text"]))
                bad = (~held["keep"]).sum()
                print(f"  {source} left out ({len(held)} texts, {bad} bad): AUC {auc:.3f}")


def filed_scores(model: topic.TopicModel, texts: pl.Series, slugs: np.ndarray) -> np.ndarray:
    scores = np.empty(len(texts))
    for slug in np.unique(slugs):
        filed = slugs == slug
        scores[filed], _ = model.score(texts.filter(filed).to_list(), BUILT_IN[slug])
    return scores


def measure_topic(labels: pl.DataFrame) -> None:
    """Files each text under its own category, and then under another drawn at random."""
    model = topic.TopicModel(topic.DEFAULT_MODEL)
    # Embeds the descriptions before the clock starts.
    model.score([""], BUILT_IN[SLUGS[0]])
    labels = labels.filter(pl.col("category").is_in(SLUGS))
    for language in labels["language"].unique().sort():
        rows = labels.filter(language=language)
        right = rows["category"].to_numpy()
        rng = np.random.default_rng(0)
        wrong = np.array([rng.choice([slug for slug in SLUGS if slug != own]) for own in right])
        start = time.process_time()
        on_topic = filed_scores(model, rows["text"], right)
        middle = time.process_time()
        misfiled = filed_scores(model, rows["text"], wrong)
        print(
            f"topic, {language}: {len(rows)} texts; CPU-seconds a text: "
            f"{(middle - start) / len(rows):.3f} on topic, "
            f"{(time.process_time() - middle) / len(rows):.3f} misfiled"
        )
        for threshold in (topic.DEFAULT_THRESHOLD, -0.15, -0.1):
            print(
                f"  threshold {threshold} keeps {np.mean(on_topic >= threshold):.1%} of on-topic, "
                f"drops {np.mean(misfiled < threshold):.1%} of misfiled"
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labels", type=Path)
    labelled = pl.read_ndjson(parser.parse_args().labels, infer_schema_length=None)
    measure_quality(labelled)
    measure_topic(labelled)
