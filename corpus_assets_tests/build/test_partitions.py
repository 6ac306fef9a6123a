"""One step's partitions share the workers and the server, and none stops another."""

import itertools
import threading
from concurrent.futures import CancelledError

import pytest

from corpus_assets.build.partitions import Progress
from corpus_assets.core.errors import CorpusError
from corpus_assets.engine import Engine
from corpus_assets.engine.threads import Threads
from corpus_assets_tests.fake_vllm import by_keyword
from corpus_assets_tests.project import chinese, english

CATEGORIES = ["sports", "gaming", "automobile", "general"]


def each_category(project, *stages):
    for category in CATEGORIES:
        project.write(f"data/{category}/a.jsonl", [f"{category} {english(category)}"])
    return project.recipe(*stages, sources=["data/{category}"], categories=CATEGORIES)


def test_partitions_side_by_side_change_no_byte(project):
    for language, text in {"chinese": chinese, "english": english}.items():
        for file in range(3):
            project.write(f"data/{language}/{file}.jsonl", [text(n + file * 30) for n in range(40)])
    keys = {"languages": ["chinese", "english"], "sources": ["data/{language}/*.jsonl"]}
    alone = (
        project.recipe("rules", "dedup", exports=["parquet", "ms_swift"], **keys)
        .build()
        .exported_bytes()
    )
    project.output.rename(project.folder / "alone")
    assert project.corpus("build", "--workers", "3") == 0
    assert project.exported_bytes() == alone and project.reasons.count("duplicate_text") == 40


def test_the_server_has_requests_of_all_partitions_at_once(project, vllm):
    together = threading.Barrier(len(CATEGORIES))
    vllm.answer = lambda document: (together.wait(20), by_keyword(document))[1]
    assert len(each_category(project, vllm.stage(retries=0)).build().texts) == len(CATEGORIES)


def test_an_error_in_one_partition_stops_no_other_and_status_has_its_cause(project, capsys):
    project.write("own.py", "def f(text): return 1 / ('gaming' not in text) > 0")
    each_category(project, {"filter": {"function": "own.py:f"}}, "rules")
    with pytest.raises(CorpusError, match=r"ZeroDivisionError.*gaming/english"):
        project.build()
    assert {partition for name, partition in project.ran if name == "rules"} == {
        f"{category}/english" for category in CATEGORIES if category != "gaming"
    }
    assert project.corpus("status") == 0 and "ZeroDivisionError" in capsys.readouterr().out
    project.write("own.py", "def f(text): return True")
    assert project.corpus("status") == 0 and "ZeroDivisionError" not in capsys.readouterr().out


def test_progress_counts_partitions_by_their_size_and_gives_the_time_left(monkeypatch):
    progress = Progress("judge", {"a": 900, "b": 100}, lambda: 0, {"a": 0.5, "b": 1}, started=0)
    monkeypatch.setattr("time.monotonic", lambda: 1100)
    assert progress.in_words() == "judge: 55%, 1 of 2 partitions, about 15 min left"
    progress.verdicts = lambda: 950
    assert progress.in_words().endswith("950 new verdicts, about 58 s left")


def test_closing_threads_ends_a_long_task_between_its_shards():
    started = threading.Event()

    def endless():
        for _ in Engine(1).in_threads(lambda _: started.set(), itertools.count()):
            pass

    with Threads(2) as threads:
        task = threads.submit(endless)
        assert started.wait(30)
    with pytest.raises(CancelledError):
        task.result()
