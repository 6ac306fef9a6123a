"""The job of `end_to_end.py` at two sizes, ten times apart, with one worker and with two.

python benchmarks/growth.py FOLDER_OF_REAL_TEXT [MEGABYTES_OF_THE_SMALLER]
"""

import shutil
import sys
import tempfile
from pathlib import Path

from end_to_end import Job
from measure import copy_json_lines, first_build
from texts import pools


def main(real: Path, megabytes: float = 500) -> None:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        for language, pool in pools(real, scratch).items():
            first_build(Job.of(pool, language, 0.1, scratch / language).recipe)  # compiles
            found = []
            for size in (megabytes, 10 * megabytes):
                job = Job.of(pool, language, size, scratch / "job")
                one, two = (first_build(job.recipe, workers) for workers in (1, 2))
                found.append((one, two, copy_json_lines(job.data)[0]))
                print(f"{language}, {size:g} MB: one worker {one}")
                print(f"  two workers {two}: {one.wall / two.wall:.2f} times as fast")
                shutil.rmtree(scratch / "job")
            (one, two, copying), (large_one, large_two, large_copying) = found
            added = (large_one.cpu - one.cpu) / (large_copying - copying)
            print(
                f"  ten times the text: {large_one.wall / one.wall:.1f} times as long with one "
                f"worker, {large_two.wall / two.wall:.1f} with two; an added megabyte costs "
                f"{added:.2f} times copying it"
            )


if __name__ == "__main__":
    main(Path(sys.argv[1]), *map(float, sys.argv[2:]))
