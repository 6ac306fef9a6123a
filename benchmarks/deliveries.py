"""What 1% more files cost, and what comparing a delivery with an earlier version costs.

python benchmarks/deliveries.py FOLDER_OF_REAL_TEXT [MEGABYTES]
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from measure import CORPUS, build, first_build, ledger_of, run, write_recipe
from texts import pools

FILE_ROWS = 20  # about 50 kB, so that many files share a shard


def write_files(table: pl.DataFrame, numbers: np.ndarray, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for number in numbers:
        part = table.slice(int(number) * FILE_ROWS, FILE_ROWS)
        part.select("id", "text").write_ndjson(folder / f"{number:06}.jsonl")


def new_texts_mb(recipe: Path, before: set[Path]) -> float:
    """The size of the text that a build stored, which is all that it read."""
    new = set(recipe.parent.glob("out/store/tables/*/*")) - before
    texts = (path for path in new if list(pl.read_parquet_schema(path)) == ["key", "text"])
    return sum(pl.read_parquet(path)["text"].str.len_bytes().sum() for path in texts) / 1e6


def main(real: Path, megabytes: float = 500) -> None:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        table = pl.concat(pools(real, scratch)["chinese"].batches(megabytes * 1.01))
        numbers = np.random.default_rng(0).permutation(len(table) // FILE_ROWS)
        late, early = np.split(numbers, [len(numbers) // 101])
        keys = {"languages": ["chinese"], "sources": ["data"], "stages": ["rules", "dedup"]}
        recipe = write_recipe(scratch / "all", **keys)
        write_files(table, early, recipe.parent / "data")
        print(f"{len(early):,} files, {megabytes:g} MB: {(first := first_build(recipe))}")
        print(f"corpus tag: {run([*CORPUS, 'tag', str(recipe), 'v1'])}")

        tables = set(recipe.parent.glob("out/store/tables/*/*"))
        write_files(table, late, recipe.parent / "data")
        grown = build(recipe)
        print(f"{len(late):,} more files: {grown}, {grown.cpu / first.cpu:.2f} of the first build")
        print(f"  it read {new_texts_mb(recipe, tables):.1f} MB of text")
        print(f"diff --against: {run([*CORPUS, 'diff', str(recipe), '--against', 'v1'])}")

        against = {"dedup": {"against": "../all/out/versions/v1"}}
        delivery = write_recipe(scratch / "new", **keys | {"stages": ["rules", against]})
        for turn, part in enumerate(np.array_split(late, 2), 1):
            write_files(table, part, delivery.parent / "data")
            print(f"delivery {turn} against that version: {build(delivery)}")
        had = pl.read_parquet(recipe.parent / "out/versions/v1/parquet/*.parquet").join(
            table, on="id"
        )
        fates = ledger_of(delivery).filter(pl.col("stage").ne_missing("rules")).join(table, on="id")
        found = pl.col("detail").str.contains("versions/v1").fill_null(False)
        copy = pl.col("family").is_in(had["family"].implode())
        print(fates.group_by(planted_copy=copy, dropped=found).len().sort(pl.all()))


if __name__ == "__main__":
    main(Path(sys.argv[1]), *map(float, sys.argv[2:]))
