"""Measures `score` with `like`: `python benchmarks/selection.py FOLDER`.

FOLDER has `CATEGORY/LANGUAGE/*.jsonl.zst`. For each category, 30 of its documents are the seeds,
and the rest of the language is scored. `general` has no known subject, so it is scored with the
rest, and precision is given both without its documents and with them counted as wrong.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import polars as pl
from scipy.stats import spearmanr

from corpus_assets.llm.rubric import excerpt
from corpus_assets.models.term_fitting import likeness
from corpus_assets.models.terms import TermModel
from corpus_assets.stages.score.like import SAMPLE, SAMPLE_CHARS
from corpus_assets.text.hashes import hashes_of
from corpus_assets.text.statistics import statistics

SEEDS, TOP, FEWEST = 30, 100, 230


def speed(work, texts: pl.Series) -> float:
    work(texts[:10])
    start = time.process_time()
    work(texts)
    return texts.str.len_bytes().sum() / 1e6 / (time.process_time() - start)


def main(folder: Path) -> None:
    for language in ("chinese", "english"):
        corpus = pl.concat(
            pl.read_ndjson(path).select("text", category=pl.lit(path.parts[-3]))
            for path in sorted(folder.glob(f"*/{language}/*.jsonl.zst"))
        ).unique("text", keep="first", maintain_order=True)
        corpus = corpus.sort(hashes_of(corpus["text"]))
        rows = []
        for category, size in sorted(corpus["category"].value_counts().iter_rows()):
            if category == "general" or size < FEWEST:
                continue
            seeds = corpus.filter(category=category)["text"][-SEEDS:]
            rest = corpus.filter(~pl.col("text").is_in(seeds.implode()))
            sample = pl.Series([excerpt(text, SAMPLE_CHARS) for text in rest["text"][:SAMPLE]])
            model = TermModel.of_row(likeness(seeds, sample).row())
            ranked = rest.with_columns(score=model.scores(rest["text"])).sort(
                "score", descending=True
            )
            right, own = ranked["category"] == category, ranked.filter(category=category)
            known = right.filter(ranked["category"] != "general")
            by_length = spearmanr(own["score"], own["text"].str.len_chars())[0]
            rows.append((known[:TOP].mean(), right[:TOP].mean(), by_length))
            print(f"{language} {category}: {rows[-1][0]:.0%}, {rows[-1][1]:.0%} with general")
        known, right, by_length = np.mean(rows, axis=0)
        print(f"{language}: {known:.0%} of the top {TOP}, {right:.0%} with general")
        print(f"  rank correlation with length, within a category: {by_length:+.2f}")
        ours, rules = speed(model.scores, corpus["text"]), speed(statistics, corpus["text"])
        print(f"  {ours:.0f} MB a CPU-second, {ours / rules:.1f} times the statistics of `rules`")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    main(parser.parse_args().folder)
