"""What `orchestration/patches.py` saves: a build with and without it.

python benchmarks/event_log.py
"""

import resource
import statistics
import subprocess
import sys
import tempfile
import time

BUILD = """
import contextlib, sys
from corpus_assets.cli import main
from corpus_assets.orchestration import runs
if sys.argv[2] == "as Dagster does it":
    runs.kept_engines = lambda _: contextlib.nullcontext()
main(["init", sys.argv[1]])
sys.exit(main(["build", sys.argv[1]]))
"""
WAYS = ("engines kept", "as Dagster does it")


def cost(way: str) -> tuple[float, float]:
    """CPU and wall seconds for the sample corpus."""
    with tempfile.TemporaryDirectory() as folder:
        before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic()
        subprocess.run([sys.executable, "-c", BUILD, folder, way], check=True, capture_output=True)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return sum(after[:2]) - sum(before[:2]), time.monotonic() - start


if __name__ == "__main__":
    cost(WAYS[0])  # compiles the kernels
    rounds = [[cost(way) for way in WAYS] for _ in range(3)]
    for way, costs in zip(WAYS, zip(*rounds, strict=True), strict=True):
        cpu, wall = map(statistics.median, zip(*costs, strict=True))
        print(f"{way}: {cpu:.1f} CPU-seconds, {wall:.1f} seconds")
