import re
import subprocess
import sys
import threading
import time
from pathlib import Path

import dagster as dg
import pytest

from corpus_assets.core.errors import CorpusError
from corpus_assets.definitions import defs
from corpus_assets.orchestration import patches, session
from corpus_assets.orchestration.assets import build_definitions
from corpus_assets.orchestration.resources import VllmResource
from corpus_assets.recipe.load import load_recipe
from corpus_assets_tests import fake_vllm
from corpus_assets_tests.project import english
from corpus_assets_tests.waiting import eventually


def test_the_code_location_loads_the_named_recipes_or_the_sample(project, monkeypatch):
    graph = defs().resolve_asset_graph()
    judge = graph.get(dg.AssetKey(["industry", "judge"]))
    assert not judge.pools and judge.partitions_def.get_num_partitions() == 46
    assert "quality" in [c.name for c in judge.metadata["dagster/column_schema"].columns]
    assert graph.get(dg.AssetKey(["industry", "duplicates"])).partitions_def is None
    documents = graph.get(dg.AssetKey(["industry", "documents"]))
    assert [key.path[1] for key in documents.parent_keys] == ["sources"]
    blocking = {key.name: graph.get(key).blocking for key in documents.check_keys}
    assert blocking["readable"] and not (blocking["languages_listed"] or blocking["all_up_to_date"])
    monkeypatch.setenv(
        "CORPUS_RECIPES", str(project.recipe("dedup", {"dedup": {"name": "again"}}).path)
    )
    dg.Definitions.validate_loadable(defs())
    assert (
        dg.AssetKey(["test", "again_duplicates"])
        in defs().resolve_asset_graph().get_all_asset_keys()
    )


def test_two_recipes_cannot_share_a_name(project):
    with pytest.raises(CorpusError, match="Two recipes"):
        build_definitions([load_recipe(project.recipe(output=name).path) for name in "ab"])


def test_only_orchestration_imports_dagster():
    package = Path(sys.modules["corpus_assets"].__file__).parent
    importing = {
        p.relative_to(package).parts[0]
        for p in package.rglob("*.py")
        if re.search(r"^\s*(import|from) dagster\b", p.read_text(), re.M)
    }
    assert importing == {"orchestration", "definitions.py"}


def test_one_run_gives_each_partition_its_counts_and_checks_and_the_page_the_corpus(deployed):
    assert deployed.two("rules").materialize("documents", "rules").success
    sports, gaming = (deployed.metadata("rules", category=each) for each in ("sports", "gaming"))
    assert [sports[name] for name in ("rows_in", "rows_out", "chars_in")] == [3, 2, 718]
    assert sports["reasons"] == [{"reason": "chars_low", "rows": 1, "chars": 0}]
    assert english(1)[:50] in str(sports["kept_samples"]) and "chars_low" in str(
        sports["dropped_samples"]
    )
    assert (gaming["rows_in"], gaming["rows_out"]) == (1, 1)
    assert deployed.results("rules", "no_dominant_rule") == {
        "sports": "FAILED",
        "gaming": "SUCCEEDED",
    }
    warning = deployed.latest("rules", "no_dominant_rule")
    assert not warning.passed and warning.severity == dg.AssetCheckSeverity.WARN

    assert deployed.materialize("rules", categories=["gaming"]).success
    page = deployed.metadata("rules")
    assert [page[f"corpus_{name}"] for name in ("rows_in", "rows_out", "chars_in")] == [4, 3, 1077]
    assert page["dagster/row_count"] == 3 and page["corpus_reasons"] == sports["reasons"]
    assert page["corpus_by_partition"] == [
        {"category": "sports", "english": "2 of 3 kept"},
        {"category": "gaming", "english": "1 of 1 kept"},
    ]
    assert deployed.materialize("parquet", "ledger", "export", categories=[]).success
    funnel = [(row["stage"], row["rows_out"]) for row in deployed.metadata("export")["funnel"]]
    assert funnel == [("documents", 4), ("rules", 3)] and deployed.marked() == []
    assert deployed.metadata("sources", "data")["files"] == 2


