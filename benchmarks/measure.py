"""What the benchmarks share: running a whole process, and the cost of just moving the text."""

import os
import subprocess
import sys
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

CORPUS = [sys.executable, "-m", "corpus_assets.cli"]


@dataclass(frozen=True)
class Cost:
    cpu: float
    wall: float
    peak_mb: float  # of the largest process

    def __str__(self) -> str:
        return f"{self.cpu:.1f} CPU-s, {self.wall:.1f} s, {self.peak_mb:,.0f} MB"


def run(command: list[str], **options) -> Cost:
    """Counts the process and all that it starts."""
    start = time.monotonic()
    process = subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, **options
    )
    errors = process.stderr.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{' '.join(command)} failed:\n{errors.decode()[-3000:]}")
    return Cost(usage.ru_utime + usage.ru_stime, time.monotonic() - start, usage.ru_maxrss / 1000)


def build(recipe: Path, *arguments: str, workers: int = 1) -> Cost:
    return run([*CORPUS, "build", str(recipe), "--workers", str(workers), *arguments])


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
