import numpy as np
import polars as pl
import pytest

from corpus_assets import engine
from corpus_assets.stages.dedup import compared
from corpus_assets_tests.project import Project, chinese, english


def deduped(project, rows, **settings):
    project.write("data/a.jsonl", rows)
    return project.recipe({"dedup": settings}).build().reasons


def test_unrelated_and_short_documents_stay(project):
    texts = ["水泵每月检查一次密封圈", "图书馆周末延长开放时间", "ok", "no", "!!!", "???"]
    assert deduped(project, texts) == [None] * 6
    table = project.pipeline().workspace.store.read_table(project.manifest("duplicates").files[0])
    assert not len(table) and table.schema["duplicate_of_key"] == pl.UInt64


def test_blank_documents_go_as_empty(project):
    assert deduped(project, ["ok", "", " \n\u3000", "no"]) == [None, "empty", "empty", None]


def test_case_and_white_space_do_not_count(project):
    rows = [{"id": "a", "text": "The  Pump\nruns"}, {"id": "b", "text": " the pump\u3000RUNS "}]
    assert deduped(project, rows, by="text") == [None, "duplicate_text"]
    first, second = project.ledger.iter_rows(named=True)
    assert (second["duplicate_of"], second["duplicate_of_key"]) == ("a", first["key"])


def test_one_changed_character_is_a_near_duplicate(project):
    text = chinese(1)
    assert deduped(project, [text, text[:150] + "龘" + text[151:]]) == [None, "duplicate_near"]
    assert project.ledger["detail"][1].startswith("similarity 0.9")


def test_tables_with_other_figures_stay(project):
    def table(start):
        return "\n".join(f"| bolt size | {start + n} | torque | {start * n} |" for n in range(20))

    assert deduped(project, [table(3), table(70)]) == [None, None]


def test_a_chain_is_not_followed(project):
    a, b, c = (chinese(1, 1400)[start : start + 1000] for start in (0, 200, 400))
    assert deduped(project, [a, b, c], threshold=0.55) == [None, "duplicate_near", None]


def test_a_document_is_dropped_only_for_one_that_survives(project):
    text = english(1)
    rows = [
        {"id": 1, "text": text},
        {"id": 1, "text": text + " more"},
        {"id": 2, "text": text + " more"},
    ]
    assert deduped(project, rows, by=["id", "text"]) == [None, "duplicate_id", None]


def test_planted_pairs_are_found_and_distant_ones_left(project):
    originals = [chinese(seed) for seed in range(400)]
    shared = [285] * 200 + [215] * 200  # Jaccard 0.90 and 0.55
    copies = [
        t[:n] + chinese(-1000 - i, 300 - n)
        for i, (t, n) in enumerate(zip(originals, shared, strict=True))
    ]
    reasons = deduped(project, originals + copies)
    assert reasons[400:600].count("duplicate_near") >= 196
    assert set(reasons[:400] + reasons[600:]) == {None}


def test_many_near_copies_of_one_page_leave_one(project):
    assert deduped(project, [f"{chinese(1)} {n}" for n in range(3000)]).count(None) == 1


def write_clashing_ids(project):
    for name, seed in (("a", 0), ("b", 10)):
        project.write(
            f"data/{name}.jsonl", [{"id": n, "text": english(seed + n)} for n in range(3)]
        )


def test_ids_that_only_number_rows(project):
    write_clashing_ids(project)
    assert len(project.recipe("dedup").build().kept) == 6
    check = project.recipe({"dedup": {"by": ["id"]}}).build().check("duplicates", "ids_match_text")
    assert check.blocks and "3 of 3 documents that share an id have unrelated text" in check.message
    assert len(project.kept) == 6  # the last good export


@pytest.mark.parametrize(("scope", "kept"), [("dataset", 2), ("global", 1)])
def test_ids_count_within_one_data_set(project, scope, kept):
    for category in ("sports", "gaming"):
        project.write(f"data/{category}/a.jsonl", [{"id": 1, "text": f"{english(1)} {category}"}])
    stage = {"dedup": {"by": ["id"], "id_scope": scope}}
    project.recipe(stage, sources=["data/{category}/*"], categories=["sports", "gaming"]).build()
    assert project.reasons.count(None) == kept


def test_source_order_is_entry_then_path_whatever_the_partition_or_workers(tmp_path, monkeypatch):
    monkeypatch.setattr(engine, "WORTH_WORKERS", 0)
    exports = []
    for workers in (1, engine.MOST_THREADS, engine.MOST_THREADS + 1):  # the last are processes
        project = Project(tmp_path / str(workers))
        for name in ("early/b", "early/c", "a/a"):
            project.write(f"{name}.jsonl", [{"id": name, "text": english(1)}, english(name)])
        sources = [{"path": "early", "category": "sports"}, "a"]
        project.recipe("rules", "dedup", sources=sources, categories=["general", "sports"]).build(
            workers
        )
        assert set(project.ledger["duplicate_of"].drop_nulls()) == {"early/b"}
        exports.append(project.exported_bytes())
    assert exports[0] == exports[1] == exports[2]


def test_the_better_judged_copy_survives(project, vllm):
    project.write("data/a.jsonl", [f"{english(1)} plain", f"{english(1)} fine"])
    assert project.recipe(vllm.stage(), "dedup").build().reasons == ["duplicate_near", None]


def test_text_is_compared_after_a_cut(project):
    project.write("data/a.jsonl", ["Same start. One end.", "Same start. Another."])
    project.recipe({"truncate": {"max_chars": 12}}, {"dedup": {"by": "text"}}).build()
    assert project.reasons == [None, "duplicate_text"]


def test_only_and_overrides_choose_who_takes_part(project):
    for category in ("sports", "gaming", "general"):
        project.write(
            f"data/{category}/a.jsonl", [english(category)] * 2 + [english(category) + " x"]
        )
    overrides = [{"where": {"category": "gaming"}, "by": "text"}]
    stage = {"dedup": {"only": {"category": ["sports", "gaming"]}, "overrides": overrides}}
    project.recipe(stage, sources=["data/{category}/*"], categories=["sports", "gaming", "general"])
    assert project.build().ledger["kept"].to_list() == [
        True,
        False,
        False,
        True,
        False,
        *[True] * 4,
    ]


def test_an_exact_duplicate_that_is_left_fails_the_check(project, monkeypatch):
    assert deduped(project, ["ok", "ok"], by="near") == [None, None]
    check = project.check("duplicates", "no_exact_duplicates")
    assert not check.passed and not check.blocking
    monkeypatch.setattr(
        compared, "visit", lambda *_: (np.full(2, -1), np.zeros(2, np.uint8), np.zeros(2))
    )
    assert project.recipe("dedup").build().check("duplicates", "no_exact_duplicates").blocks


def test_true_copies_do_not_hide_one_files_clashing_ids(project):
    for name, seed in (("a", 0), ("copy", 0), ("other", 100)):
        project.write(
            f"data/{name}.jsonl", [{"id": n, "text": english(seed + n)} for n in range(10)]
        )
    check = project.recipe({"dedup": {"by": "id"}}).build().check("duplicates", "ids_match_text")
    assert check.blocks and "data/other.jsonl" in check.message
