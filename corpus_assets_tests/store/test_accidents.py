"""Everyday mistakes around a store, none of which may lose data or give a wrong export."""

import errno
import json
import shutil
from pathlib import Path

import polars as pl
import pytest

from corpus_assets.cli import main
from corpus_assets.core.errors import CorpusError
from corpus_assets.store import disk
from corpus_assets_tests.project import Project, english

TWO = {"sources": ["data/{category}"], "categories": ["sports", "gaming"]}


def two_categories(project, **keys):
    for category in TWO["categories"]:
        project.write(
            f"data/{category}/a.jsonl", [english((category, n).__repr__()) for n in range(3)]
        )
    return project.recipe(**TWO | keys)


@pytest.mark.parametrize("name", ["b.jsonl", "b.jsonl.gz", "b.parquet", "b.csv", "b.txt"])
@pytest.mark.parametrize("code", [errno.EIO, errno.ESTALE, errno.EACCES])
def test_a_source_that_is_unreachable_for_a_moment_is_read_by_the_next_build(
    project, monkeypatch, name, code
):
    project.write("data/a.jsonl", ["First."])
    table, path = pl.DataFrame({"text": ["Second."]}), project.write(f"data/{name}", "Second.")
    writers = {"parquet": table.write_parquet, "csv": table.write_csv, "jsonl": table.write_ndjson}
    writers["gz"] = lambda path: table.write_ndjson(path, compression="gzip")
    writers.get(name.rpartition(".")[2], lambda _: None)(path)
    opened = Path.open

    def failing(self, *arguments, **options):
        if self == path:
            raise OSError(code, "Not now")
        return opened(self, *arguments, **options)

    project.recipe(sources=[{"path": "data", "max_unreadable": 1}])
    with monkeypatch.context() as patched, pytest.raises(CorpusError, match=f"{name}: Not now"):
        patched.setattr(Path, "open", failing)
        project.build()
    assert project.build().texts == ["First.", "Second."]


@pytest.mark.parametrize(
    "source", ["data/{category}", "data/{category}/*.jsonl", "data/**/*.jsonl", "data", "data/*"]
)
def test_a_link_to_a_disk_that_is_not_mounted_is_an_error(project, source):
    keys = {"sources": [source], "categories": ["sports", "gaming", "general"]}
    two_categories(project, **keys)
    (disk_ := project.folder / "mnt").mkdir()
    (project.folder / "data/sports").rename(disk_ / "sports")
    (project.folder / "data/sports").symlink_to(disk_ / "sports")
    before = project.build().exported_bytes()
    disk_.rename(project.folder / "away")
    with pytest.raises(CorpusError, match="data/sports is a link to nothing"):
        project.build()
    (disk_ / "sports").mkdir(parents=True)  # only the mount point is there
    with pytest.raises(CorpusError, match="`data/sports` is empty"):
        project.build()
    assert project.corpus("gc") == 0 and project.exported_bytes() == before
    shutil.rmtree(disk_)
    (project.folder / "away").rename(disk_)
    assert project.build().ran == []
    shutil.rmtree(disk_)
    assert (
        len(
            project.recipe(**keys | {"sources": [{"path": source, "exclude": "sports"}]})
            .build()
            .texts
        )
        == 3
    )


def test_init_names_a_link_to_nothing_and_its_recipe_builds(project):
    project.write("files/notes/a.md", english(1))
    (project.folder / "files/notes/old").symlink_to("nowhere")
    assert main(["init", str(project.folder), "--from", str(project.folder / "files")]) == 0
    assert "link to nothing" in project.path.read_text() and project.pipeline()


def test_an_output_on_a_disk_that_is_not_mounted_is_not_made_anew(project):
    (project.folder / "out").symlink_to(project.folder / "mnt/out")
    with pytest.raises(CorpusError, match="link to nothing"):
        two_categories(project).build()
    assert not (project.folder / "mnt").exists()


@pytest.mark.parametrize(
    ("keys", "named"),
    [
        (TWO, "this partition, `data/sports`"),
        ({"sources": ["data"], "categories": ["general"]}, "in `data/sports`"),
    ],
)
def test_a_partition_or_folder_whose_files_are_gone_is_named(project, capsys, keys, named):
    assert two_categories(project, **keys).build().check("documents", "sources_still_there").passed
    shutil.rmtree(project.folder / "data/sports")
    assert project.build().corpus("build") == 0 and named in capsys.readouterr().err
    fresh = Project(project.folder / "fresh")
    shutil.copytree(project.folder / "data", fresh.folder / "data")
    assert fresh.recipe(**keys).build().exported_bytes() == project.exported_bytes()


@pytest.mark.parametrize(
    "changes",
    [
        {"name": "other", "sources": ["more"]},
        {"name": "other"},
        {"sources": ["more"]},
        {"exports": ["raw_text"]},
    ],
)
def test_a_copied_recipe_does_not_replace_the_first_corpus(project, capsys, changes):
    project.write("more/a.jsonl", ["Another corpus."])
    project.write("data/a.jsonl", ["The first."])
    first, text = project.recipe().build().exported_bytes(), project.path.read_text()
    copy = project.write("copy.yaml", project.recipe(**changes).path.read_text())
    project.write("recipe.yaml", text)
    for command, *rest in [["build"], ["gc"], ["tag", "v1"], ["versions", "--delete", "v1"]]:
        assert main([command, str(copy), *rest]) == 1
        said = capsys.readouterr().err
        assert "the recipe `test`" in said and "recipe.yaml" in said and "--take-over" in said
    assert project.exported_bytes() == first and project.build().ran == []
    assert main(["build", str(copy), "--take-over"]) == 0 and project.exported_bytes() != first
    assert project.corpus("build") == 1


