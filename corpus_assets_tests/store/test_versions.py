import json
import os
import shutil

import polars as pl
import pytest

from corpus_assets.core.errors import CorpusError
from corpus_assets_tests.project import Project, chinese, english
from corpus_assets_tests.tiny_tokenizer import save_word_tokenizer


def rows(numbers, **more):
    return [{"id": f"d{n}", "text": english(n)} | more for n in numbers]


def files_in(folder):
    paths = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def overwrite(path, keep_time=False):
    stat = path.stat()
    path.chmod(0o644)
    with path.open("r+b") as file:
        file.seek(20)
        file.write(b"edited")
    os.utime(path, ns=(stat.st_atime_ns, stat.st_mtime_ns + 10**10 * (not keep_time)))


@pytest.fixture
def tagged(project):
    project.write("data/a.jsonl", rows(range(10)))
    assert project.recipe("dedup").build().corpus("tag", "v1") == 0
    project.v1 = project.output / "versions/v1"
    return project


def test_a_version_is_the_export_with_its_recipe_and_outlasts_builds_and_gc(tagged, capsys):
    export, kept = tagged.exported_bytes(), files_in(tagged.v1)
    assert export.items() <= kept.items() and kept["recipe.yaml"] == tagged.path.read_bytes()
    assert (tagged.v1 / "parquet/part_00000.parquet").samefile(
        tagged.export / "parquet/part_00000.parquet"
    )
    record = json.loads(kept["version.json"])
    assert {file["path"] for file in record["files"]} == kept.keys() - {"version.json"}
    assert record["package"] == record["built_with"] and record["documents"] == 10

    tagged.write("data/a.jsonl", rows(range(5, 20)))
    assert tagged.recipe(seed=3, exports=["raw_text"]).build().corpus("gc") == 0
    assert (
        files_in(tagged.v1) == kept and tagged.corpus("verify") == tagged.corpus("tag", "v2") == 0
    )
    shutil.rmtree(tagged.output / "store")
    assert tagged.corpus("verify") == 0 and files_in(tagged.build().v1) == kept
    capsys.readouterr()
    assert tagged.corpus("versions", "--json") == 0
    listed = [
        (e["name"], e["documents"], e["is_current"]) for e in json.loads(capsys.readouterr().out)
    ]
    assert listed == [("v1", 10, False), ("v2", 15, True)]


def test_a_version_has_the_recipe_that_built_it_and_not_a_later_edit(tagged, capsys):
    built = tagged.path.read_bytes()
    assert tagged.recipe({"rules": {"min": {"chars": 9999}}}).corpus("tag", "late") == 0
    assert (tagged.output / "versions/late/recipe.yaml").read_bytes() == built
    assert "out of date" in capsys.readouterr().out


def test_a_name_is_never_reused_for_another_corpus(tagged, capsys):
    kept = files_in(tagged.v1)
    assert (
        tagged.corpus("tag", "v1") == 0 and tagged.recipe(seed=1).build().corpus("tag", "v1") == 1
    )
    assert "--delete v1" in capsys.readouterr().err and files_in(tagged.v1) == kept
    for name in ("../store", "a/b", ".hidden", ""):
        assert tagged.corpus("tag", name) == tagged.corpus("versions", "--delete", name) == 1
    assert tagged.corpus("verify") == 0 and os.listdir(tagged.v1.parent) == ["v1"]  # noqa: PTH208


def test_nothing_is_tagged_before_a_build_or_from_a_damaged_export(project, capsys):
    project.write("data/a.jsonl", rows(range(3)))
    assert project.recipe().corpus("tag", "v1") == 1 and not project.output.exists()
    overwrite(project.build().export / "parquet/part_00000.parquet", keep_time=True)
    assert project.corpus("tag", "v1") == 1 and not (project.output / "versions").exists()
    assert "part_00000.parquet is not as the build wrote it" in capsys.readouterr().err


def test_deleting_a_version_leaves_the_export_and_files_that_are_not_its_own(tagged, capsys):
    export, _ = tagged.exported_bytes(), tagged.corpus("tag", "v2")
    (tagged.v1 / "training.log").write_text("mine")
    assert (
        tagged.corpus("versions", "--delete", "v1")
        == tagged.corpus("versions", "--delete", "v2")
        == 0
    )
    assert files_in(tagged.v1.parent) == {"v1/training.log": b"mine"}
    assert tagged.exported_bytes() == export and tagged.corpus("verify") == 0
    assert tagged.corpus("versions", "--delete", "v2") == 1


def test_an_edit_in_place_is_noticed_everywhere_and_tagging_again_mends_it(tagged, capsys):
    kept = files_in(tagged.v1)
    (tagged.export / "README.md").write_text("Our own card.")
    assert files_in(tagged.v1) == kept
    overwrite(tagged.export / "parquet/part_00000.parquet")
    assert tagged.corpus("verify") == 1 and tagged.corpus("versions") == 0
    said = capsys.readouterr().out
    assert "versions/v1/parquet/part_00000.parquet has changed" in said and "DAMAGED" in said
    reader = Project(tagged.folder / "reader").recipe(sources=[str(tagged.v1)])
    with pytest.raises(CorpusError, match="has changed since it was tagged"):
        reader.build()
    assert tagged.build().corpus("verify") == 1
    assert (
        tagged.corpus("tag", "v1") == tagged.corpus("verify") == 0 and files_in(tagged.v1) == kept
    )


@pytest.mark.parametrize("file", ["recipe.yaml", "version.json", "ledger/ledger_00000.parquet"])
def test_verify_reads_every_file_of_a_version(tagged, capsys, file):
    tagged.recipe().build()
    (tagged.v1 / file).chmod(0o644)
    (tagged.v1 / file).write_bytes((tagged.v1 / file).read_bytes()[::-1])
    assert tagged.corpus("verify") == 1 and f"versions/v1/{file}" in capsys.readouterr().out


