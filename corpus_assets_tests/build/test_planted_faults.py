"""Each of these checks fails when the work that it checks is broken."""

import json

import numpy as np
import polars as pl
import pytest

from corpus_assets.build.mixture import layout
from corpus_assets.sources import documents
from corpus_assets.stages.split import sides
from corpus_assets_tests.project import english
from corpus_assets_tests.tiny_tokenizer import save_word_tokenizer


def test_counts_add_up_notices_a_record_lost_between_the_reader_and_the_shard(project, monkeypatch):
    project.write("data/a.jsonl", [english(n) for n in range(5)])
    real = documents._documents
    monkeypatch.setattr(documents, "_documents", lambda frame, reading: real(frame, reading)[1:])
    check = project.recipe().build().check("documents", "counts_add_up")
    assert check.blocks and check.message == "5 in, 4 kept, 0 dropped."


def test_counts_add_up_notices_a_reader_that_skips_rows_of_parquet(project, monkeypatch):
    pl.DataFrame({"text": ["a", "b", "c"]}).write_parquet(project.write("data/a.parquet", ""))
    real = documents.read_frames
    monkeypatch.setattr(documents, "read_frames", lambda *given: (f[1:] for f in real(*given)))
    assert project.recipe().build().check("documents", "counts_add_up").blocks


@pytest.mark.parametrize(
    "twin",
    [
        lambda n: {"text": english(n, 300).upper(), "book": f"other {n}"},
        lambda n: {"text": english(n, 300) + " end", "book": f"other {n}"},
        lambda n: {"text": english(f"other {n}"), "book": f"BOOK {n} "},
    ],
    ids=["text", "near", "group"],
)
def test_no_leak_notices_buckets_that_link_nothing(project, monkeypatch, twin):
    rows = [{"text": english(n, 300), "book": f"book {n}"} for n in range(20)]
    project.write(
        "data/a.jsonl", [row | {"id": n} for n, row in enumerate([*rows, *map(twin, range(20))])]
    )
    project.recipe({"split": {"validation": 7, "group": "book"}})
    assert project.build().check("held_out", "no_leak").passed
    monkeypatch.setattr(sides, "links", lambda channels, empty: np.full_like(empty, -1))
    project.recipe({"split": {"validation": 9, "group": "book"}})
    assert project.build().check("held_out", "no_leak").blocks


@pytest.mark.parametrize("repeats_phase", [False, True])
def test_epochs_notices_a_plan_that_repeats_documents(project, monkeypatch, repeats_phase):
    def repeating(*given):
        plan = real(*given)
        plan["second"] = plan["first"] if repeats_phase else plan["second"][[0, 0]]
        return plan

    project.write("data/a.jsonl", [english(n, 30) for n in range(60)])
    recipe = {
        "name": "mix",
        "output": "out",
        "validation": 0,
        "components": {"base": {"path": "data"}},
    }
    recipe |= {"tokenizer": save_word_tokenizer(project.folder / "tokenizer")}
    recipe["phases"] = {
        name: {"tokens": 500, "shares": {"base": 1}} for name in ("first", "second")
    }
    project.write("recipe.yaml", json.dumps(recipe))
    real = layout.plan_training
    monkeypatch.setattr(layout, "plan_training", repeating)
    assert (
        project.build().check("first", "epochs").passed and project.check("second", "epochs").blocks
    )
