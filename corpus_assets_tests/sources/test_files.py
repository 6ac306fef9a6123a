import polars as pl
import pytest

from corpus_assets.core.errors import CorpusError

BOTH = ["chinese", "english"]


def found(project):
    return [(f.label, f.category, f.language) for f in project.pipeline().workspace.found.files]


def test_placeholders_may_stand_anywhere_and_combinations_may_be_empty(project):
    for name in [
        "zh/news_sports.jsonl",
        "english/a_gaming.jsonl",
        "french/a_sports.jsonl",
        "zh/esports.jsonl",
    ]:
        project.write(f"data/{name}", ["text"])
    sources = ["data/{language}/*{category}.jsonl"]
    project.recipe(sources=sources, languages=BOTH, categories=["sports", "gaming"])
    assert found(project) == [
        ("data/english/a_gaming.jsonl", "gaming", "english"),
        ("data/zh/news_sports.jsonl", "sports", "chinese"),
    ]
    assert "`french`" in project.pipeline().workspace.found.notes[0]
    assert len(project.build().kept) == 2


def test_a_file_matched_twice_is_read_once_with_the_last_settings(project):
    project.write("data/a.jsonl", ["one"])
    project.write("data/b.jsonl", ["two"])
    sources = ["data/*.jsonl", {"path": "./data/../data/a.jsonl", "category": "sports"}]
    project.recipe(sources=sources).build()
    assert sorted(project.kept.select("text", "category").rows()) == [
        ("one", "sports"),
        ("two", "general"),
    ]


def test_own_output_hidden_files_and_link_loops_are_not_read(project):
    project.write("files [2]/a.jsonl", ["one"])
    project.write("files [2]/._a.jsonl", b"\x00\x05")
    (project.folder / "files [2]" / "loop").symlink_to(project.folder)
    project.recipe(sources=["**/*.jsonl"], exports=["raw_text"]).build()
    assert project.build().ran == [] and len(project.ledger) == 1
    assert len(found(project.recipe(sources=["files [2]/*.jsonl"]))) == 1


@pytest.mark.parametrize("rule", ["old", "old/*", "**/old/**", "data/old/b.jsonl", "b.*"])
def test_exclude(project, rule):
    project.write("data/a.jsonl", ["one"])
    project.write("data/old/b.jsonl", ["two"])
    assert [f[0] for f in found(project.recipe(sources=[{"path": "data", "exclude": rule}]))] == [
        "data/a.jsonl"
    ]


def test_absolute_paths_stay_out_of_the_exports_and_stay_distinct(project):
    paths = [project.write(f"{name}/data/a.jsonl", [name]) for name in ("first", "second")]
    project.recipe(sources=[str(path) for path in paths], exports=["raw_text"]).build()
    assert project.ledger["source_file"].to_list() == ["first/data/a.jsonl", "second/data/a.jsonl"]
    assert not any(
        project.folder.name.encode() in each for each in project.exported_bytes().values()
    )


def test_category_and_language_from_columns(project):
    rows = [("Sports", "zh-CN"), ("Finance & Economics", "en"), ("cooking", "en"), ("sports", "fr")]
    project.write("data/a.jsonl", [{"text": "x", "section": c, "lang": name} for c, name in rows])
    source = {"path": "data", "category": {"column": "section"}, "language": {"column": "lang"}}
    project.recipe(sources=[source], languages=BOTH, categories=["sports", "finance_economics"])
    assert project.build().ledger.sort("line").select(
        "category", "language", "reason", "detail"
    ).rows() == [
        ("sports", "chinese", None, None),
        ("finance_economics", "english", None, None),
        (None, "english", "other_category", "section is cooking"),
        ("sports", "french", "other_language", "lang is fr"),
    ]


def test_language_is_detected_where_nothing_names_it(project):
    project.write(
        "data/a.jsonl",
        [
            "水泵每月检查一次",
            "The pump is checked monthly.",
            "Насос проверяют каждый месяц, и он исправен.",
        ],
    )
    ledger = project.recipe(languages=BOTH).build().ledger.sort("line")
    assert ledger.select("language", "kept").rows() == [
        ("chinese", True),
        ("english", True),
        ("russian", False),
    ]


