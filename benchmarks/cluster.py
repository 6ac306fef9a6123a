"""The job of `end_to_end.py` on Ray and S3, with every task timed; and from those times, a
simulation of larger corpora on larger clusters.

python corpus_assets_tests/services/loopback_only.py python benchmarks/cluster.py \\
    FOLDER_OF_REAL_TEXT [MEGABYTES [LANGUAGE]]

It needs `weed` on the PATH, which `scripts/install-services` puts in build/services/bin. The
cluster is one node with one core. Most of the wall time is the S3 server's, which compresses text.
"""

import json
import os
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

import simulation


def timed(work, task):
    """With the task's CPU time, its requests to S3, and the bytes that they moved."""
    from corpus_assets.store.s3 import client

    sent, received, events = [], [], client().meta.events
    hooks = {
        "before-send.s3": lambda request, **_: sent.append(
            request.headers.get("Content-Length", 0)
        ),
        "after-call.s3.GetObject": lambda parsed, **_: received.append(
            parsed.get("ContentLength", 0)
        ),
    }
    for event, hook in hooks.items():
        events.register(event, hook)
    start = time.process_time()
    result = work(task)
    for event, hook in hooks.items():
        events.unregister(event, hook)
    return result, (time.process_time() - start, len(sent), sum(map(int, sent + received)))


def build_and_note(recipe: str, notes: str) -> None:
    """`corpus build`, which also writes down each round of tasks."""
    from corpus_assets.build import driver
    from corpus_assets.cli import main
    from corpus_assets.engine.ray import RayEngine

    rounds, steps, on_ray, run = [], [], RayEngine.map, driver.Build.run

    def noting(engine, work, tasks, *more):
        name = getattr(work, "func", work).__name__
        rounds.append(mine := {"step": steps[-1], "work": name, "tasks": []})
        for result, cost in on_ray(engine, partial(timed, work), tasks, *more):
            mine["tasks"].append(cost)
            yield result

    RayEngine.map = noting
    driver.Build.run = lambda build, step, *more: steps.append(step.name) or run(build, step, *more)
    if main(["build", recipe]):
        sys.exit(1)
    Path(notes).write_text(json.dumps([each for each in rounds if each["tasks"]]))


def on_cluster(pool, language: str, megabytes: float, folder: Path) -> simulation.Run:
    from end_to_end import Job
    from measure import run

    from corpus_assets.store.s3 import S3Path
    from corpus_assets_tests.services import seaweedfs

    job, bucket = Job.of(pool, language, megabytes, folder), seaweedfs.new_bucket()
    for path in sorted(job.data.rglob("*.jsonl")):
        S3Path(bucket, str(path.relative_to(folder))).copy_from(path)
        path.unlink()
    keys = json.loads(job.recipe.read_text()) | {"engine": "ray", "output": f"s3://{bucket}/out"}
    keys["sources"][0]["path"] = f"s3://{bucket}/{keys['sources'][0]['path']}"
    job.recipe.write_text(json.dumps(keys))
    os.sync()
    before, notes = _of_ray(), folder / "rounds.json"
    cost = run([sys.executable, __file__, "--build", str(job.recipe), str(notes)])
    rounds = json.loads(notes.read_text())
    in_tasks = sum(task[0] for each in rounds for task in each["tasks"])
    count = sum(len(each["tasks"]) for each in rounds)
    print(f"{language}, {megabytes:g} MB in {len(job.families):,} documents, {count:,} tasks")
    print(f"  the building process: {cost}; the tasks: {in_tasks:.1f} CPU-s")
    print(f"  outside the tasks: {cost.cpu / (cost.cpu + in_tasks):.1%}")
    print(f"  not counted: Ray's own servers, {_of_ray() - before:.1f} CPU-s")
    return simulation.Run(megabytes, len(job.families), cost.cpu, rounds)


def _of_ray() -> float:
    import psutil

    mine = psutil.Process().children(recursive=True)
    servers = [each for each in mine if each.name() in ("raylet", "gcs_server")]
    return sum(sum(each.cpu_times()[:2]) for each in servers)


def main(real: Path, megabytes: float = 5000, language: str = "english") -> None:
    from texts import pools

    from corpus_assets_tests.services import ray_nodes, seaweedfs

    os.environ.update(seaweedfs.ENVIRONMENT)
    del seaweedfs.THRIFT["GOMAXPROCS"]
    with tempfile.TemporaryDirectory() as name:
        pool = pools(real, folder := Path(name))[language]
        with seaweedfs.running(folder), ray_nodes.running("node"):
            on_cluster(pool, language, 0.1, folder / "compiling")
            small, large = (
                on_cluster(pool, language, size, folder / str(size))
                for size in (megabytes / 50, megabytes)
            )
    simulation.report(small, large)


if __name__ == "__main__":
    if sys.argv[1] == "--build":
        build_and_note(*sys.argv[2:])
    else:
        main(Path(sys.argv[1]), *map(float, sys.argv[2:3]), *sys.argv[3:])
