import json

import polars as pl
import pytest

from corpus_assets.core.errors import CorpusError
from corpus_assets_tests.fake_vllm import completion
from corpus_assets_tests.project import chinese, english
from corpus_assets_tests.selection.topics import WORDS, mixed

FIELDS = {"edu": {"type": "integer", "min": 0, "max": 5}, "summary": {"type": "string"}}
PROMPT = "Rate this {language} text on {category}: {text}"


def stage(vllm, **settings):
    return {"annotate": {"prompt": PROMPT, "fields": FIELDS, "url": vllm.url} | settings}


def answering(vllm, fields):
    vllm.answer = lambda document: completion(json.dumps(fields(document)))


def test_fields_become_typed_columns_that_rules_can_name(project, vllm):
    project.write("data/a.jsonl", ["good one", "bad one", "good two"])
    fields = FIELDS | {
        "ok": "boolean",
        "weight": "number",
        "reason": ["x", "y"],
        "category": "string",
    }
    rest = {"summary": "摘要", "weight": 1, "reason": "y", "category": "mine"}
    answering(vllm, lambda text: {"edu": 4 * ("good" in text), "ok": "two" in text} | rest)
    rules = {"rules": {"min": {"edu": 3, "ok": 1}}}
    project.recipe(stage(vllm, fields=fields), rules, exports=["parquet", "raw_text"]).build()
    assert project.reasons == ["ok_low", "edu_low", None]
    row = project.kept.drop("id", "text", "language").row(0, named=True)
    assert row == rest | {"category": "general", "source_category": "mine", "edu": 4, "ok": True}
    assert project.kept.schema["weight"] == pl.Float64
    assert project.rows("raw_text")[0]["meta"]["edu"] == 4
    request = vllm.requests[0]
    assert request["messages"][0]["content"].startswith("Rate this English text on ")
    assert "one" not in request["messages"][0]["content"].split("Reply")[0]
    schema = request["response_format"]["json_schema"]["schema"]["properties"]
    assert schema["edu"] == {"type": "integer", "minimum": 0, "maximum": 5}
    assert schema["summary"]["maxLength"] == 300 and schema["reason"]["enum"] == ["x", "y"]


def test_answers_are_stored_until_the_prompt_changes(project, vllm):
    project.write("data/a.jsonl", ["one", "two", "one"])
    project.write("edu.md", "Rate it.\r\nFairly.".encode("utf-16"))
    answering(vllm, lambda _: {"edu": 1, "summary": "s"})
    project.recipe(stage(vllm, prompt="edu.md")).build()
    project.write("edu.md", "Rate it.\nFairly.")
    project.write("data/b.jsonl", ["two", "three"])
    assert len(project.build().kept) == 5 and len(vllm.requests) == 3
    project.write("edu.md", "Rate it anew.")
    assert len(project.build().kept) == 5 and len(vllm.requests) == 6


@pytest.mark.parametrize("wrong", [{"edu": 9}, {"edu": 2.5}, {"edu": "high"}, {"summary": None}])
def test_a_wrong_answer_is_never_a_value_and_is_asked_for_again(project, vllm, wrong):
    project.write("data/a.jsonl", ["one", "two"])
    right = {"edu": 1, "summary": "s"}
    answering(vllm, lambda text: right | wrong if "two" in text else right)
    project.recipe(stage(vllm, retries=0)).build()
    assert project.check("annotate", "answers").blocks
    project.recipe(stage(vllm, retries=0, max_no_answer=1)).build()
    assert (
        project.reasons == [None, "no_answer"] and f"`{min(wrong)}`" in project.ledger["detail"][1]
    )
    answering(vllm, lambda _: right)
    assert project.build().kept["edu"].to_list() == [1, 1]


