"""Replays the published run's dedup, at its size and over its 44 partitions.

python benchmarks/published.py FOLDER_OF_REAL_TEXT
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from measure import copy_json_lines, ledger_of, run, store_mb, write_recipe
from texts import Pool, pools

from corpus_assets.core.categories import BUILT_IN, GENERAL

KEPT = {"chinese": 837_467, "english": 184_227}
COPIES = {"duplicate_id": 26_013, "duplicate_text": 29_416}
CATEGORIES = [slug for slug in BUILT_IN if slug != GENERAL]
LONGEST = {"chinese": 900, "english": 2500}

# Runs the command, and notes the CPU time that its steps take.
TIMED = """
import sys, time
from pathlib import Path
from corpus_assets.cli import main, resources
resources.limit_resources(1)
from corpus_assets.build.pipeline import Pipeline

spent, materialize = [], Pipeline.materialize
def timed(*arguments):
    start = time.process_time()
    manifest = materialize(*arguments)
    spent.append(time.process_time() - start)
    return manifest
Pipeline.materialize = timed
status = main(["build", sys.argv[1], "--workers", "1"])
Path(sys.argv[1]).with_name("steps.txt").write_text(str(sum(spent)))
sys.exit(status)
"""


def distinct(pool: Pool, language: str, rng: np.random.Generator) -> pl.DataFrame:
    """Each text ends in its id, so that no two are the same by chance."""
    picks = rng.integers(len(pool.sentences), size=(KEPT[language], 8))
    ids = pl.format("{}-{}", pl.lit(language), pl.int_range(pl.len()))
    texts = pool.joined(list(picks)).str.head(LONGEST[language] - 30).to_frame()
    return texts.select(id=ids, text=pl.format("{} {}", "text", ids), language=pl.lit(language))


def write_rows(real: dict[str, Pool], folder: Path) -> None:
    rng = np.random.default_rng(0)
    rows = pl.concat(distinct(pool, language, rng) for language, pool in real.items())
    # Each category is a data set, within which ids are compared.
    rows = rows.with_columns(category=rng.choice(CATEGORIES, len(rows)))
    copied = rows[rng.choice(len(rows), sum(COPIES.values()), replace=False)]
    same_id = copied[: COPIES["duplicate_id"]].with_columns(pl.col("text") + " (2)")
    same_text = copied[COPIES["duplicate_id"] :].with_columns(
        pl.col("id") + "-copy", pl.col("text").str.replace_all(" ", "  ")
    )
    same_text = same_text.with_columns(category=rng.choice(CATEGORIES, len(same_text)))
    rows = pl.concat([rows, same_id, same_text]).sample(fraction=1, shuffle=True, seed=0)
    for (category, language), part in rows.group_by("category", "language"):
        (folder / category / language).mkdir(parents=True)
        part.select("id", "text").write_ndjson(folder / category / language / "rows.jsonl")


def main(real: Path) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_rows(pools(real, folder), folder / "data")
        recipe = write_recipe(
            folder,
            categories=CATEGORIES,
            sources=["data/{category}/{language}/*.jsonl"],
            stages=[{"rules": {"min": {"chars": 1}}}, {"dedup": {"by": ["id", "text"]}}],
            exports=["raw_text", "ms_swift"],
        )
        cost = run([sys.executable, "-c", TIMED, str(recipe)])
        ledger = ledger_of(recipe)
        reasons = dict(ledger["reason"].drop_nulls().value_counts().iter_rows())
        rows = pl.scan_ndjson(folder / "out/export/raw_text/*.jsonl").select(pl.len())
        kept = rows.collect().item()
        print(f"{len(ledger):,} rows, {reasons}, {kept:,} exported: {cost}")
        if (kept, reasons) != (sum(KEPT.values()), COPIES):
            sys.exit("These are not the published figures.")
        outside = cost.cpu - float((folder / "steps.txt").read_text())
        print(f"Dagster, and all else outside the steps: {outside:.1f} CPU-s")
        print(
            f"The store: {store_mb(recipe) / copy_json_lines(folder / 'data')[1]:.2f} times Parquet"
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