def test_a_source_refuses_a_changed_version_though_its_times_are_kept(tagged):
    overwrite(tagged.v1 / "parquet/part_00000.parquet", keep_time=True)
    for path in (tagged.v1, tagged.v1 / "parquet/*.parquet"):
        with pytest.raises(CorpusError, match="has changed since it was tagged"):
            Project(tagged.folder / "reader").recipe(sources=[str(path)]).build()


def test_diff_against_a_version_goes_by_content(tagged, capsys):
    def against():
        capsys.readouterr()
        assert tagged.corpus("diff", "--against", "v1", "--json") == 0
        return json.loads(capsys.readouterr().out)

    (tagged.folder / "data/a.jsonl").unlink()
    tagged.write("data/b.jsonl", rows(reversed(range(10))))
    found = tagged.build() and against()
    assert [found[fate] for fate in ("gained", "lost", "changed")] == [0, 0, 0]

    tagged.write("own.py", f"def f(text): return text.upper() if text == {english(2)!r} else text")
    revised = {"id": "d3", "text": english("new")}
    tagged.write(
        "data/b.jsonl", [*rows([1, 2, *range(4, 12)]), revised, {"id": "d1b", "text": "x"}]
    )
    drop = {"filter": {"function": "drop.py:g"}}
    tagged.write(
        "drop.py", f"def g(text): return 'unwanted' if text in ({english(1)!r}, 'x') else None"
    )
    found = tagged.recipe({"edit": {"function": "own.py:f"}}, drop).build() and against()
    assert [found[name] for name in ("before", "after", "gained", "lost", "changed")] == [
        10,
        10,
        2,
        2,
        2,
    ]
    assert {(each["fate"], each["id"], each["why"]) for each in found["samples"]} == {
        *[("gained", "d10", None), ("gained", "d11", None), ("changed", "d2", None)],
        *[("changed", "d3", None), ("lost", "d1", "g: unwanted")],
        ("lost", "d0", "no longer in the sources"),
    }
    assert tagged.corpus("diff", "--against", "v1") == 0
    assert "2 gained, 2 lost, 2 changed" in capsys.readouterr().out
    assert tagged.corpus("diff", "--against", "v11") == 1 and "`v1`" in capsys.readouterr().err


@pytest.mark.parametrize("exports", [["parquet"], ["raw_text"], ["ms_swift"]])
def test_a_source_reads_a_versions_training_documents_with_their_names(project, exports):
    project.write("data/sports/a.jsonl", rows(range(20)))
    project.write("data/gaming/a.jsonl", [{"id": "zh", "text": chinese(0, 9000)}])
    keys = {"categories": ["sports", "gaming"], "languages": ["chinese", "english"]}
    project.recipe(
        {"split": {"validation": 4}}, sources=["data/{category}"], exports=exports, **keys
    )
    assert project.build().corpus("tag", "v1") == 0
    trained = project.ledger.filter(split="train").select("id", "category", "language")
    reader = Project(project.folder / "reader").recipe(sources=["../out/versions/v1"], **keys)
    assert reader.build().kept.select(trained.columns).sort("id").equals(trained.sort("id"))
    assert (
        project.recipe(seed=5, **keys | {"sources": ["data/{category}"]}).build().corpus("gc") == 0
    )
    assert reader.build().ran == []


def test_a_recipe_cannot_read_its_own_export(tagged):
    with pytest.raises(CorpusError, match="corpus tag"):
        tagged.recipe(sources=["out/export"]).build()


@pytest.mark.parametrize(
    "component", [{"path": "../out/versions/v1"}, {"recipe": "../recipe.yaml", "version": "v1"}]
)
def test_a_mixtures_component_names_a_version_and_a_mixture_is_tagged(tagged, component, capsys):
    tagged.write("data/a.jsonl", rows(range(50, 60)))
    tagged.build()
    mix = Project(tagged.folder / "mix")
    recipe = {"name": "mix", "output": "out", "validation": 0}
    recipe |= {"tokenizer": save_word_tokenizer(mix.folder / "tokenizer")}
    recipe |= {"components": {"old": component}}
    for tokens, name in [(1, "small"), (200, "large")]:
        phases = {"all": {"tokens": tokens, "shares": {"old": 1}}}
        mix.write("recipe.yaml", json.dumps(recipe | {"phases": phases}))
        assert mix.build().corpus("tag", name) == 0
    ids = pl.read_parquet(mix.export / "all/parquet/*.parquet")["id"]
    assert len(ids) > 1 and set(ids) <= {f"d{n}" for n in range(10)}
    capsys.readouterr()
    assert mix.corpus("diff", "--against", "small", "--json") == mix.corpus("verify") == 0
    found = json.JSONDecoder().raw_decode(capsys.readouterr().out)[0]
    assert (found["before"], found["after"]) == (1, len(ids)) and found["datasets"][0][
        "dataset"
    ] == "old"


def test_a_dry_run_names_what_gc_then_frees(tagged, capsys):
    tagged.write("data/a.jsonl", rows(range(3)))
    before = files_in(tagged.build().output)
    capsys.readouterr()
    assert tagged.corpus("gc", "--dry-run") == 0 and files_in(tagged.output) == before
    *named, summary = capsys.readouterr().out.splitlines()
    assert tagged.corpus("gc") == 0 and summary.startswith("Would free")
    freed = before.keys() - files_in(tagged.output).keys()
    assert freed and {name.partition("/out/")[2] for name in named} == freed
