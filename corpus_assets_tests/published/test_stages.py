"""The filter sets in a build: reasons, bounds, languages and the documented examples."""

import re
from pathlib import Path

import polars as pl
import pytest
import yaml

from corpus_assets.core.context import Context
from corpus_assets.core.errors import CorpusError
from corpus_assets.core.languages import LANGUAGES
from corpus_assets.stages.published.c4 import C4
from corpus_assets.stages.published.fineweb import FineWeb
from corpus_assets.stages.published.fineweb2 import published
from corpus_assets.stages.published.gopher_quality import GopherQuality
from corpus_assets.stages.published.gopher_repetition import GopherRepetition
from corpus_assets.stages.rules import Rules
from corpus_assets_tests.project import english

DOCS = (Path(__file__).parents[2] / "docs" / "filters.md").read_text()
STAGES = [GopherRepetition(), GopherQuality(), C4(), FineWeb()]
ALL = ["gopher_repetition", "gopher_quality", "c4", "fineweb"]


def lines(count=8, form="The {} and the {}.", words=5):
    return "\n".join(
        form.format(english(seed, words), english(-seed - 1000, words)) for seed in range(count)
    )


GOOD = lines()
PROSE = yaml.safe_load(Path(__file__).with_name("prose.yaml").read_text())


def decided(stage, text, language="english"):
    context = Context(Path(), None, 0, "", language)
    measured = stage.measure(pl.DataFrame({"text": [text]}), context)
    return stage.decide(measured.with_columns(chars=len(text)), context).row(0)


@pytest.mark.parametrize(
    ("kind", "text", "reason"),
    [
        (GopherRepetition, "", "empty"),
        (GopherRepetition, "Buy\n\nBuy\n\nBuy\n\n" + GOOD, "dup_para_frac"),
        (GopherRepetition, f"{GOOD}\n\n{GOOD}\n\nA\n\nB", "dup_para_char_frac"),
        (GopherRepetition, "Buy\n" * 6 + GOOD, "dup_line_frac"),
        (GopherRepetition, (english(1, 50) + "\n") * 2 + GOOD, "dup_line_char_frac"),
        (GopherRepetition, "Too short", "top_2_gram"),
        (GopherRepetition, english(1, 14), "top_3_gram"),
        (GopherRepetition, english(1, 22), "top_4_gram"),
        (GopherRepetition, (english(1, 60) + " ") * 2, "duplicated_5_n_grams"),
        (GopherQuality, lines(3), "gopher_short_doc"),
        (GopherQuality, "word " * 100_001, "gopher_long_doc"),
        (GopherQuality, "to be " * 30, "gopher_below_avg_threshold"),
        (GopherQuality, "extraordinary " * 60, "gopher_above_avg_threshold"),
        (GopherQuality, GOOD + " #tag" * 20, "gopher_too_many_hashes"),
        (GopherQuality, GOOD + " well…" * 20, "gopher_too_many_ellipsis"),
        (GopherQuality, lines(form="- The {} and the {}."), "gopher_too_many_bullets"),
        (GopherQuality, lines(form="The {} and the {}..."), "gopher_too_many_end_ellipsis"),
        (GopherQuality, GOOD + " 1999" * 30, "gopher_below_alpha_threshold"),
        (GopherQuality, english(1), "gopher_enough_stop_words"),
        (C4, GOOD + "\nLorem ipsum dolor sit amet.", "lorem_ipsum"),
        (C4, GOOD + "\nThe set {1, 2} is small.", "curly_bracket"),
        (C4, lines(4), "too_few_sentences"),
        (FineWeb, " \n", "empty"),
        (FineWeb, lines(form="The {} and the {}. "), "line_punct_ratio"),
        (FineWeb, lines(words=1), "short_line_ratio"),
        (FineWeb, f"{GOOD}\n{lines(1)}", "char_dup_ratio"),
        (FineWeb, GOOD.replace("\n", "\n" * 6), "list_ratio"),
    ],
    ids=lambda value: value[:28] if isinstance(value, str) else None,
)
def test_each_reason(kind, text, reason):
    assert decided(kind(), GOOD) == (None, None)
    assert decided(kind(), text)[0] == reason
    rule = next(rule for rule in kind.rules if rule.reason == reason)
    assert decided(kind(**{rule.side: {rule.column: None}}), text)[1] != decided(kind(), text)[1]


def test_the_detail_and_the_remedy_name_the_bound():
    assert decided(GopherQuality(), lines(3)) == ("gopher_short_doc", "words 39 < 50")
    assert "`min: {words: null}`" in GopherQuality().remedy("gopher_short_doc")
    assert "`terminal_punctuation: false`" in C4().remedy(None)


