import json
import random
import shutil

import polars as pl
import pytest

from corpus_assets.cli import main
from corpus_assets.core.errors import CorpusError
from corpus_assets.llm.cache import key_of
from corpus_assets_tests.fake_vllm import FakeVllm, by_keyword, error, verdict
from corpus_assets_tests.project import Project, english

SIZE = 400
BY_STUDENT = pl.col("judge").str.starts_with("student")
MARKS = ["SALE buy now! " * 6, "plain words here. " * 5, "A fine account. " * 5]


def texts(size=SIZE, start=0, marks=MARKS):
    return [marks[n % len(marks)] + english(n, 12) for n in range(start, start + size)]


def distilled(project, vllm, *later, **settings):
    stage = {"judge": {"url": vllm.url, "concurrency": 8, "distill": {}} | settings}
    return project.recipe(stage, *later)


def asked(vllm):
    return [request["messages"][-1]["content"] for request in vllm.requests]


@pytest.fixture(scope="module")
def first_build(tmp_path_factory):
    with FakeVllm() as server:
        project = Project(tmp_path_factory.mktemp("distilled"))
        project.write("data/a.jsonl", texts())
        yield distilled(project, server, "dedup").build(), asked(server)


@pytest.fixture
def built(first_build, project, vllm):
    shutil.copytree(first_build[0].folder, project.folder, symlinks=True, dirs_exist_ok=True)
    return distilled(project, vllm, "dedup").build()


def test_the_student_saves_calls_and_the_ledger_says_who_decided(first_build):
    project, requests = first_build
    ledger = project.ledger
    assert ledger["kept"].to_list() == ["SALE" not in text for text in texts()]
    alone = ledger.filter(BY_STUDENT)
    assert len(alone) > SIZE / 4
    assert len(requests) == len(set(requests)) == SIZE - len(alone)
    assert set(alone["reason"]) == {None, "low_quality"}
    assert set(ledger.filter(~BY_STUDENT)["reason"]) == {None, "ad"}
    assert project.manifest("student").figures["english_decided"] == len(alone)
    tallies = project.manifest("judge").counts.tallies
    assert (tallies["student_verdicts"], tallies["llm_verdicts"]) == (len(alone), len(requests))
    check = project.check("student", "agreement")
    assert check.passed and "english: 100.0% agreement (95% interval" in check.message
    info = json.loads((project.export / "dataset_info.json").read_text())
    assert info["by_quality"] == {"high": 133, "medium": 133}  # which dedup ranks copies by
    assert [project.pipeline().step(name).pool for name in ("student", "judge")] == ["gpu"] * 2


def test_stored_verdicts_give_the_same_bytes_with_no_request(built, first_build, vllm):
    for folder in ("manifests", "receipts", "tables"):
        shutil.rmtree(built.output / "store" / folder)
    assert ("student", None) in built.build().ran
    assert built.exported_bytes() == first_build[0].exported_bytes()
    assert not vllm.requests


def test_new_input_retrains_and_asks_nothing_twice(built, first_build, vllm):
    built.write("data/b.jsonl", texts(30, SIZE))
    assert ("student", None) in built.build().ran
    assert len(built.ledger) == SIZE + 30
    assert len(asked(vllm)) < SIZE / 3 and not set(asked(vllm)) & set(first_build[1])


def test_why_report_and_diff_ask_nothing(built, vllm, capsys):
    assert built.corpus("why", built.ledger.filter(BY_STUDENT, ~pl.col("kept"))["id"][0]) == 0
    assert "DROPPED as low_quality: student (no LLM): confidence" in capsys.readouterr().out
    assert built.corpus("report") == 0
    alone = len(built.ledger.filter(BY_STUDENT))
    built.write("data/b.jsonl", texts(30, SIZE))
    for options in ([], ["--measure"]):
        capsys.readouterr()
        assert built.corpus("diff", "--json", *options) == 0
        # Another student may leave any of this one's documents to the LLM.
        assert json.loads(capsys.readouterr().out)["most_llm_calls"] == alone + 30
    assert not vllm.requests


def test_the_student_is_another_recipes_embedded_judge(first_build, project):
    weights = first_build[0].export / "student" / "student.parquet"
    project.write("data/a.jsonl", texts(6, 9000))
    project.recipe({"judge": {"weights": str(weights)}}).build()
    assert project.reasons == ["low_quality", None, None] * 2
    project.write("other.parquet", b"not a table")
    with pytest.raises(CorpusError, match="not a quality model"):
        project.recipe({"judge": {"weights": "other.parquet"}}).build()


