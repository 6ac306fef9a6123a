"""A new delivery: `dedup` against what has gone out already, and the work that new files cost."""

import os

import polars as pl
import pytest

from corpus_assets.core.errors import CorpusError
from corpus_assets.sources import documents
from corpus_assets.stages import dedup
from corpus_assets_tests.project import Project, chinese, english

BOTH = {"languages": ["chinese", "english"]}
OLD = {f"old{n}": english(n, 200) for n in range(6)} | {"zh": chinese(0, 900)}
NEW = {
    "same": OLD["old0"].upper(),
    "near": OLD["old1"] + " with three more",
    "zh_near": OLD["zh"][:-8],
    "half": OLD["old2"][:600] + english("x", 100),
    "new": english("new", 200),
    "new_again": english("new", 200),
    "same_again": OLD["old0"],
    "blank": " ",
}


def rows(texts):
    return [{"id": id, "text": text} for id, text in texts.items()]


@pytest.fixture
def signed(monkeypatch):
    """Every text that gets a signature."""
    texts, real = [], dedup.fingerprints_of
    monkeypatch.setattr(
        dedup, "fingerprints_of", lambda t, signed: texts.extend(t) or real(t, signed)
    )
    return texts


def delivered(project, **keys):
    first = Project(project.folder / "first")
    first.write("data/a.jsonl", rows(OLD))
    assert (
        first.recipe({"split": {"validation": 2}}, **BOTH | keys).build().corpus("tag", "v1") == 0
    )
    project.write("data/a.jsonl", rows(NEW))
    return first


def fates(project):
    return {id: rest for id, *rest in project.ledger.select("id", "reason", "duplicate_of").rows()}


@pytest.mark.parametrize(
    ("against", "exports"),
    [
        ("first/out/versions/v1", ["parquet"]),
        ("first/out/versions/v1", ["nanochat"]),
        ("first/out/versions/*", ["raw_text"]),
        ("first/out/export", ["raw_text"]),
        ("first/data/*.jsonl", ["parquet"]),
        ("first/data/a.jsonl", ["parquet"]),
    ],
)
def test_what_the_other_side_has_is_dropped_and_the_ledger_names_it(
    project, capsys, against, exports
):
    delivered(project, exports=exports)
    project.recipe({"dedup": {"against": [against]}}, **BOTH).build()
    assert fates(project) == {
        "same": ["duplicate_text", "old0"],
        "same_again": ["duplicate_text", "old0"],
        "near": ["duplicate_near", "old1"],
        "zh_near": ["duplicate_near", "zh"],
        "half": [None, None],
        "new": [None, None],
        "new_again": ["duplicate_text", "new"],
        "blank": ["empty", None],
    }
    detail = project.ledger.filter(id="near")["detail"][0]
    file = detail.partition(" to ")[2].partition(",")[0]
    assert detail.startswith("similarity 0.9") and (project.folder / file).is_file()
    assert project.corpus("why", "same") == project.corpus("report") == 0
    assert "the other corpus has it as: old0" in capsys.readouterr().out


def test_by_and_overrides_say_who_is_compared_and_how(project):
    delivered(project)
    overrides = [{"where": {"language": "chinese"}, "against": []}]
    project.recipe(
        {
            "dedup": {
                "against": str(project.folder / "first/out/versions/v1"),
                "by": "text",
                "overrides": overrides,
            }
        },
        **BOTH,
    ).build()
    assert sorted(project.kept["id"]) == ["half", "near", "new", "zh_near"]
    assert not any(
        str(project.folder).encode() in each for each in project.exported_bytes().values()
    )
    assert str(project.folder) not in str(project.ledger["detail"].to_list())


def test_the_other_side_is_signed_once_and_a_change_to_it_is_noticed(project, signed):
    base = project.write("base/a.jsonl", rows(OLD))
    project.write("data/a.jsonl", rows(NEW))
    project.recipe({"dedup": {"against": "base"}}, **BOTH).build()
    signed.clear()
    os.utime(base)
    project.write("data/b.jsonl", ["A new file."])
    assert project.corpus("gc") == 0
    project.recipe({"dedup": {"against": "base", "threshold": 0.7}}, **BOTH).build()
    assert signed == ["A new file."] and project.build().ran == []
    project.write("base/a.jsonl", [{"id": "later", "text": NEW["new"]}])
    found = fates(project.build())
    assert found["new"] == found["new_again"] == ["duplicate_text", "later"] and found["near"] == [
        None,
        None,
    ]


def test_each_weeks_delivery_from_one_recipe_has_only_what_is_new(project):
    project.write("data/0.jsonl", [english(n) for n in range(40)])
    assert project.recipe("dedup").build().corpus("tag", "week1") == 0
    project.recipe({"dedup": {"against": "out/versions/week1"}})
    assert project.corpus("build") == 0 and project.texts == []
    project.write("data/1.jsonl", [english(n) for n in range(38, 42)])
    assert project.build().texts == [english(40), english(41)]


@pytest.mark.parametrize(
    ("against", "words"),
    [
        ("out/export", "its own `export/`"),
        ("out/versions/v9", "matches no file"),
        ("base", "cannot read .*base/a.jsonl.*`text`"),
        ("first/out/export", "no format that holds whole documents"),
    ],
)
def test_a_side_that_cannot_be_read_is_refused(project, against, words):
    delivered(project, exports=["ms_swift"])
    project.write("base/a.jsonl", [{"body": english(0)}])
    with pytest.raises(CorpusError, match=words):
        project.recipe({"dedup": {"against": against}}, **BOTH).build()


def test_a_version_without_its_record_is_refused(project):
    (delivered(project).output / "versions/v1/version.json").unlink()
    with pytest.raises(CorpusError, match="no whole version"):
        project.recipe({"dedup": {"against": "first/out/versions/v1"}}, **BOTH).build()


def test_plain_files_take_a_sources_settings(project):
    project.write("base/a.csv", f"no,body\n7,{OLD['zh']}\n".encode("gb18030"))
    project.write("base/b.txt", OLD["old0"])
    project.write("data/a.jsonl", rows(NEW))
    against = [
        {"path": "base/a.csv", "text": "body", "id": "no", "encoding": "gb18030"},
        "base/*.txt",
    ]
    found = fates(project.recipe({"dedup": {"against": against}}, **BOTH).build())
    assert (found["zh_near"][1], found["same"][1]) == ("7", "b.txt")


@pytest.mark.parametrize("suffix", ["txt", "jsonl"])
def test_new_files_among_many_are_the_only_ones_read_and_measured(
    tmp_path, monkeypatch, signed, suffix
):
    def add(project, numbers):
        for n in numbers:
            project.write(f"data/{n:03}.{suffix}", english(n) if suffix == "txt" else [english(n)])
        return project.recipe("rules", {"dedup": {"by": ["text", "paragraph"]}})

    project = add(Project(tmp_path / "grown"), range(0, 200, 2)).build()
    read, real = [], documents.read_frames
    monkeypatch.setattr(
        documents, "read_frames", lambda path, *rest: read.append(path.stem) or real(path, *rest)
    )
    for numbers in ([1, 101], [51]):
        signed.clear(), read.clear()
        add(project, numbers).build()
        assert read == [f"{n:03}" for n in numbers] and signed == list(map(english, numbers))
    fresh = add(Project(tmp_path / "fresh"), [*range(0, 200, 2), 1, 51, 101]).build()
    assert project.exported_bytes() == fresh.exported_bytes()
    assert project.ledger["source_file"].is_sorted() and pl.Series(project.texts).n_unique() == 103
