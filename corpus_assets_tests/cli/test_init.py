import json
import re
from collections import Counter

import numpy as np
import polars as pl

from corpus_assets.cli import main
from corpus_assets.core.categories import BUILT_IN
from corpus_assets.core.partitions import Scope
from corpus_assets.readers import streams
from corpus_assets.recipe.load import load_recipe
from corpus_assets_tests.project import Project, chinese


def test_the_industry_template_builds_and_every_stage_has_work(project):
    assert main(["init", str(project.folder)]) == 0
    project.export = project.folder / "build" / "industry" / "export"
    stages = Counter(project.build().ledger["stage"])
    assert stages.total() == 150 and stages["rules"] == 18
    assert stages["judge"] >= 15 and stages["dedup"] >= 7 and stages[None] >= 90
    recipe = load_recipe(project.path)
    assert list(recipe.categories) == list(BUILT_IN)
    film = recipe.stages[0].by_scope[Scope("film_entertainment", "chinese")]
    assert (film.max["perplexity"], film.max["word_rep_ratio"], film.min["quality_score"]) == (
        900,
        0.1,
        3.5,
    )


def test_nothing_is_overwritten(project, capsys):
    project.write("recipe.yaml", "mine")
    assert main(["init", str(project.folder)]) == 1
    assert project.path.read_text() == "mine" and "exists" in capsys.readouterr().err


def test_the_industry_template_fitted_to_plain_files_bounds_only_what_they_have(project):
    for name in ("sports/zh/1", "gaming/zh/2"):
        project.write(f"files/{name}.jsonl", [{"text": chinese(name), "perplexity": 5}])
    new = built(project, "industry", "--from", project.folder / "files")
    text = new.path.read_text()
    assert "perplexity" in text and "quality_score" not in text and "film_" not in text
    assert sorted(new.ledger["category"]) == ["gaming", "sports"]


def test_from_nothing_readable_writes_nothing(project, capsys):
    assert (
        main(["init", str(project.folder / "new"), "--from", str(project.folder / "*.jsonl")]) == 1
    )
    assert "matches no file" in capsys.readouterr().out and not (project.folder / "new").exists()


def built(project, template, *arguments):
    new = Project(project.folder / "new")
    assert main(["init", str(new.folder), "--template", template, *map(str, arguments)]) == 0
    new.export = new.folder / "build" / template / "export"
    return new.build()


def test_the_domain_template_keeps_all_but_a_menu_and_a_copy(project):
    domain = built(project, "domain")
    assert dict(domain.ledger.filter(~pl.col("kept")).select("id", "reason").rows()) == {
        "menu.txt": "low_quality",
        "pump_copy.md": "duplicate_near",
    }
    assert (domain.folder / "data/manuals/pump.md").read_text() in domain.texts


def test_the_books_template(project):
    books = built(project, "books")
    assert dict(books.ledger.filter(~pl.col("kept")).select("id", "reason").rows()) == {
        "calculating_machines.txt": "anachronism",
        "dyeing_wool.txt": "ocr_score_low",
        "farm_cold_stores.txt": "not_selected",
        "ferry_house.txt": "not_selected",
        "lessons_on_heat_rescan.txt": "duplicate_near",
    }
    assert not re.search("Gutenberg|Google|Internet Archive|ISBN", "".join(books.texts))
    audit = pl.read_parquet(books.export / "audit")
    removed = books.manifest("clean_book").counts.tallies["lines_removed"]
    assert len(audit.filter(stage="clean_book")) == removed > 0
    assert f"| lines removed | {removed} |" in (books.export / "DATA_CLEANING.md").read_text()
    hits = audit.filter(stage="anachronisms", id="calculating_machines.txt")
    assert "transistor" in hits["text"] and hits["context"].str.len_chars().min() > 20


def test_a_paged_file_may_be_larger_than_a_document(project, monkeypatch):
    monkeypatch.setattr(streams, "LARGEST_DOCUMENT", 100)
    project.write("all.md", f"{chinese(0)}<|endoftext|>" * 20)
    own = ["--template", "standards", "--from", str(project.folder / "all.md")]
    assert main(["init", str(project.folder / "new"), *own]) == 0
    assert "all.md" in (project.folder / "new" / "recipe.yaml").read_text()


def test_the_standards_template(project):
    standards = built(project, "standards")
    source = (standards.folder / "data" / "standards.md").read_text()
    cleaned = "".join(path.read_text() for path in standards.export.rglob("pretrain.cleaned.txt"))
    ids = np.concatenate([np.fromfile(path, "<u4") for path in standards.export.rglob("*.bin")])
    assert cleaned.count("<|endoftext|>") == source.count("<|endoftext|>") == (ids == 50256).sum()
    assert "<!--" not in cleaned and len(standards.ledger) == 10 and standards.ledger["kept"].all()
    figures = json.loads((standards.export / "text" / "pretrain.cleaned.stats.json").read_text())
    tokens = figures["tokens"]
    assert tokens["tokens"] == len(ids) and figures["duplicates"]["near_duplicates_kept"] == 1
    assert (
        tokens["tokens_removed_as_page_comments"] > 10 * figures["clean_markdown"]["page_comments"]
    )
    assert abs(tokens["tokens_changed_otherwise"]) < 0.1 * (tokens["tokens_before"] - len(ids))
    held_out = set(standards.ledger.filter(split="validation")["id"])
    assert {row["id"] for row in standards.rows("passages")} == held_out


def test_from_finds_a_catalogue_and_names_only_its_columns(project):
    for name in ("old", "new"):
        project.write(f"scans/{name}.txt", f"A short account of the {name} pump and of its seals.")
    project.write("list.csv", "file,year\nold.txt,1900\nnew.txt,1950\n")
    books = built(project, "books", "--from", project.folder / "scans", project.folder / "list.csv")
    assert books.reasons == ["not_selected", None] and "lc_class" not in books.path.read_text()
