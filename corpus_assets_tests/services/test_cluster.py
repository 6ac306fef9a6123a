"""A build on nodes that share nothing but S3, two of which die in the middle of a task."""

import json
import os
import signal
import subprocess
import threading
import time
from functools import partial
from pathlib import Path

import pytest

from corpus_assets.core.errors import CorpusError
from corpus_assets.engine.ray import RayEngine
from corpus_assets.store.files import Store
from corpus_assets.store.s3 import LostRaceError, S3Path
from corpus_assets_tests.build.test_many_tasks import tangled
from corpus_assets_tests.services import ray_nodes
from corpus_assets_tests.small_tasks import in_small_tasks
from corpus_assets_tests.waiting import eventually, free_port

# The visit of one of dedup's groups, and the writing of one of an export's files.
FATAL = {"corpus_assets.stages.dedup.find._drop_copies", "corpus_assets.build.numbered._write"}


def doomed(notes, recipe, work, task):
    """The first task of its kind does its work, names its node, and waits there to be killed."""
    assert not Path(recipe).exists()
    result = work(task)
    try:
        (notes / work.func.__name__).put(os.environ["NODE"].encode(), IfNoneMatch="*")
    except LostRaceError:
        return result
    time.sleep(600)


def test_nodes_that_die_during_dedup_and_an_export_change_no_byte(project, s3, monkeypatch):
    rows = tangled(1, 300)
    for number in range(4):
        lines = "".join(json.dumps(row) + "\n" for row in rows[number::4])
        s3.write(f"data/{number}.jsonl", lines.encode())
    stages = [
        {"rules": {"min": {"chars": 1}}},
        {"dedup": {"by": ["text", "near", "paragraph"]}},
        {"select": {"by": "worth", "top": 0.9}},
    ]
    keys = {
        "sources": [{"path": f"{s3.url}/data/*.jsonl", "columns": "worth"}],
        "exports": [{"parquet": {"file_mb": 0.03}}, "text"],
    }
    local = project.recipe(*stages, **keys).build().exported_bytes()
    assert {"duplicate_near", "duplicate_text", "below_cutoff"} <= set(project.reasons)

    in_small_tasks(monkeypatch, rows=80, slice_bytes=25_000)
    notes, killed, read_here = S3Path(s3.bucket, "notes"), [], []
    on_ray, read_table = RayEngine.map, Store.read_table

    def with_deaths(engine, work, tasks, *more):
        function = getattr(work, "func", work)
        if f"{function.__module__}.{function.__name__}" in FATAL:
            work = partial(doomed, notes, str(project.path), work)
        return on_ray(engine, work, tasks, *more)

    def kill(nodes):
        for note in (notes / "_drop_copies", notes / "_write"):
            if eventually(note.exists, 300):
                killed.append(note.read_bytes().decode())
                nodes.kill(killed[-1])

    monkeypatch.setattr(RayEngine, "map", with_deaths)
    monkeypatch.setattr(
        Store, "read_table", lambda *a, **k: read_here.append(a) or read_table(*a, **k)
    )
    project.recipe(*stages, engine="ray", output=f"{s3.url}/out", **keys)
    with ray_nodes.running("a", "b", "c", hidden=[project.folder]) as nodes:
        threading.Thread(target=kill, args=[nodes], daemon=True).start()
        project.build()
    assert len(set(killed)) == 2
    assert s3.read_all("out/export") == local | {"_SUCCESS": b""}
    assert not read_here  # the building process has seen no row
    assert not s3.read_all("out/store/scratch")


def test_a_dead_address_and_an_unshared_source_are_named(project, monkeypatch):
    project.write("data/a.jsonl", ["A text."])
    project.recipe(engine="ray")
    monkeypatch.setenv("RAY_ADDRESS", address := f"127.0.0.1:{free_port()}")
    with pytest.raises(CorpusError, match=f"no cluster at RAY_ADDRESS, {address}"):
        project.build()
    with (
        ray_nodes.running("a", hidden=[project.folder]),
        pytest.raises(CorpusError, match=r"On a Ray node: .*a\.jsonl.*Every node has to reach"),
    ):
        project.build()


def test_an_interrupt_ends_the_wait_for_a_core(project):
    project.write("data/a.jsonl", ["A text."])
    with ray_nodes.running():
        build = project.recipe(engine="ray").start("build", stderr=subprocess.PIPE, text=True)
        # Ray's own threads show that the build has connected.
        threads = Path(f"/proc/{build.pid}/task")
        assert eventually(lambda: any("worker.io" in p.read_text() for p in threads.glob("*/comm")))
        time.sleep(3)
        build.send_signal(signal.SIGINT)
        assert build.communicate(timeout=60)[1].endswith("Stopped. What was finished is kept.\n")
        assert build.returncode == 130
