"""Any language can be a partition, and every stage treats its text fairly."""

import random
import re
import unicodedata
from collections import Counter
from pathlib import Path

import langcodes
import polars as pl
import pytest
import regex
import yaml
from langcodes.data_dicts import NORMALIZED_MACROLANGUAGES

from corpus_assets.core.categories import BUILT_IN
from corpus_assets.core.errors import CorpusError
from corpus_assets.core.languages import LANGUAGES, known_codes, language_named
from corpus_assets.llm import rubric as rubrics
from corpus_assets.llm.question import prompt_text
from corpus_assets.llm.rubric import instructions
from corpus_assets.readers.chats import dialogue
from corpus_assets.recipe.load import load_recipe
from corpus_assets.text.statistics import statistics
from corpus_assets_tests.languages import NOTES

DOCS = (Path(__file__).parents[2] / "docs" / "languages.md").read_text()
OTHERS = [name for name in NOTES if name not in ("chinese", "english")]


def shuffled(language, seed, count=300):
    """A long text of the note's words, or of its graphemes where it has no spaces."""
    spaced, note = LANGUAGES[language].spaced, NOTES[language]
    parts = regex.findall(r"[\p{L}\p{M}]+" if spaced else r"(?=\p{L})\X", note)
    return (" " * spaced).join(random.Random(seed).choices(parts, k=count if spaced else 3 * count))


def test_names_are_folders_and_no_spelling_has_two_meanings():
    assert all(re.fullmatch("[a-z_]+", name) for name in LANGUAGES)
    rows = LANGUAGES.values()
    spellings = Counter(each for row in rows for each in (row.name, row.code, *row.spellings))
    assert set(spellings.values()) == {1}
    assert f"{len(LANGUAGES)} languages" in DOCS
    for row in rows:  # both engines have to know the script
        assert not pl.Series(["1"]).str.contains(rf"\p{{{row.script}}}")[0]
        assert not regex.search(rf"\p{{{row.script}}}", "1")


@pytest.mark.parametrize(
    ("name", "spellings"),
    [
        ("german", ["German", "de", "deu_Latn", "ger", "de-CH"]),
        ("chinese", ["zh-Hant", "cmn_Hani", "中文"]),
        ("haitian_creole", ["Haitian Creole", "haitian_creole", "ht"]),
        ("scottish_gaelic", ["scots_gaelic", "gd"]),
        ("norwegian", ["no", "nob_Latn"]),
        ("hebrew", ["he", "iw"]),
        (None, ["", "klingon", "und"]),
    ],
)
def test_spellings(name, spellings):
    assert {language_named(each) for each in spellings} == {name}


def test_an_unknown_language_gets_a_short_error(project):
    project.write("data/a.jsonl", ["Text."])
    with pytest.raises(CorpusError, match="Did you mean `japanese`"):
        project.recipe(languages=["japanes"]).pipeline()
    with pytest.raises(CorpusError, match="its ISO code") as error:
        project.recipe(languages=["qqqq"]).pipeline()
    assert "zulu" not in str(error.value)


def test_the_documented_recipe_files_each_text_and_keeps_it(project, capsys):
    project.write(
        "data/a.jsonl", [NOTES[name] for name in ("german", "japanese", "english", "thai")]
    )
    project.write("recipe.yaml", re.search(r"```yaml\n(.*?)```", DOCS, re.S)[1])
    assert project.corpus("build") == 0
    kept = pl.read_parquet(project.folder / "build/notes/export/parquet/*.parquet")
    assert dict(kept.select("language", "text").rows()) == {
        name: NOTES[name] for name in ("german", "japanese", "english")
    }
    said = " ".join(capsys.readouterr().err.split())
    warning = (
        "The embedded judge has no model for German or Japanese, and keeps that text unjudged."
    )
    assert said.count("no model") == 1 and warning in said and warning in DOCS


def test_every_stage_keeps_good_text_in_every_language(project):
    project.write("data/a.jsonl", list(NOTES.values()))
    judge = {"judge": {"min_quality": "high", "only": {"language": OTHERS}}}
    rules = {"rules": {"min": {"alnum_ratio": 0.7, "num_words": 18}, "max": {"num_words": 60}}}
    stages = ["language_id", rules, "ocr_quality", "strip_footers", judge, "dedup"]
    sources = [{"path": "data", "category": "sports"}]
    keys = {"categories": ["sports"], "sources": sources, "exports": ["parquet", "raw_text"]}
    project.recipe(*stages, languages=[*NOTES, "welsh"], **keys).build()
    assert dict(project.kept.select("language", "text").rows()) == NOTES
    judges = {row["language"]: row["judge"] for row in project.rows("raw_text")}
    assert judges["thai"] == "none: the embedded judge has no model for Thai"
    _, header, card = (project.export / "README.md").read_text().split("---\n", 2)
    assert " ".join(yaml.safe_load(header)["language"]) == "en zh de fr ru ja ko th ar hi"
    assert "no model for German, French" in card and "Welsh" not in card


