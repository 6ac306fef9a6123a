"""Suggestions for misspelt names, and numbers as people write them."""

import pytest

from corpus_assets.core.errors import CorpusError, suggest
from corpus_assets.core.numerals import written
from corpus_assets.recipe.load import load_recipe


@pytest.mark.parametrize(
    ("wrong", "choices"),
    [
        ("min_chars", ["max_chars"]),
        ("minchars", ["max_chars"]),
        ("max_overlap", ["min_overlap"]),
        ("not_in_domains", ["in_domains"]),
        ("in_domains", ["not_in_domains"]),
        ("ends_with", ["starts_with"]),
        ("stop_token", ["start_token"]),
        ("include", ["exclude"]),
        ("no_topic", ["topic"]),
    ],
)
def test_an_opposite_is_never_suggested(wrong, choices):
    assert suggest(wrong, choices).startswith("Choose from")


@pytest.mark.parametrize(
    ("wrong", "right"),
    [
        ("max_char", "max_chars"),
        ("minchars", "min_chars"),
        ("exlude", "exclude"),
        ("in_domain", "in_domains"),
        ("nto_in_domains", "not_in_domains"),
    ],
)
def test_a_misspelling_is_told_from_its_opposite(wrong, right):
    choices = ["min_chars", "max_chars", "exclude", "in_domains", "not_in_domains"]
    assert suggest(wrong, choices) == f"Did you mean `{right}`?"


@pytest.mark.parametrize(
    ("key", "advice"),
    [
        ("not_contains", "Write `not: {contains: …}`."),
        ("does_not_contain", "Write `not: {contains: …}`."),
        ("not_starts_with", "Write `not: {starts_with: …}`."),
        ("is_not", "Write `not: {is: …}`."),
        ("not_in_domain", "Did you mean `not_in_domains`?"),
        ("contain", "Did you mean `contains`?"),
    ],
)
def test_a_negated_condition_is_pointed_to_not(project, key, advice):
    project.recipe(sources=[{"path": "data", "where": {"title": {key: "draft"}}}])
    with pytest.raises(CorpusError) as error:
        load_recipe(project.path)
    assert str(error.value).endswith(advice)


@pytest.mark.parametrize(
    ("value", "words"),
    [(1e6, "1,000,000"), (12_000.5, "12,000.5"), (1930.0, "1930"), (1e-5, "0.00001")],
)
def test_numbers_are_written_out(value, words):
    assert written(value) == words


def test_the_card_and_the_ledger_have_no_exponents(project):
    project.write("data/a.jsonl", [{"text": "Rare words.", "odds": odds} for odds in (2e-6, 0.5)])
    project.recipe({"rules": {"min": {"odds": 0.00005}, "max": {"chars": 10**13}}}).build()
    assert project.ledger["detail"].to_list() == ["odds 0.000002 < 0.00005", None]
    account = (project.export / "DATA_CLEANING.md").read_text()
    assert "`odds` ≥ 0.00005" in account and "`chars` ≤ 10,000,000,000,000" in account
