"""Measures `decontaminate`: `python benchmarks/decontamination.py PAGES TEST_SETS`.

PAGES is a folder of documents with a `text` field. Questions from the GSM8K and CMMLU files in
TEST_SETS are disguised and planted in pages, and the stage looks for all of TEST_SETS.
"""

import argparse
import random
import time
import unicodedata
from pathlib import Path

import polars as pl

from corpus_assets.readers.fields import Wanted
from corpus_assets.readers.frames import read_frames
from corpus_assets.readers.registry import format_of
from corpus_assets.stages.decontaminate import Decontaminate
from corpus_assets.stages.decontaminate.items import read_items


def read_pages(folder: Path) -> pl.DataFrame:
    frames = [
        frame
        for path in sorted(folder.rglob("*"))
        if path.is_file() and (format := format_of(path))
        for frame in read_frames(path, path.name, format, "utf-8", Wanted("text", ("id",), ()))
    ]
    return pl.concat(frames).drop_nulls("text").select("id", "text")


def disguised(question: str, rng: random.Random) -> str:
    chars = []
    for char in question:
        # CMMLU writes some Han characters as radicals, which count as symbols until normalised.
        if not any(map(str.isalnum, unicodedata.normalize("NFKC", char))):
            char = rng.choice([char, "", " ", "\n", "，", ". ", "-"])
        elif char.isascii() and rng.random() < 0.05:
            char = chr(ord(char) + 0xFEE0)  # its full-width form
        chars.append((char.swapcase() if rng.random() < 0.3 else char) + " " * (rng.random() < 0.1))
    return "".join(chars)


def planted(question: str, page: str, rng: random.Random) -> str:
    at = rng.randrange(len(page) + 1)
    return page[:at] + disguised(question, rng) + page[at:]


def details(stage: Decontaminate, texts: list[str] | pl.Series) -> pl.Series:
    return stage.decide(stage.measure(pl.DataFrame({"text": texts}), None), None)["detail"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", type=Path)
    parser.add_argument("test_sets", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    rng, pages = random.Random(arguments.seed), read_pages(arguments.pages)
    stage = Decontaminate(against=arguments.test_sets)
    items = read_items(tuple(stage.against[0].files()))

    start = time.process_time()
    details(stage, [""])
    print(f"{len(items):,} items, indexed in {time.process_time() - start:.1f} CPU-seconds")
    start = time.process_time()
    found = details(stage, pages["text"])
    speed = pages["text"].str.len_bytes().sum() / 1e6 / (time.process_time() - start)
    print(
        f"untouched pages: {found.count()} of {len(pages):,} dropped; {speed:.0f} MB a CPU-second"
    )
    for id, detail in pages.select("id", found).drop_nulls("detail").iter_rows():
        print(f"  {id}: {detail}")

    clean = pages.filter(found.is_null())["text"].to_list()
    file = pl.col("label").str.split(", ").list.first()
    questions = {
        name: items.filter(file.str.contains(rf"(?i)\b{name}"))["question"].to_list()
        for name in ("GSM8K", "CMMLU", "MMLU")
    }
    drawn = [
        question
        for name in ("GSM8K", "CMMLU")
        for question in rng.sample(questions[name], min(100, len(questions[name])))
    ]
    trials = {"100 each of GSM8K and CMMLU": drawn} | {f"all {k}": v for k, v in questions.items()}
    for name, chosen in trials.items():
        if chosen:
            found = details(stage, [planted(each, rng.choice(clean), rng) for each in chosen])
            missed = [each for each, detail in zip(chosen, found, strict=True) if not detail]
            print(f"{name}: {found.count()} of {len(chosen)} found; missed {missed[:20]}")


if __name__ == "__main__":
    main()
