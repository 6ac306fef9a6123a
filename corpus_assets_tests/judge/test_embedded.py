import json
import subprocess
import sys

import polars as pl
import pytest

from corpus_assets.cli import TEMPLATES, main
from corpus_assets.cli.judging import judged
from corpus_assets.models import topic_vectors
from corpus_assets.models.vector_files import MODEL
from corpus_assets.stages.judge import Judge
from corpus_assets_tests.project import english

MENU = "Home\nAbout Us\nProducts\nContact\nLogin\nMy Cart (0)\nSitemap\nPrivacy\n" * 2


def sample(category, number):
    path = TEMPLATES / "industry" / "data" / category / "english" / "sample.jsonl"
    return json.loads(path.read_text().splitlines()[number - 1])["text"]


def test_quality_and_topic_decide_and_bounds_move_without_measuring(project, monkeypatch):
    project.write("data/a.jsonl", [sample("sports", 1), sample("health_medicine", 2), MENU])
    keys = {"sources": [{"path": "data", "category": "sports"}], "exports": ["raw_text"]}
    assert project.recipe("judge", **keys).build().reasons == [None, "off_topic", "low_quality"]
    assert "nearest to Health" in project.ledger["detail"][1]
    (row,) = project.rows("raw_text")
    assert "no LLM" in row["judge"] and "no LLM" in (project.export / "README.md").read_text()
    monkeypatch.delattr(topic_vectors, "score")
    project.recipe({"judge": {"threshold": 0, "topic_threshold": -1}}, **keys).build()
    assert project.reasons == [None] * 3
    assert project.recipe({"judge": {"topic": False}}, **keys).build().reasons[:2] == [None] * 2


def test_llm_quality_is_left_to_an_llm(project):
    project.write("data/a.jsonl", [sample("sports", 1)])
    (row,) = project.recipe("judge", exports=["raw_text"]).build().rows("raw_text")
    assert row["llm_quality"] is None and row["quality"] in ("high", "medium")


@pytest.mark.parametrize(("threshold", "low"), [(0, 0), (None, 1), (1, 2)])
def test_the_grade_is_low_just_where_the_threshold_drops(project, threshold, low):
    project.write("data/a.jsonl", [MENU])
    pipeline = project.recipe("judge").pipeline()
    context = pipeline.workspace.context(pipeline.recipe.partitions[0])
    rows = judged(Judge(threshold=threshold), pl.Series([MENU, sample("sports", 1)]), context)
    dropped = [reason == "low_quality" for reason in rows["reason"]]
    assert [grade == "low" for grade in rows["quality"]] == dropped and sum(dropped) == low


def test_topic_model_names_a_transformer(project):
    project.write("data/a.jsonl", [sample("sports", 1), sample("automobile", 1)])
    sources = [{"path": "data", "category": "sports"}]
    project.recipe({"judge": {"topic_model": MODEL}}, sources=sources).build()
    assert project.reasons == [None, "off_topic"]
    assert MODEL in (project.export / "README.md").read_text()


def test_a_default_build_with_a_topic_imports_no_torch(project):
    project.write("data/a.jsonl", [sample("sports", 1), sample("health_medicine", 2)])
    project.recipe("judge", sources=[{"path": "data", "category": "sports"}])
    script = """
import sys
from corpus_assets.cli import main
assert main(["build", sys.argv[1]]) == 0
assert not {"torch", "transformers", "sklearn"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script, project.path], check=True)
    assert project.reasons == [None, "off_topic"]


def test_a_model_trained_on_own_labels_judges_a_build(project, capsys):
    def text(n):
        return ("gear shaft torque " if n % 2 else "lucky prize bonus ") * 4 + english(n, 20)

    rows = "".join(f"{text(n)};{['No', 'TRUE'][n % 2]};en\n" for n in range(200))
    labels = project.write("labels.csv", "Text;Keep;Language\n" + rows)
    assert (
        main(["judge", "train", str(labels), "--output", str(project.folder / "own.safetensors")])
        == 0
    )
    assert "english" in capsys.readouterr().out
    project.write("data/a.jsonl", [text(1001), text(1002)])
    project.recipe({"judge": {"weights": "own.safetensors", "threshold": 0.5}}).build()
    assert project.reasons == [None, "low_quality"] and "own labels" in project.ledger["judge"][0]


@pytest.mark.parametrize(
    ("row", "words"),
    [({"text": "a", "keep": "maybe"}, "`keep` must be"), ({"keep": True}, "`text` is missing")],
)
def test_a_wrong_label_is_named(project, capsys, row, words):
    labels = project.write("labels.jsonl", [{"text": "a", "keep": True}, row])
    assert main(["judge", "train", str(labels)]) == 1
    assert f"line 2: {words}" in capsys.readouterr().err


def test_category_auto_files_under_the_nearest_or_general(project):
    texts = [sample("sports", 3), sample("finance_economics", 1), sample("health_medicine", 2)]
    project.write("data/a.jsonl", [*texts, ""])
    sources = [{"path": "data", "category": "auto"}]
    project.recipe(sources=sources, categories=["sports", "finance_economics", "general"]).build()
    assert project.ledger.sort("line")["category"].to_list() == [
        "sports",
        "finance_economics",
        "general",
        "general",
    ]


def test_why_gives_the_grade_that_fits_the_decision(project, capsys):
    project.write("data/a.jsonl", [{"id": "menu", "text": MENU}])
    for threshold, grade in [(0.5, "low"), (0, "medium")]:
        assert (
            project.recipe({"judge": {"threshold": threshold}}).build().corpus("why", "menu") == 0
        )
        assert f"quality {grade}" in capsys.readouterr().out
