import itertools
import threading
from concurrent.futures import CancelledError

import pytest

from corpus_assets.build.ahead import computed_ahead
from corpus_assets.build.runtime import Runtime
from corpus_assets.engine import Engine
from corpus_assets.llm.session import JudgeSession
from corpus_assets_tests.project import chinese, english


def filled(project, rules="rules"):
    for language, text in {"chinese": chinese, "english": english}.items():
        for file in range(3):
            project.write(f"data/{language}/{file}.jsonl", [text(n + file * 30) for n in range(40)])
    keys = {"languages": ["chinese", "english"], "sources": ["data/{language}/*.jsonl"]}
    return project.recipe(rules, "dedup", exports=["parquet", "ms_swift"], **keys)


def test_working_ahead_changes_no_byte(project):
    alone = filled(project).build().exported_bytes()
    project.output.rename(project.folder / "alone")
    assert project.corpus("build", "--workers", "3") == 0
    assert project.exported_bytes() == alone and project.reasons.count("duplicate_text") == 40


def test_it_writes_no_manifest_and_stops_at_a_blocking_check(project):
    pipeline = filled(project, {"rules": {"min": {"chars": 330}}}).pipeline()
    pipeline.prepare()
    steps, partitions = pipeline.passes[0], pipeline.recipe.partitions
    with computed_ahead(
        pipeline, dict.fromkeys(partitions, steps), Runtime(Engine(2), JudgeSession())
    ):
        last = [pipeline.ahead[steps[-1], each].result() for each in partitions]
    assert last[0] is None and last[1].counts.rows_out == 120
    assert not (project.output / "store/manifests").exists()


def test_closing_threads_ends_a_long_task_between_its_shards():
    engine, started = Engine(2), threading.Event()

    def endless():
        for _ in Engine(1).in_threads(lambda _: started.set(), itertools.count()):
            pass

    with engine.background() as threads:
        task = threads.submit(endless)
        assert started.wait(30)
    with pytest.raises(CancelledError):
        task.result()
