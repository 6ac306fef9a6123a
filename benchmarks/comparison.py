"""Tests `corpus compare` on known answers: `python benchmarks/comparison.py FOLDER`.

FOLDER has `CATEGORY/LANGUAGE/*.jsonl.zst`. It sets clean text against damaged and off-domain text,
and then random halves of a language against each other, where there is nothing to find.
"""

import argparse
import multiprocessing
import random
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import polars as pl
import yaml

from corpus_assets.build.driver import build_steps
from corpus_assets.cli.results import result_of
from corpus_assets.recipe.comparison import load_any
from corpus_assets.report.comparison import rows_of
from corpus_assets.report.step import pipeline_of

LANGUAGES = ("chinese", "english")
DOMAIN = ("finance_economics", "politics_administration")
HELD_OUT, DAMAGED, COPIED = 150, 0.3, 20


def compared(folder: Path, arms: list[str], files: list[str], workers: int = 1, **keys) -> dict:
    recipe = {"name": "trial", "compare": arms, "eval": files} | keys
    (folder / "trial.yaml").write_text(yaml.safe_dump(recipe))
    pipeline = pipeline_of(load_any(folder / "trial.yaml"))
    build_steps(pipeline, pipeline.steps, workers=workers)
    return result_of(pipeline)


def show(title: str, result: dict) -> None:
    print(f"{title}, {result['tokens']:,} tokens")
    for row in rows_of(result):
        print("  " + " | ".join(row.values()))
    print(*(f"  {name}: {each['verdict']}" for name, each in result["eval"].items()), sep="\n")


def pages(folder: Path, language: str) -> pl.DataFrame:
    return pl.concat(
        pl.read_ndjson(path).select("text", category=pl.lit(path.parts[-3]))
        for path in sorted(folder.glob(f"*/{language}/*.jsonl.zst"))
    ).unique("text", keep="first", maintain_order=True)


def of_texts(arms: dict[str, list[str]], held: list[str], keys: dict) -> dict:
    with tempfile.TemporaryDirectory() as folder:
        for name, texts in (arms | {"held": held}).items():
            pl.DataFrame({"text": texts}).write_parquet(Path(folder, f"{name}.parquet"))
        return compared(
            Path(folder), [f"{name}.parquet" for name in arms], ["held.parquet"], **keys
        )


def damaged(folder: Path, language: str, keys: dict) -> dict:
    every, rng = pages(folder, language), random.Random(0)
    clean = every.filter(pl.col("category").is_in(DOMAIN))["text"].to_list()
    rng.shuffle(clean)
    held, clean = clean[:HELD_OUT], clean[HELD_OUT:]

    def scrambled(text: str) -> str:
        parts, space = (list(text), "") if language == "chinese" else (text.split(), " ")
        return space.join(rng.sample(parts, len(parts)))

    arms = {
        "clean": clean,
        "scrambled": [scrambled(text) if rng.random() < DAMAGED else text for text in clean],
        "repeated": [rng.choice(clean[:COPIED]) if rng.random() < DAMAGED else t for t in clean],
        "off_domain": every.filter(~pl.col("category").is_in([*DOMAIN, "general"]))[
            "text"
        ].to_list(),
    }
    return of_texts(arms, held, keys)


def halves(folder: Path, language: str, seed: int, documents: int | None, keys: dict) -> dict:
    texts = pages(folder, language)["text"].to_list()
    random.Random(seed).shuffle(texts)
    held, rest = texts[:HELD_OUT], texts[HELD_OUT:]
    arms = {"a": rest[::2][:documents], "b": rest[1::2][:documents]}
    return of_texts(arms, held, keys | {"seed": seed})


def main(folder: Path, trials: int, documents: int | None, jobs: int, device: str | None) -> None:
    keys = {"device": device}
    with ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn")) as pool:
        ranked = {each: pool.submit(damaged, folder, each, keys) for each in LANGUAGES}
        equal = {
            each: [pool.submit(halves, folder, each, n, documents, keys) for n in range(trials)]
            for each in LANGUAGES
        }
        for language, future in ranked.items():
            show(language, future.result())
        for language, futures in equal.items():
            results = [future.result() for future in futures]
            verdicts = [each["eval"]["held.parquet"] for each in results]
            seen = pl.Series([each["differences"][0]["detectable"] for each in verdicts]).median()
            tokens = pl.Series([each["tokens"] for each in results]).median()
            winners = Counter(each["better"] for each in verdicts)
            print(
                f"{language} halves, {tokens} tokens: {dict(winners)}; detectable {seen}",
                flush=True,
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--trials", type=int, default=20)
    parser.add_argument("--documents", type=int, help="in each half; by default all")
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--device", choices=["cpu", "cuda"])
    main(**vars(parser.parse_args()))
