import json

import polars as pl

from corpus_assets_tests.project import chinese

COMMON = chinese(100, 40)
TABLES = [
    f"| {COMMON} | 12.5 |",
    f"<table><tr><td>\n\n{chinese(101, 40)}\n\n</td></tr></table>",
    f"## {chinese(102, 40)}",
    "短句。",
]


def figures(project):
    return json.loads((project.export / "dataset_info.json").read_text())["figures"]["dedup"]


def test_repeats_can_be_counted_and_kept(project):
    def standard(*pages):
        return "<|endoftext|>".join(f"\n\n{page}\n\n" for page in pages)

    first = standard(chinese(1, 900), COMMON)
    texts = [first, first, first.replace("<|end", "改<|end"), standard(chinese(2), COMMON)]
    project.write("data/a.jsonl", [{"id": n, "text": text} for n, text in enumerate(texts)])
    project.recipe({"dedup": {"by": "text", "report": ["near", "paragraph", "page"]}}).build()
    assert project.texts == [texts[0], *texts[2:]]
    assert project.ledger["detail"][2].startswith("kept, though near to 0")
    assert figures(project) == {
        "repeated_documents": 1,
        "near_duplicates_kept": 1,
        "repeated_paragraphs": 3,
        "pages": 6,
        "near_duplicate_pages": 3,
    }


def test_repeated_paragraphs_go_only_when_asked_and_never_from_a_table(project):
    first, second = ("\n\n".join([chinese(n), COMMON, *TABLES]) for n in (1, 2))
    project.write("data/a.jsonl", [first, second, f"{chinese(3)}\n {COMMON}\n尾", COMMON])
    assert project.recipe("dedup").build().texts[1] == second
    project.recipe({"dedup": {"by": ["text", "paragraph"]}}).build()
    assert project.texts == [first, "\n\n".join([chinese(2), *TABLES]), f"{chinese(3)}\n尾"]
    assert project.reasons == [None, None, None, "duplicate_paragraphs"]
    audit = pl.read_parquet(project.export / "audit")
    assert audit.select("kind", "line", "text").row(0) == ("repeated_paragraph", 3, COMMON)
    assert project.manifest("dedup").counts.chars_out == sum(map(len, project.texts))


def test_windows_line_ends_and_wrapped_lines_do_not_make_paragraphs(project):
    wrapped, notice = (
        "The seals of the pump are looked at once in",
        "This page keeps small files of yours.",
    )
    texts = [f"{wrapped}\r\nevery {n} days.\r\n\r\n{notice}" for n in (7, 9)]
    project.write("data/a.jsonl", [*texts, *(f"{wrapped}\nevery {n} days." for n in (2, 3))])
    after = project.recipe({"dedup": {"by": "paragraph"}}).build().texts
    assert [wrapped in each for each in after] == [True] * 4
    assert [notice in each for each in after[:2]] == [True, False]
