"""A stage's cache key has every setting that it does not opt out, and every file that they name."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, ClassVar

import polars as pl
import pytest

from corpus_assets.core.categories import BUILT_IN
from corpus_assets.core.columns import EDITED, Column, taken_names
from corpus_assets.core.context import Context
from corpus_assets.core.keys import Affects
from corpus_assets.core.stage import WHOLE_CONTEXT, Stage, measuring_key
from corpus_assets.recipe.registries import STAGES


class Forgetful(Stage):
    """It says nothing of what its results depend on."""

    columns: ClassVar = {}
    least: int = 1
    words: Path | None = None
    options: dict = {}
    bound: Annotated[int, Affects.DECISIONS] = 1
    url: Annotated[str, Affects.NOTHING] = ""


class Detached(Forgetful):
    ignores: ClassVar = WHOLE_CONTEXT


@pytest.fixture
def context(tmp_path):
    return Context(tmp_path, tmp_path / "store", seed=0, tokenizer="", language="english")


def test_a_setting_counts_unless_it_is_opted_out(context):
    def key(**settings):
        return measuring_key(Forgetful(**settings), context)

    assert len({key(), key(least=2), key(options={"a": 1}), key(options={"a": True})}) == 4
    assert key() == key(bound=2) == key(url="elsewhere") == key(keep_rate={"min": 0})


@pytest.mark.parametrize(
    ("settings", "file"),
    [
        ({"words": "list.txt"}, "list.txt"),
        ({"words": "lists"}, "lists/inner/a.txt"),
        ({"options": {"files": ["list.txt"]}}, "list.txt"),
        ({"options": {"model": "model"}}, "model/weights.bin"),
    ],
)
def test_the_content_of_a_named_file_counts_and_its_place_does_not(
    project, context, settings, file
):
    project.write("model/config.json", "{}")
    keys = []
    for content in ("one", "two", "one"):
        project.write(file, content)
        keys.append(measuring_key(Forgetful(**settings), context))
    assert keys[0] == keys[2] != keys[1]
    moved = project.folder.with_name(f"{project.folder.name}-moved")
    project.folder.rename(moved)
    assert measuring_key(Forgetful(**settings), replace(context, folder=moved)) == keys[0]


@pytest.mark.parametrize(
    "change", [{"seed": 1}, {"tokenizer": "a"}, {"category": BUILT_IN["sports"]}]
)
def test_the_context_counts_unless_it_is_opted_out(context, change):
    other = replace(context, **change)
    assert measuring_key(Forgetful(), context) != measuring_key(Forgetful(), other)
    assert measuring_key(Detached(), context) == measuring_key(Detached(), other)


def test_a_file_named_in_an_own_functions_arguments_makes_it_stale(project):
    code = """
from pathlib import Path
def unlisted(text, words):
    return text not in Path(__file__).with_name(words).read_text()
"""
    project.write("own.py", code)
    project.write("data/a.jsonl", ["one", "two"])
    project.recipe({"filter": {"function": "own.py:unlisted", "with": {"words": "list.txt"}}})
    for listed, left in (("one", "two"), ("two", "one")):
        project.write("list.txt", listed)
        assert project.build().texts == [left]


def test_the_key_is_taken_before_the_work(project):
    """So an edit during the build leaves the result out of date."""
    code = """
from pathlib import Path
def rewriting(text):
    Path(__file__).write_text("def rewriting(text): return False")
"""
    project.write("own.py", code)
    project.write("data/a.jsonl", ["one"])
    project.recipe({"filter": {"function": "own.py:rewriting"}}).build()
    assert project.reasons == [None] and project.build().reasons == ["rejected"]


def test_only_the_shared_columns_may_have_our_names():
    own = Column(pl.String, "Mine")
    names = ["id", "text", "kept", "reason", "judge", "split", "error", "quality", "source.url"]
    assert taken_names(dict.fromkeys([*names, "capitals"], own)) == names
    assert taken_names(EDITED) == []
    fixed = (stage for stage in STAGES.values() if isinstance(stage.columns, dict))
    assert not [name for stage in fixed for name in taken_names(stage.columns)]
