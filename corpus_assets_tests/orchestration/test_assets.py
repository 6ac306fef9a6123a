import re
import sys
from pathlib import Path

import dagster as dg
import pytest

from corpus_assets.core.errors import CorpusError
from corpus_assets.definitions import defs
from corpus_assets.orchestration.assets import build_definitions
from corpus_assets.recipe.load import load_recipe
from corpus_assets_tests import fake_vllm

ENGLISH = dg.MultiPartitionKey({"category": "general", "language": "english"})


def materialize(project, names, partition=None, **options):
    """As the UI does it: with the default resources."""
    job = build_definitions([project.path]).resolve_implicit_global_asset_job_def()
    keys = [dg.AssetKey(["test", name]) for name in names]
    return job.execute_in_process(
        asset_selection=keys, partition_key=partition, raise_on_error=False, **options
    )


def test_the_code_location_loads_the_named_recipes_or_the_sample(project, monkeypatch):
    graph = defs().resolve_asset_graph()
    judge = graph.get(dg.AssetKey(["industry", "judge"]))
    assert judge.pools == {"gpu"} and judge.partitions_def.get_num_partitions() == 46
    assert "quality" in [c.name for c in judge.metadata["dagster/column_schema"].columns]
    assert graph.get(dg.AssetKey(["industry", "duplicates"])).partitions_def is None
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


def test_a_materialization_carries_counts_samples_and_checks(project):
    project.write("data/a.jsonl", [{"id": "good", "text": "Fine."}, {"id": "bad", "text": "***"}])
    result = materialize(project.recipe("rules"), ["documents", "rules"], ENGLISH)
    metadata = result.asset_materializations_for_node("test__rules")[0].metadata
    assert [metadata[name].value for name in ("rows_in", "rows_out", "chars_in", "chars_out")] == [
        2,
        1,
        8,
        5,
    ]
    assert metadata["reasons"].records[0].data == {
        "reason": "alnum_ratio_low",
        "rows": 1,
        "chars": 3,
    }
    assert metadata["kept_samples"].records[0].data == {"id": "good", "text": "Fine."}
    assert metadata["dropped_samples"].records[0].data["text"] == "***"
    failed = [
        (each.check_name, each.severity)
        for each in result.get_asset_check_evaluations()
        if not each.passed
    ]
    assert result.success and failed == [("no_dominant_rule", dg.AssetCheckSeverity.WARN)]


def test_a_failed_check_stops_its_own_run_and_later_ones(project):
    project.write("data/a.jsonl", '{"text": "fine"}\noops\n')
    result = materialize(project.recipe("rules"), ["documents", "rules"], ENGLISH)
    assert not result.success and len(result.get_asset_materialization_events()) == 1
    (event,) = materialize(project, ["parquet"]).get_step_failure_events()
    assert (
        "`documents` for general/english is failed"
        in event.step_failure_data.user_failure_data.description
    )


def test_a_run_without_a_url_says_that_it_starts_its_own_server(project):
    project.write("data/a.jsonl", ["text"])
    project.recipe({"judge": {"backend": "vllm", "command": [sys.executable, fake_vllm.__file__]}})
    with dg.DagsterInstance.ephemeral() as instance:
        result = materialize(project, ["documents", "judge"], ENGLISH, instance=instance)
        assert result.success
        assert any(
            "server of its own" in entry.user_message for entry in instance.all_logs(result.run_id)
        )
