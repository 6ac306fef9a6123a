"""What the benchmarks share: running a whole process, and the cost of just moving the text."""

import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import polars as pl
import pyarrow as pa
import pyarrow.json
import pyarrow.parquet as pq

CORPUS = [sys.executable, "-m", "corpus_assets.cli"]


@dataclass(frozen=True)
class Cost:
    cpu: float
    wall: float
    peak_mb: float  # of the largest process

    def __str__(self) -> str:
        return f"{self.cpu:.1f} CPU-s, {self.wall:.1f} s, {self.peak_mb:,.0f} MB"


# A child starts with its parent's peak memory, so a small process stands between.
LAUNCHER = """
import os, sys
output = [(os.POSIX_SPAWN_DUP2, 2, 1)]
child = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=output)
_, status, usage = os.wait4(child, 0)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000)
sys.exit(bool(status))
"""


def run(command: list[str], **options) -> Cost:
    """Counts the process and all that it starts."""
    start = time.monotonic()
    done = subprocess.run(
        [sys.executable, "-S", "-c", LAUNCHER, *command], capture_output=True, **options
    )
    if done.returncode:
        sys.exit(f"{' '.join(command)} failed:\n{done.stderr.decode()[-3000:]}")
    cpu, peak_mb = map(float, done.stdout.split())
    return Cost(cpu, time.monotonic() - start, peak_mb)


def build(recipe: Path, *arguments: str, workers: int = 1) -> Cost:
    return run([*CORPUS, "build", str(recipe), "--workers", str(workers), *arguments])


def first_build(recipe: Path, workers: int = 1) -> Cost:
    for made in ("out", ".dagster"):
        shutil.rmtree(recipe.parent / made, ignore_errors=True)
    os.sync()  # or writing back the previous run would slow this one
    return build(recipe, workers=workers)


def write_recipe(folder: Path, **keys) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    (path := folder / "recipe.yaml").write_text(json.dumps({"name": "it", "output": "out"} | keys))
    return path


def ledger_of(recipe: Path) -> pl.DataFrame:
    return pl.read_parquet(recipe.parent / "out/export/ledger/*.parquet")


def store_mb(recipe: Path) -> float:
    """Exports apart."""
    store = recipe.parent / "out" / "store"
    files = (path for path in store.rglob("*") if path.is_file())
    return sum(f.stat().st_size for f in files if not f.is_relative_to(store / "staged")) / 1e6


def init(folder: Path, template: str, *files: Path) -> Path:
    run([*CORPUS, "init", str(folder), "--template", template, "--from", *map(str, files)])
    return folder / "recipe.yaml"


def copying_seconds(paths: Iterable[Path]) -> float:
    """The CPU time of reading these text files and writing them as zstd-3 Parquet."""
    start = time.process_time()
    for path in paths:
        with path.open(encoding="utf-8") as file:
            while text := file.read(2**24):
                table = pa.table({"text": [text]})
                pq.write_table(
                    table, pa.BufferOutputStream(), compression="zstd", compression_level=3
                )
    return time.process_time() - start


def copy_json_lines(folder: Path) -> tuple[float, float]:
    """The CPU time of reading JSON Lines and writing them as zstd-3 Parquet; that size in MB."""
    start, size, target = time.process_time(), 0, folder.with_name("copy.parquet")
    for path in folder.rglob("*.jsonl"):
        try:
            table = pa.json.read_json(path, pa.json.ReadOptions(False, block_size=2**22))
        except pa.ArrowInvalid:  # the quicker reader, but it takes no line over 1 MB
            table = pl.read_ndjson(path).to_arrow()
        plain = {"use_dictionary": False, "write_statistics": False}
        pq.write_table(table, target, compression="zstd", compression_level=3, **plain)
        size += target.stat().st_size
    return time.process_time() - start, size / 1e6
