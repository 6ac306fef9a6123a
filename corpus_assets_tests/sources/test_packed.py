"""Compressed files, archives, Arrow, and records that are slightly damaged."""

import bz2
import gzip
import io
import json
import lzma
import zipfile

import polars as pl
import pytest
import pyzstd

from corpus_assets.cli import main
from corpus_assets.core.errors import CorpusError
from corpus_assets.readers import archives
from corpus_assets_tests.project import english

TEXTS = [english(n) for n in range(200)]
LINES = "".join(json.dumps({"text": text}) + "\n" for text in TEXTS).encode()


def long_window(content):
    packer = pyzstd.ZstdCompressor({pyzstd.CParameter.windowLog: 31})
    return packer.compress(content) + packer.flush()


def zipped(files):
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return stream.getvalue()


def table(write, texts=TEXTS):
    getattr(pl.DataFrame({"text": texts}), write)(stream := io.BytesIO())
    return stream.getvalue()


PACKED = {
    "a.jsonl.zst": long_window(LINES),
    "a.jsonl.xz": lzma.compress(LINES),
    "a.jsonl.bz2": bz2.compress(LINES),
    "a.arrow": table("write_ipc_stream"),
    "b.arrow": table("write_ipc"),
}


@pytest.mark.parametrize("name", PACKED)
def test_a_file_is_read_and_a_cut_one_is_reported(project, name):
    project.write(f"data/{name}", PACKED[name])
    assert project.recipe().build().texts == TEXTS
    project.write(f"data/{name}", PACKED[name][:-200])
    assert name in project.build().check("documents", "readable").message


def test_what_datasets_saves_beside_its_arrow_files_is_passed_over(project):
    project.write("data/a.arrow", PACKED["a.arrow"])
    project.write("data/state.json", "{}")
    assert project.recipe().build().reasons == [None] * 200


def test_an_archive_is_read_like_a_folder(project):
    files = {
        "a/水泵.md": "One.",
        "b.parquet": table("write_parquet", ["Two."]),
        "c.jsonl.gz": gzip.compress(LINES),
    }
    project.write("data/x.zip", zipped(files | {"__MACOSX/a.md": "", "skip.md": "", "d.png": ""}))
    project.recipe(sources=[{"path": "data", "exclude": "skip.md"}]).build()
    assert (
        project.texts == ["One.", "Two.", *TEXTS] and project.ledger["id"][0] == "x.zip/a/水泵.md"
    )
    project.write("data/x.zip", zipped({"a.md": "Three."}))
    assert project.build().texts == ["Three."]
    project.write("data/x.zip", b"PK not whole")
    with pytest.raises(CorpusError, match=r"x\.zip.*`exclude`"):
        project.build()


def test_an_archive_that_unpacks_too_far_is_refused(project, monkeypatch):
    monkeypatch.setattr(archives, "LARGE", 1000)
    project.write("data/x.zip", zipped({"a.txt": "a" * 10**6}))
    assert "times its size" in project.recipe().build().check("documents", "readable").message


def test_init_knows_them(project):
    rows = json.dumps({"content": "The pump is checked once a month, and its seals are changed."})
    project.write("files/a/x.zip", zipped({"a.jsonl": rows}))
    project.write("files/b/y.jsonl.xz", lzma.compress(rows.encode()))
    assert (
        main(["init", str(project.folder / "made"), "--from", str(project.folder / "files")]) == 0
    )
    project.path = project.folder / "made" / "recipe.yaml"
    assert project.build(until="documents").manifest("documents").counts.rows_out == 2


@pytest.mark.parametrize("first", [LINES[:40], LINES[40:100] + b'"}'])
def test_a_cut_first_line_costs_only_itself(project, first):
    project.write("data/a.json.gz", gzip.compress(first + b"\n" + LINES))
    assert project.recipe().build().reasons == ["unreadable", *[None] * 200]


@pytest.mark.parametrize(("name", "layout"), [("a.jsonl", "{}\n{}"), ("a.json", "[{}, {}]")])
def test_half_an_emoji_costs_no_record(project, name, layout):
    rows = [{"text": "cut \ud83d, whole 😀, spelt \\ud83d"}, {"text": "fine", "tags": ["\ude00"]}]
    project.write(f"data/{name}", layout.format(*map(json.dumps, rows)))
    project.recipe(sources=[{"path": "data", "columns": "tags"}]).build()
    assert project.texts == ["cut \ufffd, whole 😀, spelt \\ud83d", "fine"]


@pytest.mark.parametrize("top", ["BAAI/IndustryCorpus2", "download"])
def test_the_combined_industry_corpus_is_filed_by_industry(project, top):
    for suffix in ("game", "aerospace"):
        project.write(
            f"{top}/{suffix}/english/high/rank_00001.parquet", table("write_parquet", [suffix])
        )
    project.recipe(sources=[top]).build()
    assert sorted(project.kept.select("text", "category").rows()) == [
        ("aerospace", "aerospace"),
        ("game", "gaming"),
    ]
    project.recipe(sources=[top], categories=["aerospace"]).build()
    assert project.texts == ["aerospace"]


def test_a_sample_goes_on_past_shards_without_a_footer(project):
    for n in range(8):
        content = table("write_parquet", TEXTS[20 * n :][:20])
        project.write(f"data/{n}.parquet", content if n in (3, 6) else content[:-50])
    project.recipe(sources=[{"path": "data", "sample": 30}]).build()
    check = project.check("documents", "readable")
    assert len(project.texts) == 30 and (check.passed, check.blocking) == (False, False)
    assert project.recipe().build().check("documents", "readable").blocks