def test_a_mixtures_plain_files_can_be_in_any_languages(project):
    project.write("data/a.jsonl", [NOTES["german"], NOTES["thai"]])
    mixture = {
        "name": "mix",
        "output": "out",
        "tokenizer": "openai-community/gpt2",
        "components": {"notes": {"path": "data/*.jsonl", "languages": ["de", "thai"]}},
        "phases": {"only": {"tokens": 100, "shares": {"notes": 1}}},
    }
    [component] = load_recipe(project.write("recipe.yaml", yaml.safe_dump(mixture))).components
    assert [each.language for each in component.partitions] == ["german", "thai"]


def test_marks_are_letters():
    texts = ["किताबें", "ที่นี่", "كَتَبَ", unicodedata.normalize("NFD", "Việt")]
    found = statistics(pl.Series(texts)).select("num_words", "alnum_ratio", "special_char_ratio")
    assert found.rows() == [(1, 1, 0)] * 4


@pytest.mark.parametrize("language", ["japanese", "thai", "korean", "hindi", "arabic"])
def test_near_copies_go_and_other_texts_of_the_same_words_stay(project, language):
    text = shuffled(language, 0)
    edited = text[:200] + text[206:600] + NOTES[language][:6] + text[600:]
    project.write("data/a.jsonl", [text, edited, shuffled(language, 1)])
    sources = [{"path": "data", "language": language}]
    project.recipe("dedup", languages=[language], sources=sources).build()
    assert project.reasons == [None, "duplicate_near", None]


def test_marks_tell_texts_apart(project):
    texts = ["दिन", "दान", "ข้าว", "ข่าว", "かき", "かぎ", "schon", "schön"]
    project.write("data/a.jsonl", texts)
    project.recipe("dedup", sources=[{"path": "data", "language": "english"}]).build()
    assert project.texts == texts


@pytest.mark.parametrize("language", ["japanese", "korean", "thai", "hindi", "russian"])
def test_a_test_item_is_found_but_a_phrase_of_it_is_not(project, language):
    item = NOTES[language][: len(NOTES[language]) // 2]
    project.write("test.jsonl", [{"question": item}])
    around = shuffled(language, 0, 30)
    texts = [f"{around} {item} {around}", f"{around} {item[: len(item) * 6 // 10]}", around]
    project.write("data/a.jsonl", texts)
    stage = {"decontaminate": {"against": [{"path": "test.jsonl", "text": "question"}]}}
    sources = [{"path": "data", "language": language}]
    project.recipe(stage, languages=[language], sources=sources).build()
    assert project.reasons == ["contaminated", None, None]


def test_a_sentence_with_an_address_is_no_footer(project):
    lines = {
        "japanese": "くわしいことは https://example.org/a をごらんください。",
        "thai": "วิศวกรบันทึกระดับน้ำไว้ที่ https://example.org/a ทุกวันตลอดทั้งสัปดาห์",
        "hindi": "इंजीनियरों ने हर दिन का स्तर https://example.org/a पर लिखा।",
    }
    texts = [f"{NOTES[name]}\n" * 9 + line for name, line in lines.items()]
    project.write("data/a.jsonl", [f"{text}\nwww.example.org" for text in texts])
    project.recipe("strip_footers", languages=list(lines)).build()
    assert project.texts == texts


def test_ocr_noise_is_noticed_in_another_language(project):
    clean, rng = " ".join([NOTES["russian"]] * 4), random.Random(0)
    noisy = "".join(rng.choice("ъыщ1") if rng.random() < 0.4 and c != " " else c for c in clean)
    project.write("data/a.jsonl", [clean, noisy])
    sources = [{"path": "data", "language": "russian"}]
    project.recipe("ocr_quality", languages=["russian"], sources=sources).build()
    assert project.reasons == [None, "ocr_score_low"]


@pytest.mark.parametrize(
    ("language", "label"),
    [("chinese", "用户："), ("japanese", "ユーザー："), ("korean", "사용자: "), ("thai", "User: ")],
)
def test_a_chats_speakers_suit_its_language(language, label):
    assert dialogue([{"role": "user", "content": NOTES[language]}]) == label + NOTES[language]


@pytest.mark.parametrize("name", ["industry", "technical"])
def test_a_built_in_rubric_asks_for_the_partitions_language(name):
    rubric = prompt_text(name, Path(), rubrics.BUILT_IN)
    asked = {each: instructions(rubric, BUILT_IN["general"], True, each) for each in NOTES}
    assert asked["german"].startswith("You choose German ")
    assert asked["chinese"] == asked["english"] and "Chinese and English" in asked["english"]


def test_the_table_of_codes_says_what_langcodes_does():
    def told(code):
        tag = langcodes.Language.get(code, normalize=False)
        varieties = [each for each, whole in NORMALIZED_MACROLANGUAGES.items() if whole == code]
        codes = dict.fromkeys([tag.to_alpha3("T"), tag.to_alpha3("B"), *varieties])
        return [langcodes.get(code).maximize().script or "Latn", *codes]

    assert known_codes() == {row.code: told(row.code) for row in LANGUAGES.values()}
