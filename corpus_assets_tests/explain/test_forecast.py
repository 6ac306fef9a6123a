import json

import pytest

from corpus_assets.store.files import Store


def diff(project, capsys, *options):
    assert project.corpus("diff", "--json", *options) == 0
    found = json.loads(capsys.readouterr().out)
    return found, {each["language"]: (each["gained"], each["lost"]) for each in found["partitions"]}


def built_changes(project):
    before = set(project.ledger.filter("kept").select("language", "id").rows())
    after = set(project.build().ledger.filter("kept").select("language", "id").rows())
    return {
        language: tuple(
            [sum(each[0] == language for each in moved)] * 2
            for moved in (after - before, before - after)
        )
        for language in ("chinese", "english")
    }


def test_a_tightened_bound_is_forecast_exactly_from_no_text_but_samples(
    corpus, capsys, monkeypatch
):
    stored = {path: path.stat().st_mtime_ns for path in corpus.output.rglob("*.*")}
    read, texts = Store.read_table, []
    with monkeypatch.context() as patched:
        patched.setattr(
            Store,
            "read_table",
            lambda s, f, c=None: texts.append("text" in (c or [])) or read(s, f, c),
        )
        found, changes = diff(corpus.with_bounds(least=60), capsys)
    assert (
        sum(texts) <= 4
        and {path: path.stat().st_mtime_ns for path in corpus.output.rglob("*.*")} == stored
    )
    assert changes == built_changes(corpus) and changes["chinese"] == ([0, 0], [10, 10])
    assert (
        found["most_llm_calls"] == 0 and "rules: chars 5" in found["partitions"][0]["samples"][0][2]
    )


def test_a_copy_takes_the_place_of_a_survivor_that_goes(project, capsys):
    project.write("data/a.jsonl", [{"text": "same", "stars": 3}, {"text": "SAME", "stars": 5}])
    project.recipe({"rules": {"min": {"stars": 1}}}, "dedup").build()
    project.recipe({"rules": {"min": {"stars": 4}}}, "dedup")
    assert diff(project, capsys)[1] == {"english": ([1, 1], [1, 1])}


def test_a_loosened_bound_gives_bounds_and_the_llm_calls(corpus, capsys, vllm):
    asked = len(vllm.requests)
    found, changes = diff(corpus.with_bounds(least=1), capsys)
    assert changes == {"chinese": ([0, 5], [0, 7]), "english": ([0, 2], [0, 7])}
    assert found["unmeasured"] == {"truncate": 7} and len(vllm.requests) == asked
    assert diff(corpus, capsys, "--measure")[0]["unmeasured"] == {"judge": 7}
    assert corpus.corpus("diff") == 0 and "New LLM calls: at most 7" in capsys.readouterr().out
    corpus.build()
    assert len(vllm.requests) - asked == found["most_llm_calls"] == 7


def test_measuring_makes_it_exact_without_a_judge(corpus, capsys):
    corpus.with_bounds(least=1, judge=False)
    corpus.write("data/english/b.jsonl", [{"id": "new", "text": "A new one."}])
    assert diff(corpus, capsys, "--measure")[1] == built_changes(corpus)


@pytest.mark.parametrize(
    ("least", "words"), [(50, "No document would"), (9999, "would stop at `rules`")]
)
def test_no_change_and_a_failing_check_are_said(corpus, capsys, least, words):
    assert corpus.with_bounds(least=least).corpus("diff") == 0 and words in capsys.readouterr().out


def test_the_bounds_allow_for_a_new_copy_that_displaces_a_survivor(project, capsys):
    rows = [{"text": "same", "stars": 0}, {"text": "same", "stars": 5}, {"text": "b", "stars": 5}]
    project.write("data/a.jsonl", rows)
    rules = {"rules": {"min": {"stars": 1}}}
    project.recipe(rules, "dedup").build()
    project.recipe("dedup", rules)
    least, most = diff(project, capsys)[1]["english"][1]
    assert least <= built_changes(project)["english"][1][0] == 1 <= most
