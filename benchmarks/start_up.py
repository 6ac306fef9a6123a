"""The fixed cost of a build, beside another release's: CPU time on next to no text.

python benchmarks/start_up.py FOLDER_OF_REAL_TEXT REVISION_OR_PYTHON [RUNS]

The other release is a git revision, which runs on this environment's packages, or the Python of
another checkout. The two take turns, so that a busy machine slows both.
"""

import io
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median

from end_to_end import Job
from measure import run
from texts import pools

CHECKOUT = Path(__file__).resolve().parents[1]


@dataclass(frozen=True)
class Release:
    python: str
    code: Path | None = None  # None for what that Python has installed

    @classmethod
    def named(cls, name: str, folder: Path) -> "Release":
        if Path(name).is_file():
            return cls(str(Path(name).absolute()))
        archive = subprocess.check_output(["git", "archive", name, "corpus_assets"], cwd=CHECKOUT)
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(folder, filter="data")
        return cls(sys.executable, folder)

    def cpu(self, folder: Path, *arguments: str) -> float:
        # An installed package has its bytecode, so it is written here too.
        settings = {"PYTHONPATH": str(self.code or ""), "PYTHONDONTWRITEBYTECODE": ""}
        command = [self.python, "-m", "corpus_assets.cli", *arguments]
        return run(command, cwd=folder, env=os.environ | settings).cpu


def small_job(folder: Path, release: Release) -> float:
    for made in ("out", ".dagster"):
        shutil.rmtree(folder / made, ignore_errors=True)
    return release.cpu(folder, "build", "recipe.yaml", "--workers", "1")


def default_template(folder: Path, release: Release) -> float:
    shutil.rmtree(folder / "sample", ignore_errors=True)
    return release.cpu(folder, "init", "sample") + release.cpu(
        folder, "build", "sample/recipe.yaml", "--workers", "1"
    )


def compare(name: str, job: Callable[[Release], float], both: list[Release], runs: int) -> None:
    # The first round compiles the kernels, and is not counted.
    _, *rounds = ([job(release) for release in both] for _ in range(runs + 1))
    ours, theirs = map(median, zip(*rounds, strict=True))
    ratio = median(first / second for first, second in rounds)
    print(f"{name}: {ours:.2f} CPU-s, the other {theirs:.2f}: {ratio:.2f} times that", flush=True)


def main(real: Path, other: str, runs: int = 7) -> None:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        both = [Release(sys.executable, CHECKOUT), Release.named(other, scratch / "other")]
        for language, pool in pools(real, scratch).items():
            Job.of(pool, language, 1, scratch / language)
            compare(f"{language}, 1 MB", partial(small_job, scratch / language), both, runs)
        compare("init and build", partial(default_template, scratch), both, runs)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], *map(int, sys.argv[3:]))
