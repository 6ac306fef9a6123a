from corpus_assets_tests.project import english


def test_bounds_are_inclusive_and_the_ledger_gives_value_and_bound(project):
    project.write("data/a.jsonl", ["ab", "abc", "abcde", "abcdef", "a--"])
    project.recipe(
        {"rules": {"min": {"chars": 3, "alnum_ratio": 0.5}, "max": {"chars": 5}}}
    ).build()
    assert project.ledger.select("stage", "reason", "detail").rows() == [
        ("rules", "chars_low", "chars 2 < 3"),
        (None, None, None),
        (None, None, None),
        ("rules", "chars_high", "chars 6 > 5"),
        ("rules", "alnum_ratio_low", "alnum_ratio 0.333333 < 0.5"),
    ]


def test_without_bounds_only_plain_junk_goes(project):
    texts = [
        "水泵每月检查一次密封圈",
        "ok",
        english(1, 50_000),
        "",
        "*** --- ***",
        "刹车片需要更换" * 30,
    ]
    project.write("data/a.jsonl", texts)
    assert project.recipe("rules").build().texts == texts[:3]
    assert project.reasons[3:] == ["chars_low", "alnum_ratio_low", "word_rep_ratio_high"]


def test_named_bounds_are_the_only_ones(project):
    project.write("data/a.jsonl", ["", "*** --- ***"])
    assert project.recipe({"rules": {"max": {"chars": 99}}}).build().reasons == [None, None]


def test_nulls_and_non_numbers_in_a_source_column(project):
    project.write("data/a.csv", 'text,Stars\na,４\nb,1e0\nc,\nd,NaN\ne,n/a\nf,"4,5"\n')
    project.recipe({"rules": {"min": {"stars": 3}}}).build()
    assert project.reasons == [None, "stars_low", *["stars_null"] * 3, "stars_not_a_number"]
    project.recipe({"rules": {"min": {"stars": 3}, "on_null": "keep"}}).build()
    assert project.reasons == [None, "stars_low", None, None, None, "stars_not_a_number"]


def test_a_sources_statistic_stands_until_the_text_is_edited(project):
    project.write(
        "data/a.jsonl", [{"text": text, "alnum_ratio": 0.2} for text in ("abc", "abcdefgh")]
    )
    project.recipe({"truncate": {"max_chars": 5}}, {"rules": {"min": {"alnum_ratio": 0.5}}}).build()
    assert project.reasons == ["alnum_ratio_low", None]


def test_a_rule_that_removes_much_is_named(project):
    project.write("data/a.jsonl", ["a"] * 4 + ["long enough"] * 6)
    check = (
        project.recipe({"rules": {"min": {"chars": 2}}}).build().check("rules", "no_dominant_rule")
    )
    assert not check.passed and not check.blocking and "`chars_low` removes 40%" in check.message


def test_rejecting_all_of_shards_of_2_0_and_1_rows(project):
    for name, rows in (("a", 2), ("b", 0), ("c", 1)):
        project.write(f"data/{name}.jsonl", ["text"] * rows)
    project.recipe(
        {"rules": {"min": {"chars": 99}}}, "dedup", exports=["parquet", "raw_text"]
    ).build()
    assert project.kept.columns == ["id", "text", "category", "language"] and not len(project.kept)
    assert project.reasons == ["chars_low"] * 3 and project.rows("raw_text") == []
    assert project.check("rules", "counts_add_up").message == "3 in, 0 kept, 3 dropped."
    check = project.check("rules", "keep_rate")
    assert (
        not check.passed and not check.blocking and "All 3 documents were rejected" in check.message
    )


def test_emptying_a_sizeable_partition_blocks_unless_allowed(project):
    project.write("data/a.jsonl", ["text"] * 30)
    assert (
        project.recipe({"rules": {"min": {"chars": 99}}}).build().check("rules", "keep_rate").blocks
    )
    assert not project.export.exists()
    assert (
        project.recipe({"rules": {"min": {"chars": 99}, "keep_rate": {"min": 0}}}).build().texts
        == []
    )


def test_the_recipe_sets_the_keep_rate(project):
    project.write("data/a.jsonl", ["text", ""])
    check = (
        project.recipe({"rules": {"keep_rate": {"min": 0.6}}}).build().check("rules", "keep_rate")
    )
    assert not check.passed and not check.blocking
    project.recipe({"rules": {"keep_rate": {"max": 0.4, "blocking": True}}}).build()
    assert project.check("rules", "keep_rate").blocks
