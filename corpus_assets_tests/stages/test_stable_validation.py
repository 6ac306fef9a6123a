"""A document's side follows the document, and not its place."""

import json

import polars as pl
import pytest

from corpus_assets_tests.project import Project, english
from corpus_assets_tests.tiny_tokenizer import save_word_tokenizer

SPLIT = {"split": {"validation": 0.2}}
IDS = {"ids": lambda n: {"id": f"d{n}"}, "none": lambda n: {}, "repeating": lambda n: {"id": n % 3}}


def held_out(project, folder="parquet"):
    return pl.read_parquet(project.export / folder / "validation/*.parquet")


@pytest.mark.parametrize("ids", IDS)
def test_new_lines_a_new_order_and_a_renamed_folder_move_no_document(project, ids):
    rows = [IDS[ids](n) | {"text": english(n)} for n in range(150)]
    project.write("data/a.jsonl", rows)
    before = set(held_out(project.recipe(SPLIT).build())["text"])
    project.write("renamed/b.jsonl", [{"text": "A new line."}, *rows[::-1], rows[0]])
    after = set(held_out(project.recipe("dedup", SPLIT, sources=["renamed"]).build())["text"])
    assert 15 < len(before) < 45 and after - {"A new line."} == before


def test_an_edit_moves_no_document_with_an_id_and_cleaning_moves_none_without(project):
    project.write("data/a.jsonl", [{"id": n, "text": english(n)} for n in range(100)])
    project.write("data/b.jsonl", [english(n) for n in range(100, 200)])
    before = project.recipe(SPLIT).build().ledger["split"]
    project.write("data/a.jsonl", [{"id": n, "text": english(f"revised {n}")} for n in range(100)])
    project.recipe({"truncate": {"max_chars": 200}}, SPLIT)
    assert project.build().ledger["split"].equals(before)


def test_a_whole_file_keeps_its_side_when_it_is_edited_and_its_folder_renamed(project):
    for n in range(60):
        project.write(f"data/old/{n}.md", english(n))
    before = {id.partition("/")[2] for id in held_out(project.recipe(SPLIT).build())["id"]}
    (project.folder / "data/old").rename(project.folder / "data/new")
    for n in range(60):
        project.write(f"data/new/{n}.md", english(n) + " Edited.")
    assert {id.partition("/")[2] for id in held_out(project.build())["id"]} == before


@pytest.mark.parametrize("ids", IDS)
def test_a_mixtures_validation_follows_the_documents_too(tmp_path, ids):
    def built(folder, rows):
        mix.write(f"{folder}/a.jsonl", rows)
        recipe = {"name": "mix", "output": "out", "tokenizer": tokenizer, "validation": 600}
        recipe |= {"components": {"base": {"path": folder, "language": "english"}}}
        recipe |= {"phases": {"all": {"tokens": 2000, "shares": {"base": 1}}}}
        mix.write("recipe.yaml", json.dumps(recipe))
        return held_out(mix.build(), "all/parquet")["text"].to_list()

    mix, tokenizer = Project(tmp_path), save_word_tokenizer(tmp_path / "tokenizer")
    rows = [IDS[ids](n) | {"text": english(n, 30)} for n in range(150)]
    before = built("data", rows)
    assert (
        len(before) > 10
        and built("renamed", [{"text": english("long", 3000)}, *rows[::-1]]) == before
    )


@pytest.mark.parametrize("inside", ["", "/parquet"])
def test_a_version_is_split_afresh_and_its_next_version_moves_no_document(project, inside):
    def read(name, texts):
        project.write("data/a.jsonl", texts)
        assert project.recipe(SPLIT).build().corpus("tag", name) == 0
        reader.recipe(SPLIT, name="reader", sources=[f"../out/versions/{name}{inside}"]).build()
        assert not {*held_out(project)["text"]} & {*reader.texts, *held_out(reader)["text"]}
        assert reader.check("documents", "sources_still_there").passed
        return set(held_out(reader)["text"])

    reader, texts = Project(project.folder / "reader"), [english(n) for n in range(200)]
    before = read("v1", texts)
    assert 20 < len(before) < 45 and read("v2", texts[::-1]) == before
