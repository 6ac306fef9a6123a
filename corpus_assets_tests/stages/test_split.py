import numpy as np
import polars as pl
import pytest

from corpus_assets.stages.split import sides
from corpus_assets_tests.project import chinese


def held_out(project):
    return set(project.ledger.filter(split="validation")["id"])


def unrelated(count):
    return [{"id": str(n), "text": chinese(n)} for n in range(count)]


def test_the_share_is_seeded_and_stays_put_as_documents_arrive(project):
    project.write("data/a.jsonl", unrelated(400))
    first = held_out(project.recipe({"split": {"validation": 0.1}}).build())
    assert 25 < len(first) < 55 and project.ledger["split"].null_count() == 0
    assert set(pl.read_parquet(project.export / "parquet" / "validation")["id"]) == first
    assert set(project.kept["id"]).isdisjoint(first) and len(project.kept) == 400 - len(first)
    project.write("data/b.jsonl", [{"id": f"new{n}", "text": chinese(-n - 900)} for n in range(50)])
    assert {id for id in held_out(project.build()) if "new" not in id} == first
    assert held_out(project.recipe({"split": {"validation": 0.1}}, seed=1).build()) != first


def test_copies_chains_and_groups_land_on_one_side(project):
    rows = []
    for n in range(60):
        text = chinese(n, 1200)
        rows += [{"id": n, "text": text[start : start + 1000]} for start in (0, 200, 100, 0)]
        rows += [{"id": n, "text": chinese(-n - 900), "series": f"S{n}"}]
        rows[-2]["series"] = f"s{n} "
    project.write("data/a.jsonl", rows)
    project.recipe({"split": {"validation": 0.3, "group": "series"}}).build()
    assert project.ledger.group_by("id").agg(pl.col("split").n_unique())["split"].max() == 1
    assert 8 < len(held_out(project)) < 30 and project.check("held_out", "no_leak").passed


@pytest.mark.parametrize(("validation", "expected"), [(0.0001, 1), (3, 3), (99, 4), (0, 0)])
def test_a_small_corpus_gets_both_sides(project, validation, expected):
    project.write("data/a.jsonl", unrelated(5))
    assert len(held_out(project.recipe({"split": {"validation": validation}}).build())) == expected


def test_a_leak_blocks(project, monkeypatch):
    project.write("data/a.jsonl", [chinese(1), chinese(1) + "尾"])
    assert not project.recipe("split").build().check("held_out", "both_sides").passed
    monkeypatch.setattr(sides, "_families", lambda *_: np.arange(2))
    assert project.recipe("split", seed=1).build().check("held_out", "no_leak").blocks
