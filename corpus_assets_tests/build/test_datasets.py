"""Stages that select by data set, and what each data set is shown to lose."""

import json
import re

import pytest

from corpus_assets.core.errors import CorpusError
from corpus_assets_tests.project import english

SHORT, LONG = 59, 599


@pytest.fixture
def two(project):
    """Each has nine short documents and one long one, which holds over half of the characters."""
    for name in ("faq", "books"):
        texts = [english((name, n).__repr__(), 100 if n == 9 else 10) for n in range(10)]
        project.write(f"{name}.jsonl", texts)

    def build(*stages, **source):
        sources = [{"path": f"{name}.jsonl", "dataset": name} | source for name in ("faq", "books")]
        return project.recipe(*stages, sources=sources).build()

    return build


def kept(project):
    return dict(project.ledger.group_by("source_file").agg("kept").iter_rows())


def counted(project):
    return {name.removesuffix(".jsonl"): sum(fates) for name, fates in kept(project).items()}


def test_overrides_and_only_select_by_data_set(two):
    overrides = [{"where": {"dataset": "faq"}, "min": {"chars": 20}}]
    project = two({"rules": {"min": {"chars": 100}, "overrides": overrides}})
    assert counted(project) == {"faq": 10, "books": 1}
    account = (project.export / "DATA_CLEANING.md").read_text()
    assert "**Data set faq:** Keeps documents with `chars` ≥ 20" in account
    assert "**Other data sets:** Keeps documents with `chars` ≥ 100" in account
    project = two({"rules": {"min": {"chars": 100}, "only": {"dataset": ["faq"]}}})
    assert counted(project) == {"faq": 1, "books": 10}


def test_a_corpus_wide_stage_leaves_out_a_data_set(project):
    for name in "abc":
        project.write(f"{name}.jsonl", [english(1)])
    sources = [{"path": f"{name}.jsonl", "dataset": name} for name in "abc"]
    project.recipe({"dedup": {"only": {"dataset": ["a", "c"]}}}, sources=sources).build()
    assert project.reasons == [None, None, "duplicate_text"]


def test_renaming_a_data_set_moves_its_documents_to_the_other_settings(project):
    project.write("a.jsonl", ["short"])
    project.write("b.jsonl", ["brief"])
    stage = {"rules": {"min": {"chars": 9}, "only": {"dataset": "strict"}}}
    for names in (["strict", "loose"], ["loose", "strict"]):
        sources = [{"path": f"{f}.jsonl", "dataset": n} for f, n in zip("ab", names, strict=True)]
        project.recipe(stage, sources=sources).build()
        assert project.ledger["kept"].to_list() == [name == "loose" for name in names]


def test_an_unknown_data_set_is_refused_with_its_line(two):
    with pytest.raises(CorpusError, match=r"line \d+.*data set `faqs`\. Did you mean `faq`"):
        two({"rules": {"only": {"dataset": "faqs"}}})


def test_a_data_sets_own_keep_rate_is_checked(two):
    overrides = [{"where": {"dataset": "faq"}, "keep_rate": {"min": 0.5}}]
    check = two({"rules": {"min": {"chars": 100}, "overrides": overrides}}).check(
        "rules", "keep_rate"
    )
    assert not check.passed and check.message.startswith("In `faq`: Kept 10.0% of 10")


def test_losing_one_long_document_is_shown_everywhere(two, capsys):
    project = two({"rules": {"max": {"chars": 100}, "only": {"dataset": "books"}}})
    whole, left = 9 * SHORT + LONG, 9 * SHORT
    check = project.check("export", "characters_kept")
    assert not check.passed and not check.blocking and "faq" not in check.message
    assert "`books` keeps 47.0%" in check.message
    assert "`rules` took 53.0%, mostly as `chars_high`" in check.message
    figures = json.loads((project.export / "dataset_info.json").read_text())["by_dataset"]
    sizes = {"rows_in": 10, "rows_out": 9, "chars_in": whole, "chars_out": left}
    assert figures["books"] == sizes | {"chars_lost": {"rules": LONG}}
    assert f"| books | 9 | {left} | 47.0% |" in (project.export / "README.md").read_text()
    assert "books keeps 47.0%" in (project.export / "DATA_CLEANING.md").read_text()
    for command in ("build", "status"):
        assert project.corpus(command) == 0
        rows = [line.split() for line in capsys.readouterr().out.splitlines()]
        assert ["books", "10", "9", f"{whole:,}", str(left), "47.0%", "rules", "53.0%"] in rows
    assert project.corpus("status", "--json") == 0
    assert json.loads(capsys.readouterr().out)["datasets"][0].items() >= sizes.items()
    assert project.corpus("report") == 0
    page = (project.output / "report.html").read_text()
    assert f"<td>books<td>10<td>9<td>{whole:,}<td>{left}<td>47.0%" in re.sub(
        "<td [^>]*>", "<td>", page
    )


def test_edits_count_as_loss_and_where_does_not(two):
    message = two({"truncate": {"max_chars": 30}}).check("export", "characters_kept").message
    assert "`truncate` took" in message and "by its edits" in message
    project = two(where={"text": {"starts_with": list("ab")}})
    assert 0 < project.ledger["kept"].mean() < 0.5
    assert project.check("export", "characters_kept").passed


@pytest.mark.parametrize(
    ("stage", "lost", "chars"),
    [({"rules": {"max": {"chars": 100}}}, 1, LONG), ({"truncate": {"max_chars": 299}}, 0, 300)],
)
def test_diff_counts_characters_for_each_data_set(two, capsys, stage, lost, chars):
    project = two()
    next(iter(stage.values()))["only"] = {"dataset": "books"}
    sources = [{"path": f"{name}.jsonl", "dataset": name} for name in ("faq", "books")]
    assert project.recipe(stage, sources=sources).corpus("diff", "--measure", "--json") == 0
    books, faq = json.loads(capsys.readouterr().out)["datasets"]
    assert (books["lost"], books["chars_lost"]) == ([lost] * 2, [chars] * 2)
    assert faq["chars_lost"] == faq["chars_gained"] == books["chars_gained"] == [0, 0]


def test_an_emptied_partition_names_the_cause_and_the_fix_before_the_way_round(project):
    project.write("data/a.jsonl", [english(n) for n in range(30)])
    message = (
        project.recipe({"rules": {"max": {"chars": 9}}}).build().check("rules", "keep_rate").message
    )
    assert message.index("chars_high") < message.index("move that bound") < message.index("min: 0")


@pytest.mark.parametrize("name", ["data/*/a.jsonl", "data/{language}/a.jsonl"])
def test_a_data_set_is_shown_without_placeholders_and_selected_either_way(project, name):
    project.write("data/english/a.jsonl", ["Short.", english(1)])
    project.write("data/chinese/a.jsonl", ["很短。"])
    project.write("notes.jsonl", ["Brief."])
    notes = {"path": "notes.jsonl", "language": "english", "dataset": "notes_{language}"}
    project.recipe(
        {"rules": {"min": {"chars": 20}, "only": {"dataset": name}}},
        sources=["data/{language}/a.jsonl", notes],
        languages=["english", "chinese"],
        exports=["raw_text"],
    ).build()
    found = {row["source"]: row["text"] for row in project.rows("raw_text")}
    assert found == {"data/*/a.jsonl": english(1), "notes_*": "Brief."}
    assert project.reasons.count("chars_low") == 2
    assert not any(b"{language}" in content for content in project.exported_bytes().values())