def test_redact_masks_what_the_llm_has_quoted(project, vllm):
    project.write("data/a.jsonl", ["Write to li.wei@corp-mail.com today."])
    for word in ("Mail", "Ask"):
        answering(vllm, lambda _, word=word: {"edu": 1, "summary": f"{word} li.wei@corp-mail.com"})
        project.recipe(stage(vllm, prompt=f"{word} it."), "redact").build()
        assert project.kept["summary"][0].startswith(word) and "@" not in project.kept["summary"][0]


def test_the_educational_prompt_is_in_each_partitions_language(project, vllm):
    project.write("data/a.jsonl", [chinese(1), "The water in the lake is cold in the winter."])
    answering(vllm, lambda _: {"edu_reason": "Clear.", "edu": 3})
    settings = {"prompt": "educational", "url": vllm.url}
    project.recipe({"annotate": settings}, languages=["chinese", "english"]).build()
    assert project.kept["edu"].to_list() == [3, 3]
    assert sorted(each["messages"][0]["content"][:4] for each in vllm.requests) == [
        "Rate",
        "请评估认",
    ]


def test_judge_try_shows_answers_that_the_build_then_reuses(project, vllm, capsys):
    project.write("data/a.jsonl", [english(n) for n in range(10)])
    answering(vllm, lambda _: {"edu": 2, "summary": "Words."})
    assert project.recipe(stage(vllm)).corpus("judge try", "--documents", "4") == 0
    printed = capsys.readouterr().out
    assert "edu: 2; summary: Words." in printed and "tokens: 4,500 in prompts" in printed
    assert len(project.build().kept) == len(vllm.requests) == 10


def by_subject(document):
    return {
        "edu": 1 + 3 * any(word in document for word in WORDS["english"]["engines"]),
        "summary": "s",
    }


def test_a_student_scores_what_the_llm_is_not_asked(project, vllm):
    project.write("data/a.jsonl", mixed(engines=150, baking=150))
    answering(vllm, by_subject)
    distilled = stage(vllm, distill={"field": "edu", "sample": 100})
    project.recipe(distilled, {"select": {"by": "edu_estimate", "top": 0.5}}).build()
    assert len(vllm.requests) == 100
    assert project.kept["id"].str.starts_with("engines").all() and len(project.kept) == 150
    assert project.kept.schema["edu"] == pl.Int64 and project.kept["summary"].null_count() > 50
    figures = project.manifest("annotator").figures
    assert figures["english_held_out"] == 20 and figures["english_correlation"] > 0.9
    assert project.check("annotator", "agreement").passed


def test_a_student_that_cannot_learn_is_reported_and_equal_answers_make_none(project, vllm):
    project.write("data/a.jsonl", [english(n) for n in range(200)])
    answering(vllm, lambda text: {"edu": sum(text.encode()) % 6, "summary": "s"})
    distill = {"field": "edu", "sample": 150}
    project.recipe(stage(vllm, distill=distill)).build()
    assert not project.check("annotator", "agreement").passed
    answering(vllm, lambda _: {"edu": 3, "summary": "s"})
    project.recipe(stage(vllm, distill=distill, prompt="Rate it.")).build()
    assert project.kept["summary"].count() == 200 and set(project.kept["edu_estimate"]) == {3}
    assert not project.check("annotator", "agreement").passed


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"fields": {}}, "fields"),
        ({"fields": {"a.b": "string"}}, "names a column"),
        ({"fields": {"a": {"type": "string", "min": 1}}}, "does not go with"),
        ({"fields": {"a": {"type": "integer", "min": 3, "max": 1}}}, "above"),
        ({"fields": {"chars": "integer"}}, "is a statistic"),
        ({"prompt": "missing.md"}, "neither a file"),
        ({"distill": "summary"}, "numeric field"),
    ],
)
def test_wrong_settings_are_refused(project, vllm, settings, words):
    project.write("data/a.jsonl", ["one"])
    with pytest.raises(CorpusError, match=words):
        project.recipe(stage(vllm, **settings)).build()