@pytest.mark.parametrize(
    ("condition", "kept"),
    [
        (1900, ["a"]),
        ([1900, "UNDATED"], ["a", "c"]),
        ({"min": 1901}, ["b"]),
        ({"max": 1950}, ["a", "b"]),
    ],
)
def test_where_selects_and_the_ledger_keeps_the_rest(project, condition, kept):
    project.write("data/a.csv", "text,year\na,1900.0\nb,1950\nc,undated\nd,\n")
    project.recipe(sources=[{"path": "data", "where": {"year": condition}}]).build()
    assert project.texts == kept
    assert project.reasons.count("not_selected") == 4 - len(kept)


@pytest.mark.parametrize("path", ["BAAI", "BAAI/IndustryCorpus2_{category}/{language}/*/*.parquet"])
def test_industry_corpus_as_downloaded(project, path):
    top = project.folder / "BAAI" / "IndustryCorpus2_electric_power_energy"
    project.write(f"{top}/README.md", "# The card")
    for bucket, ids in (("high", [1, 2]), ("low", [3, 4])):
        rows = {"_id": ids, "text": ["变压器", "输电线"], "industry_type": ["电力能源"] * 2}
        numbers = {"perplexity": [120.0, float("nan")], "alnum_ratio": [0.1, None]}
        (top / "chinese" / bucket).mkdir(parents=True)
        table = pl.DataFrame(rows | numbers).cast({"alnum_ratio": pl.Float32})
        table.write_parquet(top / "chinese" / bucket / "rank_00412.parquet")
    source = {"path": path, "where": {"quality_bucket": ["high", "middle"]}}
    rules = {"rules": {"max": {"perplexity": 800, "alnum_ratio": 0.1}}}
    project.recipe(
        rules, sources=[source], languages=BOTH, categories=["power_energy"], exports=["raw_text"]
    )
    (row,) = project.build().rows("raw_text")
    assert (row["source"], row["category"]) == (
        "BAAI/IndustryCorpus2_electric_power_energy",
        "Power & Energy",
    )
    assert (row["quality_bucket"], row["industry_type"], row["language"]) == (
        "high",
        "电力能源",
        "chinese",
    )
    assert (row["meta"]["_id"], row["meta"]["alnum_ratio"], row["meta"]["num_words"]) == (
        "1",
        0.1,
        3,
    )
    assert project.reasons == [None, "alnum_ratio_high", "not_selected", "not_selected"]


def test_a_source_needs_a_category_that_the_recipe_has(project):
    project.write("data/a.jsonl", ["one"])
    with pytest.raises(CorpusError, match="add `general`"):
        project.recipe(categories=["sports"]).pipeline()


def test_where_tells_large_ids_apart_and_reads_a_dates_year(project):
    rows = [{"text": str(n), "author": 2**60 + n, "date": f"{2014 + n}-05-01"} for n in range(3)]
    project.write("data/a.jsonl", rows)
    assert project.recipe(
        sources=[{"path": "data", "where": {"author": 2**60 + 1}}]
    ).build().texts == ["1"]
    assert project.recipe(
        sources=[{"path": "data", "where": {"date": {"min": 2016}}}]
    ).build().texts == ["2"]


def test_selecting_nothing_of_a_sizeable_partition_blocks_unless_allowed(project):
    project.write("data/a.jsonl", [{"text": "x", "year": 1}] * 30)
    source = {"path": "data", "where": {"year": 2}}
    assert project.recipe(sources=[source]).build().check("documents", "keep_rate").blocks
    assert project.recipe(sources=[source | {"keep_rate": {"min": 0}}]).build().texts == []


def test_another_recipes_output_is_not_read_and_a_shadowed_entry_is_noted(project):
    project.write("a.jsonl", ["one"])
    project.recipe(sources=["**/*.jsonl"], exports=["raw_text"], output="earlier").build()
    assert len(found(project.recipe(sources=["a.jsonl", "**/*.jsonl"]))) == 1
    assert "sources[0]: has no effect" in project.pipeline().workspace.found.notes[0]
