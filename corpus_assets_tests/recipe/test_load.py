import subprocess
import sys
import textwrap

import pytest

from corpus_assets.core.errors import CorpusError
from corpus_assets.core.partitions import Scope
from corpus_assets.recipe.load import load_recipe

HEAD = "name: test\ncategories: [sports, general]\n"
SOURCES = "sources: [data/*.jsonl]\n"


@pytest.mark.parametrize(
    ("rest", "words"),
    [
        (SOURCES + "stagse: []", ["line 4", "stagse", "`stages`"]),
        (SOURCES + "stages:\n- rule", ["line 5", "stages[0]", "`rules`"]),
        (SOURCES + "stages:\n- rules:\n    on_nul: keep", ["line 6", "`on_null`"]),
        (SOURCES + "stages:\n- rules:\n    overides: []", ["line 6", "`overrides`"]),
        (SOURCES + "stages:\n- rules:\n  min: {chars: 1}", ["line 5", "Indent"]),
        (SOURCES + "stages:\n- rules: {min: {chars: 9}, max: {chars: 3}}", ["at least 9"]),
        (SOURCES + "stages:\n- rules: {min: {chars: many}}", ["min.chars", "'many'"]),
        (SOURCES + "stages:\n- rules: {min: {char: 5}}", ["line 5", "`chars`"]),
        (SOURCES + "stages:\n- rules: {min: {scor: 5}}", ["min.scor", "`score`"]),
        (SOURCES + "stages:\n- rules: {max: {perplexity: 5}}", ["never computed"]),
        (SOURCES + "stages:\n- rules: {only: {category: sprots}}", ["only.category", "`sports`"]),
        (
            SOURCES + "stages:\n- truncate:\n    overrides:\n"
            "    - where: {language: chinese}\n      max_char: 5",
            ["line 8", "overrides[0].max_char", "`max_chars`"],
        ),
        (SOURCES + "stages:\n- dedup: {by: [txt]}", ["by[0]", "`text`"]),
        (SOURCES + "stages: [rules, rules]", ["stages[1]", "another `name`"]),
        (SOURCES + "stages:\n- judge: {url: 'http://127.0.0.1:1'}", ["backend: vllm"]),
        (SOURCES + "stages:\n- judge: {backend: vllm, rubric: tecnical}", ["`technical`"]),
        (SOURCES + "stages:\n- judge: {backend: vllm, url: 'http://a:b@c'}", ["VLLM_API_KEY"]),
        (SOURCES + "exports: [raw-text]", ["line 4", "`raw_text`"]),
        (SOURCES + "languages: [englsh]", ["languages[0]", "`english`"]),
        (SOURCES + "schedule: '0 25 * * *'", ["line 4", "out of range"]),
        (SOURCES + "schedule: '0 2 * * foo'", ["line 4", "is no cron line"]),
        (SOURCES + "schedule: {cron: '@daily', timezone: Asia/Shangai}", ["`Asia/Shanghai`"]),
        (SOURCES + "seed: 1\nseed: 2", ["line 5", "also set on line 4"]),
        (SOURCES + "output: gs://bucket/x", ["local folder"]),
        ("sources:\n- path: {category}/a.jsonl", ["line 4", "quote"]),
        ("sources:\n- path: data/{categroy}/a", ["line 4", "`category`"]),
        ("sources:\n- path: data/*.json", ["line 4", "matches no file", "`a.jsonl`"]),
        ("sources:\n- {path: data, category: gaming}", ["sources[0].category", "Add it"]),
        ("sources:\n- {path: data, category: {colum: x}}", ["`column`"]),
        ("sources:\n- {path: data, text: txt}", ["sources[0].text", "`text`"]),
        ("sources:\n- {path: data, id: url}", ["sources[0].id", "score"]),
        ("sources:\n- {path: data, where: {scroe: 1}}", ["where.scroe", "`score`"]),
        ("sources:\n- {path: data, encoding: gb1830}", ["`gb18030`"]),
        ("", ["sources: is required"]),
    ],
)
def test_a_wrong_recipe_names_the_place_and_the_fix_before_any_work(project, capsys, rest, words):
    project.write("data/a.jsonl", [{"text": "Some text.", "score": 1}])
    project.write("recipe.yaml", HEAD + rest)
    assert project.corpus("build") == 1
    message = capsys.readouterr().err
    assert [word for word in words if word not in message] == [], message
    assert sorted(path.name for path in project.folder.iterdir()) == ["data", "recipe.yaml"]


def test_an_unknown_category_suggests_a_built_in_one(project):
    with pytest.raises(CorpusError, match=r"categories\[1\].*`automobile`"):
        project.recipe(categories=["sports", "automobiles"]).pipeline()


def test_later_overrides_win_key_by_key(project):
    rules = {
        "min": {"chars": 10, "alnum_ratio": 0.5},
        "overrides": [
            {"where": {"language": "chinese"}, "min": {"chars": 20}, "max": {"chars": 90}},
            {"where": {"category": "sports"}, "min": {"chars": 30, "alnum_ratio": None}},
        ],
    }
    project.recipe({"rules": rules}, languages=["zh", "en"], categories=["sports", "general"])
    stages = load_recipe(project.path).stages[0].by_scope
    assert stages[Scope("general", "chinese")].min == {"chars": 20, "alnum_ratio": 0.5}
    assert stages[Scope("sports", "chinese")].bounds() == [
        ("chars", "min", 30),
        ("chars", "max", 90),
    ]
    assert stages[Scope("general", "english")].max == {}


def test_own_categories_stand_beside_built_in_ones(project):
    science = {"science": {"description": "Physics"}, "sports": None}
    found = load_recipe(project.recipe(categories=science).path).categories
    assert [(each.name, bool(each.description)) for each in found.values()] == [
        ("science", True),
        ("Sports", True),
    ]


def test_editing_after_dedup_is_warned_of(project):
    assert "can reappear" in load_recipe(project.recipe("dedup", "truncate").path).warnings[0]
    assert load_recipe(project.recipe("truncate", "dedup").path).warnings == []


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_recipe_saved_on_windows_loads(project, encoding):
    project.write("recipe.yaml", f"# 语料\n{HEAD}{SOURCES}".replace("\n", "\r\n").encode(encoding))
    assert load_recipe(project.path).name == "test"


def test_a_recipe_loads_without_the_heavy_libraries(project):
    script = f"""
        import sys
        from corpus_assets.recipe.load import load_recipe
        load_recipe({str(project.recipe("rules", "judge", "dedup").path)!r})
        assert not {{"dagster", "torch", "numba", "pandera"}} & set(sys.modules)
    """
    subprocess.run([sys.executable, "-c", textwrap.dedent(script)], check=True)