def test_it_learns_each_categorys_topic_and_the_grade(project, vllm):
    marks = ["football match goal " * 5, "engine gearbox brakes " * 5, "football plain " * 5]

    def answer(document):
        wanted = "football" if "@sports" in document else "engine"
        return by_keyword(document) if wanted in document else verdict(False, tags=["off_topic"])

    vllm.answer = answer
    for start, category in enumerate(["sports", "automobile"]):
        rows = [f"{text} @{category}" for text in texts(300, 300 * start, marks)]
        project.write(f"data/{category}.jsonl", rows)
    project.recipe(
        vllm.stage(distill=True, min_quality="high", concurrency=8),
        categories=["sports", "automobile"],
        sources=["data/{category}.jsonl"],
    ).build()
    sports, cars = [None, "off_topic", "not_high_quality"], ["off_topic", None, "off_topic"]
    assert project.reasons == sports * 100 + cars * 100
    assert set(project.ledger.filter(BY_STUDENT)["reason"]) == set(sports)


def test_with_random_verdicts_everything_goes_to_the_llm(project, vllm):
    vllm.answer = lambda document: verdict(random.Random(key_of(document)).random() < 0.5)
    project.write("data/a.jsonl", texts())
    distilled(project, vllm).build()
    assert len(vllm.requests) == SIZE and project.ledger.filter(BY_STUDENT).is_empty()
    assert "the LLM decides all 400" in project.check("student", "agreement").message


def test_the_audit_fails_when_the_llm_has_changed_its_mind(first_build, project, vllm):
    figures = first_build[0].manifest("student").figures
    before_audit = figures["english_trained"] + figures["english_calibrated"]
    vllm.answer = lambda document: (
        by_keyword(document) if len(vllm.requests) <= before_audit else verdict(False)
    )
    project.write("data/a.jsonl", texts())
    check = distilled(project, vllm).build().check("student", "agreement")
    assert check.blocks and "raise `agreement`" in check.message
    assert not project.export.exists()


def test_a_document_without_a_verdict_is_asked_for_again(project, vllm):
    project.write("data/a.jsonl", [*texts(7), "awkward " * 20])
    vllm.answer = lambda text: error(500, "no") if "awkward" in text else by_keyword(text)
    distilled(project, vllm, retries=0, max_no_verdict=0.2).build()
    assert project.reasons[-1] == "no_verdict"
    vllm.answer, vllm.requests = by_keyword, []
    assert ("student", None) in project.build().ran
    assert project.reasons[-1] is None and len(vllm.requests) == 1
    assert not project.build().ran


def test_it_builds_as_dagster_runs_with_empty_partitions(project, vllm):
    project.write("data/a.jsonl", texts(5))
    project.recipe("rules", vllm.stage(distill=None), languages=["chinese", "english"])
    assert project.corpus("build") == 0
    assert len(project.ledger) == 5


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"distill": {}, "backend": "embedded"}, "learns from the LLM"),
        ({"distill": {"agreement": 95}}, "agreement"),
        ({"distil": {}}, "`distill`"),
        ({"overrides": [{"where": {"language": "english"}, "distill": {}}]}, "whole stage"),
        ({"distill": {}, "overrides": [{"where": {}, "distill": False}]}, "`only`"),
    ],
)
def test_wrong_settings_are_refused(project, settings, words):
    with pytest.raises(CorpusError, match=words):
        project.recipe({"judge": settings}).pipeline()


def test_eval_scores_by_language_and_issue(project, vllm, capsys):
    sale, fine = texts(3, marks=MARKS[:1]), texts(3, marks=MARKS[2:])
    labels = [
        *({"text": text, "keep": False, "issue": "ad"} for text in [*sale[:2], fine[0]]),
        {"id": "surprise", "text": sale[2], "keep": True, "quality": "high"},
        *({"text": text, "keep": True} for text in fine[1:]),
    ]
    path = project.write("labels.jsonl", [row | {"language": "english"} for row in labels])
    for stage in (vllm.stage(), vllm.stage(distill=True), "judge"):
        assert main(["judge", "eval", str(project.recipe(stage).path), str(path)]) == 0
        out = " ".join(capsys.readouterr().out.split())
        assert "english 6 " in out
        if stage != "judge":
            assert "english 6 66.7% 66.7% 66.7% 66.7%" in out
            assert "english ad 3 66.7% 3 66.7%" in out
            assert "surprise: labelled keep (high); dropped as ad: It sells something." in out
            assert "line 3: labelled drop (ad); kept, high" in out
    assert len(vllm.requests) == 6
    assert main(["judge", "eval", str(project.recipe().path), str(path)]) == 1
    assert "no judge" in capsys.readouterr().err


def test_try_shows_verdicts_and_forecasts_before_any_build(project, vllm, capsys):
    project.write("data/a.jsonl", [*texts(100), "short"])
    project.recipe({"rules": {"min": {"chars": 50}}}, vllm.stage(distill=True))
    command = ["judge", "try", str(project.path), "--documents", "12"]
    assert main(command) == 0
    out = capsys.readouterr().out
    assert "dropped as ad: It sells something." in out and "measured on 11" in out
    assert "requests: 100" in out and "45,000 in prompts and 4,000 in replies" in out
    assert "`distill` needs about" in out
    assert main(command) == 0
    assert "hours: unknown" in capsys.readouterr().out and len(vllm.requests) == 12
    assert main(["judge", "try", str(project.recipe("judge").path)]) == 0
    out = capsys.readouterr().out
    assert "hours: " in out and "requests" not in out
