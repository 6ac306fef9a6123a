import os
import shutil

import polars as pl
import pytest

from corpus_assets.build import shard_tasks
from corpus_assets.core.errors import CorpusError
from corpus_assets.stages.rules import Rules
from corpus_assets.store.files import Store
from corpus_assets.text import normalise
from corpus_assets_tests.project import Project, english

TWO = {"sources": ["data/{category}/*"], "categories": ["sports", "gaming"]}


@pytest.fixture
def built(project):
    for category in TWO["categories"]:
        for file in "ab":
            project.write(
                f"data/{category}/{file}.jsonl", [english(category + file, n) for n in (3, 30)]
            )
    return project.recipe({"rules": {"min": {"chars": 5}}}, "dedup", **TWO).build()


@pytest.fixture
def measured(monkeypatch):
    rows, measure = [], Rules.measure
    monkeypatch.setattr(
        Rules, "measure", lambda self, d, c: rows.append(len(d)) or measure(self, d, c)
    )
    return rows


def state(project, name, partition=0):
    pipeline = project.pipeline()
    return pipeline.state(step := pipeline.step(name), step.partitions[partition])


def test_a_second_build_does_nothing_and_sources_are_untouched(built):
    def files():
        paths = (path for path in built.folder.rglob("*.*") if path.is_file())
        return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in paths}

    before = files()
    assert built.build().ran == []
    assert files() == before


def test_a_moved_bound_redoes_one_category_and_measures_nothing(built, measured):
    overrides = [{"where": {"category": "gaming"}, "min": {"chars": 50}}]
    built.recipe({"rules": {"min": {"chars": 5}, "overrides": overrides}}, "dedup", **TWO)
    assert (state(built, "rules").kind, state(built, "rules", 1).why) == (
        "fresh",
        "its settings, its code or a file that it uses changed",
    )
    assert state(built, "duplicates").why == "`fingerprints` for gaming/english is stale"
    assert {partition for _, partition in built.build().ran} == {"gaming/english", None}
    assert measured == [] and len(built.texts) == 6


def test_a_loosened_bound_has_later_stages_measure_only_what_it_admits(project, monkeypatch):
    seen, forms = [], normalise.normal_forms
    monkeypatch.setattr(
        normalise, "normal_forms", lambda texts: seen.append(list(texts)) or forms(texts)
    )
    project.write("data/a.jsonl", ["a", "bb", "ccc"])
    for least in (3, 2, 3):
        project.recipe({"rules": {"min": {"chars": least}}}, "dedup")
        assert len(project.build().texts) == 4 - least
    assert seen == [["ccc"], ["bb"]]


def test_a_new_file_redoes_its_own_shard_and_a_deleted_one_leaves(built, measured):
    built.write("data/sports/c.jsonl", ["One more document."])
    (built.folder / "data/gaming/a.jsonl").unlink()
    assert len(built.build().texts) == 7 and measured == [1]


def test_a_rewritten_file_is_noticed_though_size_and_time_are_kept(project):
    stat = project.write("data/a.jsonl", ["old"]).stat()
    project.recipe().build()
    os.utime(project.write("data/a.jsonl", ["new"]), ns=(stat.st_atime_ns, stat.st_mtime_ns))
    assert project.build().texts == ["new"]


def test_a_touched_file_redoes_no_stage(built):
    (built.folder / "data/sports/a.jsonl").touch()
    assert {name for name, _ in built.build().ran} <= {"documents", "export"}


@pytest.mark.parametrize("damage", ["halve", "flip", "delete"])
def test_any_damaged_file_is_noticed_and_rebuilt(built, damage):
    before = built.exported_bytes()
    files = [*built.manifest("dedup").shards[0].files, *built.manifest("export").files[:1]]
    for path in [
        *(built.output / file.path for file in files),
        built.output / "store/manifests/rules/sports/english.json",
    ]:
        content = path.read_bytes()
        path.write_bytes(content[: len(content) // 2] if damage == "halve" else content[::-1])
        if damage == "delete":
            path.unlink()
        assert state(built, "export").kind == "stale"
        assert built.build().exported_bytes() == before and built.build().ran == []


def test_the_export_does_not_depend_on_the_order_of_builds(built, tmp_path_factory):
    other = Project(tmp_path_factory.mktemp("other"))
    shutil.copytree(built.folder / "data", other.folder / "data")
    other.recipe({"rules": {"min": {"chars": 50}}}, "dedup", **TWO).build()
    shutil.copy(built.path, other.path)
    assert other.build().exported_bytes() == built.exported_bytes()


def test_no_step_reads_a_stale_partition(built):
    built.write("data/gaming/c.jsonl", ["new"])
    pipeline = built.pipeline()
    words = "`documents` for gaming/english is stale.*--category gaming --language english"
    with pytest.raises(CorpusError, match=words):
        pipeline.materialize(pipeline.step("duplicates"), None, None)


def test_a_table_that_breaks_its_schema_is_not_published(project, monkeypatch):
    project.write("data/a.jsonl", ["text"])
    measure = Rules.measure
    monkeypatch.setattr(
        Rules, "measure", lambda *given: measure(*given).with_columns(num_words=-1.0)
    )
    assert project.recipe("rules").build().check("rules", "schema").blocks
    assert project.manifest("rules").shards == [] and not project.export.exists()


def test_lost_rows_fail_the_count(project, monkeypatch):
    project.write("data/a.jsonl", ["one", "two"])
    survivors = shard_tasks.survivors
    monkeypatch.setattr(shard_tasks, "survivors", lambda *given: survivors(*given).head(1))
    assert project.recipe("rules").build().check("rules", "counts_add_up").blocks


def test_filters_store_no_text(built):
    shard = built.manifest("dedup").shards[0]
    with_text = [f for f in shard.files if "text" in pl.read_parquet_schema(built.output / f.path)]
    assert with_text == [shard.texts] and len(shard.files) == 6


def test_a_sharp_move_of_the_keep_rate_warns_and_stays_out_of_the_export(project):
    project.write("data/a.jsonl", ["Fine."] * 40 + ["***"] * 2)
    assert project.recipe("rules").build().check("rules", "steady_keep_rate").passed
    project.write("data/b.jsonl", ["***"] * 12)
    check = project.build().check("rules", "steady_keep_rate")
    assert not check.passed
    assert check.message == "Kept 74.1% when it last ran, and 95.2% the time before."
    assert "time before" not in (project.export / "DATA_CLEANING.md").read_text()


def test_only_the_build_that_moved_the_keep_rate_warns_of_it(project, capsys):
    def warns(*stages):
        assert project.recipe(*stages).corpus("build", "--workers", "1") == 0
        return "steady_keep_rate" in capsys.readouterr().err

    project.write("data/a.jsonl", ["Fine."] * 30 + ["Longer than that."] * 30)
    project.recipe("rules").build()
    stricter = {"rules": {"min": {"chars": 10}}}
    assert warns(stricter)
    assert not warns(stricter)
    assert not warns(stricter, "redact")


def test_someone_elses_folder_and_a_newer_store_are_refused(project):
    project.write("data/a.jsonl", ["text"])
    project.write("out/export/notes.txt", "mine")
    with pytest.raises(CorpusError, match="new or empty folder"):
        project.recipe().build()
    project.write("out/store/format.json", '{"format": 99}')
    with pytest.raises(CorpusError, match="format 99"):
        Store(project.output).check()
