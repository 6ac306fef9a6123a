import gzip
import io

import polars as pl
import pytest

from corpus_assets.core.errors import CorpusError

ROWS = [
    {"file": "heat.txt", "year": 1872, "class": "QC255", "subject": "Physics; Heat", "ocr": 0.96},
    {"file": "novel", "year": 1881, "class": "PR3991", "subject": "Fiction", "ocr": 0.97},
    {
        "file": "books/old/late.txt.gz",
        "year": 1948,
        "class": "TP493",
        "subject": "Cold",
        "ocr": 0.9,
    },
    {"file": "1234", "year": None, "class": "ra1", "subject": "Public heat", "ocr": 0.5},
    {"file": "absent.txt", "year": 1900, "class": "Q1", "subject": "", "ocr": 1.0},
]


@pytest.fixture
def shelf(project):
    for name in ("heat", "novel", "1234", "unlisted"):
        project.write(f"books/{name}.txt", name)
    project.write("books/old/late.txt.gz", gzip.compress(b"late"))
    table = pl.DataFrame(ROWS)
    table.write_parquet(buffer := io.BytesIO())
    project.write("list.parquet", buffer.getvalue())
    project.write("list.jsonl", ROWS)
    project.write(
        "books/list.csv",
        ("Holdings\n\n" + table.rename(str.title).write_csv(separator=";")).encode("utf-8-sig"),
    )
    return project


def selected(shelf, where, table="books/list.csv"):
    return sorted(
        shelf.recipe(sources=[{"path": "books/**/*.txt*", "metadata": table, "where": where}])
        .build()
        .texts
    )


@pytest.mark.parametrize("table", ["books/list.csv", "list.jsonl", "list.parquet"])
def test_a_table_in_any_format_selects_books(shelf, table):
    assert selected(
        shelf, {"year": {"max": 1930}, "class": {"starts_with": ["Q", "R"]}}, table
    ) == ["heat"]
    assert "unlisted.txt" in shelf.pipeline().workspace.found.notes[0]
    assert dict(shelf.ledger.select("id", "detail").rows())["old/late.txt.gz"] == "year is 1948"


@pytest.mark.parametrize(
    ("where", "texts"),
    [
        ({"year": {"max": 1875, "on_null": "keep"}}, ["1234", "heat", "unlisted"]),
        ({"subject": {"contains": "HEAT"}}, ["1234", "heat"]),
        ({"ocr": {"min": 0.95}}, ["heat", "novel"]),
    ],
)
def test_conditions(shelf, where, texts):
    assert selected(shelf, where) == texts


def test_a_book_that_is_ruled_out_is_not_opened_and_an_edited_row_is_noticed(shelf):
    shelf.write("books/novel.txt", b"caf\xe9")
    assert selected(shelf, {"year": {"max": 1875}}, "list.jsonl") == ["heat"]
    shelf.write("list.jsonl", [*ROWS[:3], ROWS[3] | {"year": 1800}])
    assert sorted(shelf.build().texts) == ["1234", "heat"]


def test_rules_can_bound_a_metadata_column(shelf):
    shelf.recipe(
        {"rules": {"min": {"ocr": 0.6}}}, sources=[{"path": "books", "metadata": "books/list.csv"}]
    )
    assert sorted(filter(None, shelf.build().reasons)) == ["ocr_low", "ocr_null"]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("title,year\nHeat,1872\n", "which file a row is for"),
        ("file,year\nother.txt,1872\n", "no value of `file` names a file"),
        ("file,year\nheat.txt,1872\nheat,1900\n", "lines 2 and 3 differ"),
        ("file,year\nheat.txt,1872,extra\nnovel,1\n", "line 2"),
        ("file,yaer\nheat.txt,1872\n", "Did you mean `yaer`"),
    ],
)
def test_a_wrong_table_is_explained(shelf, content, words):
    shelf.write("books/list.csv", content)
    with pytest.raises(CorpusError, match=words):
        selected(shelf, {"year": 1872})
