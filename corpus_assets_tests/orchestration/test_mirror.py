"""The status sensor makes the UI show what is in the store."""

import dagster as dg

from corpus_assets_tests.orchestration.conftest import RANGE
from corpus_assets_tests.project import english

GAMING = {"rules": {"overrides": [{"where": {"category": "gaming"}, "min": {"chars": 400}}]}}


def events(deployed):
    return len(deployed.instance.all_logs(""))


def test_an_edit_marks_the_assets_concerned_and_a_build_from_anywhere_clears_them(deployed):
    project = deployed.two("rules", "dedup").project
    deployed.tick("status")
    assert deployed.marked() == [] and deployed.metadata("sources", "data")["files"] == 2
    project.build()  # with no history, as on another machine
    deployed.tick("status")
    assert deployed.metadata("dedup")["corpus_rows_out"] == 3 and deployed.latest("export").passed
    before = events(deployed)
    assert (
        deployed.tick("status").skip_message == "Everything is up to date."
        and events(deployed) == before
    )

    deployed.recipe(GAMING, "dedup").tick("status")
    assert deployed.marked() == [
        "rules",
        "fingerprints",
        "duplicates",
        "dedup",
        "parquet",
        "ledger",
        "export",
    ]
    mark = deployed.latest("rules")
    assert (
        mark.description.startswith("gaming/english to build: its settings")
        and "sports" not in mark.description
    )
    assert mark.severity == dg.AssetCheckSeverity.ERROR
    project.build()
    deployed.tick("status")
    assert deployed.marked() == [] and deployed.metadata("rules")["corpus_rows_out"] == 2

    project.write("data/sports/b.jsonl", [english(9)])
    deployed.tick("status")
    for name, cause in ("documents", "to build: its source"), ("rules", "comes first"):
        assert cause in deployed.latest(name).description
    assert "(its source files changed)" in deployed.latest("export").description.replace("\\", "")
    assert deployed.metadata("sources", "data")["files"] == 3
    assert project.corpus("build") == 0 and deployed.marked() == []


def test_a_recipe_that_no_longer_loads_is_a_red_mark_with_its_cause(deployed):
    deployed.two("rules").update()
    deployed.recipe("rulez").tick("status")
    mark = deployed.latest("documents")
    assert mark.severity == dg.AssetCheckSeverity.ERROR and "Did you mean" in mark.description
    deployed.recipe("rules").tick("status")
    assert deployed.marked() == []


def test_checks_that_a_cancelled_run_left_unevaluated_are_shown_again(deployed):
    deployed.two("rules").update()
    run = deployed.instance.create_run_for_job(
        deployed.definitions.resolve_implicit_global_asset_job_def(),
        asset_selection={dg.AssetKey(["test", "rules"])},
        tags={RANGE + "start": "sports|english", RANGE + "end": "gaming|english"},
        status=dg.DagsterRunStatus.STARTED,
    )
    deployed.tick("status")
    assert set(deployed.results("rules", "schema").values()) <= {"PLANNED", False}
    deployed.instance.report_run_canceled(run)
    deployed.tick("status")
    assert set(deployed.results("rules", "schema").values()) == {"SUCCEEDED"}
    assert (
        deployed.latest("rules").passed and not deployed.latest("rules", "no_dominant_rule").passed
    )