def test_c4_never_keeps_an_empty_document():
    assert decided(C4(min={"sentences": None}), "Home\nAbout") == ("empty", "no line is left")


@pytest.mark.parametrize("language", PROSE)
def test_prose_in_other_languages_is_kept(language):
    stages = [GopherRepetition(), GopherQuality(min={"words": 15}), C4(), FineWeb()]
    assert [decided(stage, PROSE[language], language) for stage in stages] == [(None, None)] * 4
    assert decided(GopherRepetition(), PROSE[language] * 5, language)[0] is not None


def test_c4_can_be_turned_on_for_another_language():
    assert decided(C4(all_languages=True), PROSE["finnish"], "finnish")[1] == "sentences 1 < 5"


def test_stop_words_are_asked_for_only_where_there_is_a_list():
    text, least = PROSE["finnish"], {"words": 15, "stop_words_found": 3}
    assert decided(GopherQuality(min=least), text, "finnish") == (None, None)
    own = GopherQuality(min=least, stop_words=["ja", "oli", "on"])
    assert decided(own, text, "finnish")[1] == "stop_words_found 2 < 3"


def test_bounds_go_by_language_unless_the_recipe_gives_them():
    assert published().keys() <= LANGUAGES.keys()
    assert FineWeb().bounds("chinese") == [
        ("filled_lines", "min", 1),
        ("line_punct_ratio", "min", 0.106),
        ("char_dup_ratio", "max", 0.1),
        ("list_ratio", "max", 0.178),
    ]
    assert ("short_line_ratio", "max", 0.5) in FineWeb(max={"short_line_ratio": 0.5}).bounds("thai")
    assert "`list_ratio` ≤ 0.7," in FineWeb(max={"list_ratio": 0.7}).describe()


def test_columns_are_distinct_and_documented():
    names = [name for stage in [*STAGES, Rules()] for name in stage.columns]
    assert len(names) == len(set(names))
    for stage in STAGES:
        for rule in stage.rules:
            if not re.search(r"_(3|[6-9])_", rule.reason):  # the page gives these as a range
                assert f"`{rule.column}`" in DOCS and f"`{rule.reason}`" in DOCS


@pytest.mark.parametrize(
    ("bounds", "message"),
    [
        ({"min": {"word": 5}}, "Did you mean `words`"),
        ({"min": {"hash_ratio": 0.1}}, "`hash_ratio` has a `max` only"),
        ({"min": {"words": 9}, "max": {"words": 5}}, "no `words` is at least 9"),
    ],
)
def test_a_wrong_bound_is_refused(project, bounds, message):
    project.write("data/a.jsonl", [GOOD])
    with pytest.raises(CorpusError, match=message):
        project.recipe({"gopher_quality": bounds}).pipeline()


def test_a_build_edits_audits_and_explains(project, capsys):
    menu = {"id": "menu", "text": f"Home\n\n{GOOD}[1]\nThis site uses cookies."}
    project.write("data/a.jsonl", [menu, {"id": "short", "text": lines(3)}])
    project.recipe("rules", *ALL).build()
    assert project.texts == [GOOD]
    assert project.reasons == [None, "gopher_short_doc"]
    audit = pl.read_parquet(project.export / "audit" / "*.parquet")
    assert audit.select("kind", "line").rows() == [("no_terminal_punctuation", 1), ("policy", 11)]
    project.corpus("why", "short")
    assert "words 39  (min 50, not met; max 100,000)" in capsys.readouterr().out


def test_moving_a_bound_measures_nothing_again(project, monkeypatch):
    project.write("data/a.jsonl", [GOOD, lines(3)])
    assert project.recipe("gopher_quality").build().reasons == [None, "gopher_short_doc"]
    monkeypatch.setattr(GopherQuality, "measure", None)
    assert project.recipe({"gopher_quality": {"min": {"words": 30}}}).build().reasons == [None] * 2


@pytest.mark.parametrize("example", re.findall(r"```yaml\n(.*?)```", DOCS, re.S))
def test_the_documented_examples(project, example):
    project.write("data/english/a.jsonl", [GOOD, "Too short"])
    project.write("data/chinese/a.jsonl", [PROSE["chinese"]])
    stages = yaml.safe_load(example)["stages"]
    source = {"path": "data", "language": "auto"}
    project.recipe(*stages, languages=["chinese", "english"], sources=[source]).build()
    assert sorted(project.texts) == [GOOD, PROSE["chinese"]]