def test_a_recipe_keeps_its_output_when_it_is_renamed_moved_or_edited(tmp_path):
    project = Project(tmp_path / "here")
    project.write("data/a.jsonl", ["Text."])
    project.write("more/a.jsonl", ["More."])
    project.recipe().build().recipe(name="renamed").build().recipe(
        name="renamed", sources=["more"]
    ).build()
    shutil.copytree(project.folder, tmp_path / "there")
    moved = Project(tmp_path / "there").build()
    moved.path = moved.path.rename(moved.folder / "other.yaml")
    assert moved.build().texts == ["More."]


@pytest.mark.parametrize("can_exchange", [True, False])
def test_files_that_we_did_not_write_stay_in_the_export(project, monkeypatch, can_exchange):
    if not can_exchange:
        monkeypatch.setattr(disk, "exchange", lambda *_: False)
    two_categories(project, exports=["parquet", "raw_text"]).build()
    theirs = {name: name.encode() for name in ("NOTES.txt", ".git/HEAD", "raw_text/why.md")}
    for name, content in theirs.items():
        project.write(f"out/export/{name}", content)
    (project.export / ".git/refs").mkdir()
    (project.export / "latest").symlink_to("nowhere")
    assert project.recipe(**TWO, seed=1).build().corpus("gc") == project.corpus("verify") == 0
    fresh = two_categories(Project(project.folder / "fresh"), seed=1).build()
    assert project.exported_bytes() == fresh.exported_bytes() | theirs
    assert (project.export / ".git/refs").is_dir() and (project.export / "latest").is_symlink()
    assert (
        project.corpus("tag", "v1") == 0 and not (project.output / "versions/v1/NOTES.txt").exists()
    )
    assert sorted(path.name for path in project.output.iterdir()) == ["export", "store", "versions"]


def test_an_edited_card_and_a_file_in_the_way_are_set_aside(project, capsys):
    two_categories(project).build()
    project.write("out/export/README.md", "Our own card.")
    project.write("out/export/raw_text", "Mine, under a format's name.")
    assert project.recipe(**TWO, exports=["raw_text"]).corpus("build") == 0
    kept = {path.name: path.read_text() for path in project.output.glob("set_aside/*/*")}
    assert kept == {"README.md": "Our own card.", "raw_text": "Mine, under a format's name."}
    assert "set_aside" in capsys.readouterr().err and project.corpus("verify") == 0


def test_after_the_store_is_deleted_no_old_shard_stays_in_the_export(project):
    two_categories(project, exports=[{"parquet": {"file_mb": 0.0005}}]).build()
    project.write("out/export/NOTES.txt", "Mine.")
    shutil.rmtree(project.output / "store")
    project.recipe(**TWO).build()
    assert len(project.texts) == 6 and (project.export / "NOTES.txt").exists()


def test_a_partition_that_only_repeats_another_builds(project):
    for category in TWO["categories"]:
        project.write(f"data/{category}/a.jsonl", [english(n) for n in range(40)])
    assert project.recipe("dedup", **TWO).corpus("build") == 0 and len(project.texts) == 40
    project.write("data/gaming/a.jsonl", [" "] * 40)
    assert project.build().check("dedup", "keep_rate", 1).blocks


def test_why_and_the_report_show_a_bound_that_moved_no_document(project, capsys):
    project.write("data/a.jsonl", [{"id": "a", "text": english(1)}])
    for least in (10, 23):
        project.recipe({"rules": {"min": {"chars": least}}}, "dedup").build()
    assert [name for name, _ in project.ran] == ["rules", "export"]
    assert project.corpus("why", "a") == 0 and "(min 23)" in capsys.readouterr().out
    assert (
        project.corpus("report") == 0 and "min 23" in (project.output / "report.html").read_text()
    )


@pytest.mark.parametrize(
    "failure", ["raise ValueError(text)", "raise SystemExit(text)", "int(text)"]
)
def test_with_redact_an_error_that_quotes_the_text_is_masked(project, capfd, failure):
    details = ["wei.li@example.com", "13812345678", "pat@example.org"]
    project.write("data/a.jsonl", [{"id": details[2], "text": f"写信\n{details[0]}\n{details[1]}"}])
    project.write("own.py", f"def f(text):\n    {failure}\n")
    assert project.recipe({"filter": {"function": "own.py:f"}}, "redact").corpus("build") == 1
    said = "".join(capfd.readouterr())
    history = b"".join(
        p.read_bytes() for p in (project.folder / ".dagster").rglob("*") if p.is_file()
    )
    assert "own.py, line 2" in said and b"own.py, line 2" in history
    assert not [each for each in details if each in said or each.encode() in history]


def test_the_forecast_goes_by_content(project, capsys):
    def forecast():
        capsys.readouterr()
        assert project.corpus("diff", "--measure", "--json") == 0
        [change] = json.loads(capsys.readouterr().out)["partitions"]
        return change["gained"], change["lost"]

    path = project.write("data/a.jsonl", [{"id": n, "text": english(n)} for n in range(10)])
    project.recipe("rules", "dedup").build()
    path = path.rename(path.with_name("renamed.jsonl"))
    assert forecast() == ([0, 0], [0, 0])
    path.unlink()
    project.write("data/a.jsonl", [{"id": n, "text": english(-n - 1.5)} for n in range(10)])
    assert forecast() == ([10, 10], [10, 10])
