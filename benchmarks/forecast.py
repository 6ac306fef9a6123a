"""`corpus diff` for a moved bound, beside the build that it forecasts, on generated documents.

python benchmarks/forecast.py [DOCUMENTS]
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from measure import CORPUS, build, run

RECIPE = """\
name: many
languages: [english]
sources: [texts.parquet]
stages: [{rules: {min: {chars: 80}}}, dedup]
exports: [parquet]
"""


def main(documents: int = 1_000_000) -> None:
    rng = np.random.default_rng(0)
    words = pl.DataFrame({"words": rng.integers(10**5, size=(documents, 40))})
    text = pl.col("words").cast(pl.List(pl.String)).list.join(" w")
    with tempfile.TemporaryDirectory() as name:
        texts = words.select(text=text.str.head(pl.Series(rng.integers(60, 270, documents))))
        texts.write_parquet(Path(name) / "texts.parquet")
        recipe = Path(name) / "recipe.yaml"
        recipe.write_text(RECIPE)
        print(f"First build of {documents:,} documents: {build(recipe).cpu:.1f} CPU-s")
        recipe.write_text(RECIPE.replace("80", "100"))
        print(f"diff: {run([*CORPUS, 'diff', str(recipe), '--workers', '1']).cpu:.1f} CPU-s")
        print(f"The build that follows: {build(recipe).cpu:.1f} CPU-s")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
