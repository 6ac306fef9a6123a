"""The `documents` step on one large file, in four forms: its cost, and two workers over one.

python benchmarks/large_file.py FOLDER_OF_REAL_TEXT [MEGABYTES]

The cost of a build of one document is taken off every time.
"""

import shutil
import sys
import tempfile
from pathlib import Path

import polars as pl
from measure import Cost, build, copy_json_lines, write_recipe
from texts import pools

FORMS = {
    "plain.jsonl": lambda table, path: table.write_ndjson(path),
    "packed.jsonl.zst": lambda table, path: table.write_ndjson(path, compression="zstd"),
    "many_groups.parquet": lambda table, path: table.write_parquet(path, row_group_size=1000),
    "one_group.parquet": lambda table, path: table.write_parquet(path, row_group_size=len(table)),
}


def read(folder: Path, table: pl.DataFrame, form: str, language: str) -> list[Cost]:
    """With one worker, and with two."""
    shutil.rmtree(folder, ignore_errors=True)
    recipe = write_recipe(folder, languages=[language], sources=["data"])
    (folder / "data").mkdir()
    FORMS[form](table, folder / "data" / form)
    costs = []
    for workers in (1, 2):
        costs.append(build(recipe, "--until", "documents", workers=workers))
        shutil.rmtree(folder / "out")
        shutil.rmtree(folder / ".dagster", ignore_errors=True)
    return costs


def main(real: Path, megabytes: float = 500) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name) / "job"
        for language, pool in pools(real, Path(name)).items():
            table = pl.concat(pool.batches(megabytes)).select("id", "text").rechunk()
            start, copying = read(folder, table[:1], "plain.jsonl", language)[1], 0.0
            for form in FORMS:
                one, two = read(folder, table, form, language)
                copying = copying or copy_json_lines(folder / "data")[0]
                print(
                    f"{language}, {form}: {(one.cpu - start.cpu) / copying:.2f} times copying; two "
                    f"workers are {(one.wall - start.wall) / (two.wall - start.wall):.2f} times as "
                    f"fast ({one}; {two})"
                )


if __name__ == "__main__":
    main(Path(sys.argv[1]), *map(float, sys.argv[2:]))
