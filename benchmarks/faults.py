"""The whole sweep of storage faults, of which the tests run a seeded part.

python benchmarks/faults.py disk [ACTION...]
python corpus_assets_tests/services/loopback_only.py python benchmarks/faults.py s3 [ACTION...]

The second needs `weed` on the PATH, which `scripts/install-services` puts in build/services/bin.
"""

import os
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from corpus_assets_tests.fake_vllm import FakeVllm
from corpus_assets_tests.project import Project
from corpus_assets_tests.services import seaweedfs
from corpus_assets_tests.sweep.buckets import Bucket
from corpus_assets_tests.sweep.disks import Disk
from corpus_assets_tests.sweep.sweep import ACTIONS, Sweep, steady


def main(where: str, *actions: str) -> None:
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        if where == "s3":
            os.environ.update(seaweedfs.ENVIRONMENT)
            stack.enter_context(seaweedfs.running(scratch))
        place = Bucket(seaweedfs.new_bucket()) if where == "s3" else Disk(scratch / "disk")
        stack.enter_context(steady())
        sweep = Sweep(Project(scratch / "project"), place, stack.enter_context(FakeVllm()))
        faults = states = 0
        for action in actions or ACTIONS:
            for mode in place.modes:
                start, result = time.monotonic(), sweep.sweep(action, mode)
                faults, states = faults + result.faults, states + result.states
                seconds = time.monotonic() - start
                print(f"{action}, {mode}: {result}, {seconds:.0f} s", flush=True)
        print(f"{where}: nothing was lost in {faults:,} faults, which left {states:,} states.")


if __name__ == "__main__":
    main(*sys.argv[1:])
