"""A store that the first release wrote, with verdicts, a student and a mixture, opens whole."""

import json
import re
import tarfile
from pathlib import Path

import polars as pl
import pytest

from corpus_assets import open_corpus
from corpus_assets.cli import main

RECIPES = ("judged", "distilled", "mixture")


@pytest.fixture
def corpus(tmp_path, vllm, capsys):
    with tarfile.open(Path(__file__).parent / "format_1" / "project.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    for path in tmp_path.glob("*.yaml"):
        path.write_text(re.sub(r"url: .*", f"url: {vllm.url}", path.read_text()))

    def run(command, recipe, *arguments):
        assert main([command, str(tmp_path / f"{recipe}.yaml"), *arguments]) == 0
        return capsys.readouterr().out

    return run


def test_status_why_and_verify_read_it_as_it_is(corpus, tmp_path):
    for recipe in RECIPES:
        assert "0 faults" in corpus("verify", recipe) and "documents" in corpus("status", recipe)
    stages = json.loads(corpus("status", "judged", "--json"))["stages"]
    counts = {each["stage"]: each["rows_out"] for each in stages}
    assert (counts["documents"], counts["judge"], counts["export"]) == (31, 21, 20)
    assert "DROPPED as ad: It sells something." in corpus("why", "judged", "doc-402")
    assert "the copy that survived: doc-401" in corpus("why", "judged", "copy")
    ledger = open_corpus(tmp_path / "distilled.yaml").ledger().collect()
    by_student = ledger.filter(pl.col("judge").str.starts_with("student"))["id"][0]
    assert "student (no LLM): confidence" in corpus("why", "distilled", by_student)
    assert "in mixture, as judged" in corpus("why", "mixture", "doc-401")
    assert len(open_corpus(tmp_path / "judged.yaml").survivors().collect()) == 20
    assert "No document would be gained or lost" in corpus("diff", "distilled", "--measure")


def test_a_build_asks_nothing_again_and_exports_the_same_data(corpus, tmp_path, vllm):
    def with_both_grades(path):
        """The grade has moved to `quality`, and stays in `llm_quality` only if an LLM gave it."""
        rows = [json.loads(line) for line in path.read_bytes().splitlines()]
        for row in (row for row in rows if "quality" not in row):
            row["quality"] = row["llm_quality"]
            row["llm_quality"] = None if "no LLM" in row["judge"] else row["quality"]
        return rows

    def exported():
        # The mixture is left out: its validation has moved, as the changelog says.
        paths = tmp_path.glob("out/[jd]*/export/*/**/*")
        # The student is a table of the store, whose pages have had checksums since.
        read = {"student.parquet": lambda path: pl.read_parquet(path).rows()}
        read["raw_text_00000.jsonl"] = with_both_grades
        return {p: read.get(p.name, Path.read_bytes)(p) for p in paths if p.is_file()}

    before = exported()
    for recipe in RECIPES:
        corpus("build", recipe)
        corpus("gc", recipe)
        assert "0 faults" in corpus("verify", recipe)
    assert not vllm.requests and len(before) > 6 and exported() == before


def test_its_exports_can_be_tagged_before_the_first_build_and_compared_after(corpus, tmp_path):
    for recipe in RECIPES:
        assert "no record of its recipe" in corpus("tag", recipe, "before")
    (tmp_path / "out/judged/export/NOTES.txt").write_text("Mine.")
    corpus("build", "judged")
    assert "No document has been gained" in corpus("diff", "judged", "--against", "before")
    assert (
        "0 faults" in corpus("verify", "judged")
        and not (tmp_path / "out/judged/set_aside").exists()
    )
    assert (tmp_path / "out/judged/export/NOTES.txt").exists()
