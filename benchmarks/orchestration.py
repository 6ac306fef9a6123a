"""What Dagster adds to a build: on the command line, for each partition, and from the UI.

python benchmarks/orchestration.py
"""

import json
import socket
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from contextlib import suppress
from pathlib import Path

import dagster as dg
import psutil
from measure import CORPUS, run

UNPATCHED = """
import contextlib, sys
from corpus_assets.cli import main
from corpus_assets.orchestration import runs
runs.kept_engines = lambda _: contextlib.nullcontext()
runs.quick_storage = contextlib.nullcontext
sys.exit(main(sys.argv[1:]))
"""
ROUNDS, FEW, MANY = 3, 2, 42


def cpu_of(*command):
    return run(list(command)).cpu


def sample(program=CORPUS):
    with tempfile.TemporaryDirectory() as folder:
        cpu_of(*CORPUS, "init", folder)
        return cpu_of(*program, "build", folder)


def small_partitions(count):
    """`rules` and `dedup` on ten documents in each partition."""
    with tempfile.TemporaryDirectory() as folder:
        categories = {f"c{n}": {"description": f"Category {n}."} for n in range(count)}
        for name in categories:
            rows = (json.dumps({"text": f"This is document {n} of {name}."}) for n in range(10))
            Path(folder, f"{name}.jsonl").write_text("\n".join(rows))
        recipe = {"name": "small", "languages": ["english"], "categories": categories}
        recipe |= {"sources": ["{category}.jsonl"], "stages": ["rules", "dedup"]}
        Path(folder, "recipe.yaml").write_text(json.dumps(recipe))
        return cpu_of(*CORPUS, "build", folder)


def tree_cpu(process):
    """Of the processes below this one, those that have ended included."""
    total = 0.0
    for each in [process, *process.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            total += sum(each.cpu_times()[:4])
    return total


def materialize_all():
    """The runs, and the CPU time of all of `corpus ui`, less what it takes at rest for as long."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]

    def ask(query, **variables):
        body = json.dumps({"query": query, "variables": variables}).encode()
        headers = {"Content-Type": "application/json"}
        request = urllib.request.Request(f"http://127.0.0.1:{port}/graphql", body, headers)
        with suppress(OSError):
            return json.load(urllib.request.urlopen(request, timeout=60))["data"]
        return {}

    with tempfile.TemporaryDirectory() as folder:
        cpu_of(*CORPUS, "init", folder)
        ui = psutil.Popen([*CORPUS, "ui", folder, "--port", str(port)], stdout=subprocess.DEVNULL)
        try:
            listed = "{ assetNodes { isMaterializable assetKey { path } } }"
            while not (nodes := ask(listed).get("assetNodes")):
                time.sleep(1)
            time.sleep(30)
            start, before = time.monotonic(), tree_cpu(ui)
            keys = [node["assetKey"] for node in nodes if node["isMaterializable"]]
            ask(
                "mutation($p: LaunchBackfillParams!) "
                "{ launchPartitionBackfill(backfillParams: $p) { __typename } }",
                p={"assetSelection": keys, "allPartitions": True},
            )
            with dg.DagsterInstance.from_config(f"{folder}/.dagster") as instance:
                while (status := instance.get_backfills()[0].status.name) == "REQUESTED":
                    time.sleep(1)
                assert status == "COMPLETED_SUCCESS", status
                runs = instance.get_runs_count()
            seconds, after = time.monotonic() - start, tree_cpu(ui)
            time.sleep(60)
            at_rest = (tree_cpu(ui) - after) / 60
            return runs, seconds, after - before - at_rest * seconds, at_rest
        finally:
            ui.terminate()
            ui.wait()


def median(measure, *arguments):
    return statistics.median(measure(*arguments) for _ in range(ROUNDS))


if __name__ == "__main__":
    sample()  # compiles the kernels
    build, unpatched = median(sample), median(sample, [sys.executable, "-c", UNPATCHED])
    print(f"corpus build: {build:.1f} CPU-s; {unpatched:.1f} with the event log as Dagster has it")
    each = (median(small_partitions, MANY) - median(small_partitions, FEW)) / (MANY - FEW)
    print(f"A small partition: {each:.2f} CPU-s", flush=True)
    runs, seconds, cpu, at_rest = materialize_all()
    print(f"Materialize all: {runs} runs, {seconds:.0f} s, {cpu:.1f} CPU-s, {cpu / build:.1f}×")
    print(f"corpus ui at rest: {at_rest:.0%} of a core")
