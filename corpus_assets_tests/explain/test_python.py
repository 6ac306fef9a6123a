import re
from pathlib import Path

import polars as pl
import pytest
import yaml

from corpus_assets import open_corpus
from corpus_assets.core.errors import CorpusError

DOCS = (Path(__file__).parents[2] / "docs" / "python.md").read_text()


def test_survivors_of_any_stage_and_the_ledger_are_lazy_frames(corpus):
    opened = open_corpus(corpus.path)
    assert opened.stages == ["documents", "rules", "truncate", "judge", "dedup"]
    assert opened.ledger().collect().equals(corpus.ledger)
    longest = [
        opened.survivors(stage).select(pl.col("chars").max()).collect().item()
        for stage in ("rules", "truncate")
    ]
    assert longest[0] == 276 and longest[1] <= 200
    assert sorted(opened.survivors().collect()["text"]) == sorted(corpus.texts)
    high = (
        opened.survivors().filter(quality="high", language="english").select("id").head(3).collect()
    )
    assert high["id"].to_list() == ["en2", "en3", "en4"]
    with pytest.raises(CorpusError, match="`rules`"):
        opened.survivors("rule")


def test_the_documented_functions_become_stages(project, monkeypatch):
    reading, functions = re.findall(r"```python\n(.*?)```", DOCS, re.S)[:2]
    project.write("cleaning.py", functions)
    project.write("data/a.jsonl", ["5 mm and 2 kg【编辑:某】", "only 5 mm"])
    project.recipe(
        "rules", *yaml.safe_load(re.search(r"```yaml\n(.*?)```", DOCS, re.S)[1])["stages"]
    )
    assert project.corpus("build") == project.corpus("report") == 0 and project.texts == [
        "5 mm and 2 kg"
    ]
    assert project.ledger.select("stage", "reason", "detail").row(1) == (
        "has_units",
        "no_units",
        "1 of 2",
    )
    assert 'id="stage-without_byline"' in (project.output / "report.html").read_text()
    project.write("cleaning.py", functions.replace("found < least", "found > least"))
    assert len(project.build().texts) == 2
    monkeypatch.chdir(project.folder)
    exec(reading, {})


@pytest.mark.parametrize(
    ("function", "words"),
    [
        ("own.py:chek", "Did you mean `check`"),
        ("none.py:check", "no file `none.py`"),
        ("own.py:check", r"failed on document 7 \(own.py, line 2\): ZeroDivisionError"),
        ("own.py:count", "returned a int"),
    ],
)
def test_a_wrong_function_is_explained(project, function, words):
    project.write("own.py", "def check(text):\n    return 1 / 0\ndef count(text):\n    return 1\n")
    project.write("data/a.jsonl", [{"id": 7, "text": "text"}])
    with pytest.raises(CorpusError, match=words):
        project.recipe({"filter": {"function": function}}).build()


def test_a_filter_may_answer_in_numpy_and_its_reason_leaks_nothing(project):
    project.write("data/a.jsonl", ["kept", "no", "from zed@example.com"])
    code = "import numpy\ndef f(text): return text if '@' in text else numpy.int8(len(text)) > 2"
    project.write("own.py", code)
    project.recipe({"filter": {"function": "own.py:f"}}, "redact").build()
    assert project.ledger["reason"].to_list() == [None, "rejected", "from [EMAIL]"]