@pytest.mark.parametrize("fault", ["check", "error"])
def test_a_failure_shows_on_its_partition_stops_no_other_and_clears_with_a_build(deployed, fault):
    project, asset = deployed.project, "documents" if fault == "check" else "f"
    project.write("own.py", "def f(text): return 1 / (text != 'Bad.') > 0")
    deployed.two({"filter": {"function": "own.py:f"}}, "rules")
    bad = project.write("data/sports/b.jsonl", "oops\n" if fault == "check" else ["Bad."])
    result = deployed.materialize("documents", "f", "rules")
    [failure] = result.get_step_failure_events()
    assert (
        f"`{asset}` for sports/english" in failure.step_failure_data.user_failure_data.description
    )
    assert deployed.metadata("rules", category="gaming") and not deployed.metadata(
        "rules", category="sports"
    )
    shown = deployed.latest(asset)
    cause = "Cannot read data/sports/b.jsonl" if fault == "check" else "ZeroDivisionError"
    assert shown.severity == dg.AssetCheckSeverity.ERROR and not shown.passed
    assert shown.description.startswith("sports/english") and cause in shown.description
    assert "comes first" in (later := deployed.latest("rules").description) and cause in later
    if fault == "check":
        assert deployed.results(asset, "readable") == {"sports": "FAILED", "gaming": "SUCCEEDED"}
        assert deployed.latest(asset, "readable").description.startswith("sports/english")
    [failure] = deployed.materialize("parquet", categories=[]).get_step_failure_events()
    assert (
        f"`{asset}` for sports/english is"
        in failure.step_failure_data.user_failure_data.description
    )

    bad.unlink()
    assert project.corpus("build") == 0 and deployed.marked() == []
    for name in ("documents", "f", "rules"):
        assert set(deployed.results(name, "counts_add_up").values()) == {"SUCCEEDED"}


def test_one_server_judges_all_partitions_of_a_run_and_only_it_takes_the_gpu(deployed, monkeypatch):
    monkeypatch.setattr(session, "LOG_SECONDS", 0.05)
    judge = {"judge": {"backend": "vllm", "command": [sys.executable, fake_vllm.__file__]}}
    graph = deployed.two(judge).definitions.resolve_asset_graph()
    assert graph.get(dg.AssetKey(["test", "judge"])).pools == {"gpu"}
    result = deployed.materialize("documents", "judge")
    assert (
        result.success
        and len((deployed.project.folder / "started.jsonl").read_text().splitlines()) == 1
    )
    logged = [entry.user_message for entry in deployed.instance.all_logs(result.run_id)]
    assert "judge: 0%, 0 of 2 partitions" in logged and any(
        "judge: 100%" in line for line in logged
    )


@pytest.mark.parametrize("way", ["asset", "update"])
def test_a_run_that_waits_for_the_gpu_sleeps(deployed, vllm, monkeypatch, way):
    log, pauses, sleep = deployed.instance.event_log_storage, [], time.sleep
    deployed.two(vllm.stage()).project.build(until="documents")
    log.set_concurrency_slots("gpu", 1)
    assert log.claim_concurrency_slot("gpu", "another run", "judge").is_claimed

    def free_it():
        assert eventually(lambda: pauses.count(patches.SLOT_SECONDS) >= 2) and not vllm.requests
        log.free_concurrency_slots_for_run("another run")

    monkeypatch.setattr(patches, "SLOT_SECONDS", 0.123)
    monkeypatch.setattr(time, "sleep", lambda seconds: pauses.append(seconds) or sleep(seconds))
    threading.Thread(target=free_it).start()
    assert (deployed.materialize("judge") if way == "asset" else deployed.update()).success
    assert (
        pauses.count(patches.SLOT_SECONDS) >= 2
        and not log.get_concurrency_info("gpu").claimed_slots
    )


def test_the_code_location_and_the_launchpad_set_the_judges_server(deployed, vllm):
    vllm.model = "another/model"
    deployed.two({"judge": {"backend": "vllm", "url": "http://127.0.0.1:1/v1", "retries": 0}})
    assert deployed.load(vllm=VllmResource(url=vllm.url, model=vllm.model)).update().success
    assert (
        len(vllm.requests) == 4
        and deployed.tick("status").skip_message == "Everything is up to date."
    )
    vllm.model = "a/third"
    settings = {
        "vllm": {"config": {"url": vllm.url, "model": vllm.model}},
        "runner": {"config": {"workers": 1}},
    }
    assert deployed.load().materialize("judge", run_config={"resources": settings}).success
    assert len(vllm.requests) == 8
    result = deployed.update(run_config={"resources": {"vllm": {"config": {"url": "nowhere"}}}})
    assert "The resource `vllm`, `url`" in str(
        result.get_step_failure_events()[0].step_failure_data
    )


def test_the_process_that_runs_are_forked_from_has_not_started_polars_threads():
    code = """
import glob, corpus_assets.orchestration.preloaded, polars as pl
def names(): return {open(path).read().strip() for path in glob.glob("/proc/self/task/*/comm")}
assert "polars-0" not in names() and "async-executor-" not in names(), names()
pl.LazyFrame({"a": [1, 1]}).group_by("a").len().collect()
assert "polars-0" in names() or "async-executor-" in names(), names()
"""
    subprocess.run([sys.executable, "-c", code], check=True)
