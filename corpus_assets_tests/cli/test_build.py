import json
import subprocess
import sys

import dagster as dg
import pytest

from corpus_assets_tests.project import english


@pytest.fixture
def two(project):
    for category in ("sports", "gaming"):
        project.write(f"data/{category}/a.jsonl", [english(category), english(1), ""])
    keys = {"sources": ["data/{category}/*"], "categories": ["sports", "gaming", "general"]}
    return project.recipe("rules", "dedup", **keys)


def runs(home):
    with dg.DagsterInstance.from_config(str(home)) as instance:
        return [run.status for run in instance.get_runs()]


def states(project, capsys):
    capsys.readouterr()
    assert project.corpus("status", "--json") == 0
    return {
        (each["stage"], each["category"]): each
        for each in json.loads(capsys.readouterr().out)["stages"]
    }


def test_help_imports_no_library():
    script = "import sys, corpus_assets.cli; assert not {'polars', 'pydantic'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_building_a_part_then_the_rest_then_nothing(two, capsys):
    assert two.corpus("build", "--until", "documents", "--category", "gaming") == 0
    assert states(two, capsys)["rules", "gaming"]["state"] == "missing"
    assert two.corpus("build", "--category", "sports") == 0
    assert "Stopped before `duplicates`" in capsys.readouterr().out and not two.export.exists()
    assert states(two, capsys)["rules", "sports"]["reasons"] == {"chars_low": 1}
    assert two.corpus("build") == 0
    assert "duplicate_text 1" in capsys.readouterr().out and len(two.texts) == 3
    assert {each["state"] for each in states(two, capsys).values()} == {"fresh"}
    before = runs(two.folder / ".dagster")
    assert set(before) == {dg.DagsterRunStatus.SUCCESS}
    assert two.corpus("build") == 0
    assert (
        "Nothing was out of date" in capsys.readouterr().out
        and runs(two.folder / ".dagster") == before
    )
    two.write("data/sports/b.jsonl", ["new"])
    assert two.corpus("status") == 0 and "its source files changed" in capsys.readouterr().out


def test_a_failed_check_fails_every_build_but_not_the_other_partitions(two, capsys, monkeypatch):
    monkeypatch.setenv("DAGSTER_HOME", str(two.folder / "home"))
    two.write("data/sports/b.parquet", b"PAR1 and no more")
    for _ in range(2):
        assert two.corpus("build") == 1
        assert "Cannot read data/sports/b.parquet" in capsys.readouterr().err
    found = states(two, capsys)
    assert (found["documents", "sports"]["state"], found["rules", "gaming"]["state"]) == (
        "failed",
        "fresh",
    )
    assert dg.DagsterRunStatus.FAILURE in runs(two.folder / "home") and not two.export.exists()


@pytest.mark.parametrize(
    ("option", "value", "fix"),
    [("--category", "sport", "`sports`"), ("--until", "rule", "`rules`")],
)
def test_a_wrong_option_is_named(two, capsys, option, value, fix):
    assert two.corpus("build", option, value) == 1 and fix in capsys.readouterr().err
