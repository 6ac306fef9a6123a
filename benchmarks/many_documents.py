"""The building process's memory on millions of short documents, through rules, dedup and an export.

python benchmarks/many_documents.py FOLDER_OF_REAL_TEXT [MILLIONS...]

With two workers every task runs in a thread of that process, so its peak includes theirs.
"""

import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from end_to_end import RULES
from measure import first_build, write_recipe
from texts import Pool, pools

FILE_ROWS = 500_000
WORDS = 16
# Of each file. A near copy has one more word than its original, which is in the file before.
COPIES = 0.05


def write_documents(pool: Pool, documents: int, folder: Path) -> None:
    """Random words, since so many short texts of real sentences would nearly all be copies."""
    words = pl.Series(pool.sentences[:50_000]).str.extract_all(r"[a-z]+ ").explode().drop_nulls()
    vocabulary, rng = (
        Pool(words.to_arrow().cast(pool.sentences.type), pool.lengths),
        np.random.default_rng(0),
    )
    folder.mkdir(parents=True)
    first = None
    for start in range(0, documents, FILE_ROWS):
        rows = min(FILE_ROWS, documents - start)
        texts = vocabulary.joined([*rng.integers(len(words), size=(rows, WORDS))])
        copied = (texts if first is None else first).sample(int(2 * COPIES * rows), seed=start)
        half = len(copied) // 2
        first = texts = pl.concat([texts[len(copied) :], copied[:half], copied[half:] + " again"])
        texts.to_frame().write_parquet(folder / f"{start:09}.parquet")


def main(real: Path, *millions: float) -> None:
    with tempfile.TemporaryDirectory() as name:
        pool, folder = pools(real, Path(name))["english"], Path(name) / "job"
        stages = [{"rules": RULES | {"min": {"chars": 20}}}, "dedup"]
        for size in millions or (5, 50):
            write_documents(pool, int(size * 1e6), folder / "data")
            recipe = write_recipe(folder, languages=["english"], sources=["data"], stages=stages)
            cost = first_build(recipe, workers=2)
            ledger = pl.scan_parquet(folder / "out/export/ledger/*.parquet")
            reasons = dict(ledger.group_by("reason").len().collect().iter_rows())
            print(f"{sum(reasons.values()):,} documents, two workers: {cost}; {reasons}")
            shutil.rmtree(folder)


if __name__ == "__main__":
    main(Path(sys.argv[1]), *map(float, sys.argv[2:]))
