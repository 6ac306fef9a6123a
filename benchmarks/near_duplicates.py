"""Near dedup of millions of documents, among them one page's 200,000 copies and planted pairs.

python benchmarks/near_duplicates.py FOLDER_OF_REAL_TEXT [DOCUMENTS]
"""

import re
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
from measure import first_build, ledger_of, write_recipe
from texts import LANGUAGES, Pool, pools

TOKEN = re.compile(r"[\u4e00-\u9fff]|[^\W_\u4e00-\u9fff]+")
FILE_ROWS = 100_000
PAIRS = 5000  # of each kind, in each language
# The range of a pair's exact Jaccard similarity.
KINDS = {"close": (0.9, 0.91), "far": (0.55, 0.6)}


def jaccard(first: list[str], second: list[str]) -> float:
    a, b = ({tuple(each[i : i + 5]) for i in range(len(each) - 4)} for each in (first, second))
    return len(a & b) / len(a | b)


def pairs(pool: Pool, kind: str, rng: np.random.Generator) -> Iterator[tuple[str, str]]:
    """Of 200 tokens each: the second has the first's opening, and another text's end."""
    low, high = KINDS[kind]
    while True:
        texts = pool.joined(list(rng.integers(len(pool.sentences), size=(2, 30))))
        first, other = (TOKEN.findall(text.lower())[:200] for text in texts)
        wanted = (low + high) / 2
        shared = 4 + round(2 * 196 * wanted / (1 + wanted))
        second = first[:shared] + other[shared:]
        if low <= jaccard(first, second) < high:
            yield " ".join(first), " ".join(second)


def write_documents(pool: Pool, language: str, documents: int, folder: Path) -> None:
    rng = np.random.default_rng(0)
    planted = [
        {"id": f"{kind} {language} {number}", "text": text}
        for kind in KINDS
        for number, pair in zip(range(PAIRS), pairs(pool, kind, rng), strict=False)
        for text in pair
    ]
    files = [pl.DataFrame(planted)]
    if language == "chinese":
        page = pool.joined([rng.integers(len(pool.sentences), size=12)]).item()
        numbers = pl.int_range(2 * documents // 25)
        files.append(pl.select(id=pl.lit("page"), text=pl.format("{} {}", pl.lit(page), numbers)))
    (folder / language).mkdir(parents=True)
    for number, table in enumerate(files):
        table.write_parquet(folder / language / f"planted-{number}.parquet")
    for start in range(sum(map(len, files)), documents, FILE_ROWS):
        picks = rng.integers(len(pool.sentences), size=(min(FILE_ROWS, documents - start), 5))
        table = pool.joined(list(picks)).to_frame().with_columns(id=pl.lit("other"))
        table.write_parquet(folder / language / f"{start}.parquet")


def least_similarity(folder: Path, ledger: pl.DataFrame, dropped: pl.DataFrame) -> float:
    keys = pl.concat([dropped["key"], dropped["duplicate_of_key"]]).implode()
    texts = {}
    for (file,), rows in ledger.filter(pl.col("key").is_in(keys)).group_by("source_file"):
        found = pl.read_parquet(folder / file)["text"].gather(rows["line"] - 1)
        texts |= dict(zip(rows["key"], found, strict=True))
    near = dropped.filter(reason="duplicate_near").select("key", "duplicate_of_key")
    return min(jaccard(*(TOKEN.findall(texts[key].lower()) for key in row)) for row in near.rows())


def main(real: Path, documents: int = 5_000_000) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for language, pool in pools(real, folder).items():
            write_documents(pool, language, documents // 2, folder / "data")
        recipe = write_recipe(folder, sources=["data/{language}/*.parquet"], stages=["dedup"])
        cost = first_build(recipe, workers=2)
        ledger = ledger_of(recipe)
        print(f"{len(ledger):,} documents, two workers: {cost}")
        page = ledger.filter(id="page")["kept"]
        print(f"Of one page's {len(page):,} near copies, {page.sum():,} stay")
        for kind, (low, high) in KINDS.items():
            mine = ledger.filter(pl.col("id").str.starts_with(kind))
            with_partner = pl.col("duplicate_of").eq_missing(pl.col("id")).any()
            # Recombined text has copies by chance too, and a pair may go in favour of one.
            merged = pl.col("kept").sum() < 2 if kind == "close" else with_partner
            found = mine.group_by("language", "id").agg(merged=merged)
            for language in LANGUAGES:
                count = found.filter("merged", language=language).height
                print(f"Jaccard {low}–{high}, {language}: {count:,} of {PAIRS:,} pairs merged")
        dropped = ledger.filter(~pl.col("kept"), pl.col("id") != "page")
        least = least_similarity(folder, ledger, dropped)
        print(f"The least exact Jaccard among {len(dropped):,} merges, the page apart: {least:.3f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), *map(int, sys.argv[2:]))
