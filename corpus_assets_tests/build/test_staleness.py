"""However a project is edited, a build gives the bytes of one from scratch."""

import json
import random
import shutil
from collections import Counter

import pytest

from corpus_assets import open_corpus
from corpus_assets.stages.decontaminate import index
from corpus_assets_tests.project import Project, english

# The filter can do what a user does during a build: `SAVE` lists files to save while it runs.
FUNCTION = """
import json, os
from pathlib import Path
from helpers import limits

def keep(text, words):
    if saves := os.environ.pop("SAVE", None):
        import saver
        saver.save(json.loads(saves))
    blocked = (Path(__file__).parent / words).read_text().split()
    return text[0] not in blocked and text[1] != {letter!r} and text[2] != limits.LETTER
"""
SAVER = """
from pathlib import Path
def save(files):
    for path, text in files.items():
        Path(path).write_text(text)
"""


class Edited:
    def __init__(self, project, seed):
        self.project, self.rng, self.made = project, random.Random(seed), 0
        self.settings = {"least": 50, "threshold": 0.8, "validation": 0.2, "seed": 0}
        project.write("saver.py", SAVER)
        project.write("helpers/__init__.py", "")
        for name, text in self.inputs().items():
            project.write(name, text)
        for _ in range(3):
            self.add_records()
            self.add_note()
        self.write_recipe()

    def inputs(self):
        def letter():
            return self.rng.choice("abcdefghiklmnoprstu")

        items = [{"question": self.text()} for _ in range(4)]
        return {
            "own.py": FUNCTION.format(letter=letter()),
            "helpers/limits.py": f"LETTER = {letter()!r}\n",
            "blocked.txt": f"{letter()} {letter()}",
            "tests.jsonl": "".join(json.dumps(item) + "\n" for item in items),
        }

    def write_recipe(self):
        now = self.settings
        self.project.recipe(
            {"rules": {"min": {"chars": now["least"]}}},
            {"filter": {"function": "own.py:keep", "with": {"words": "blocked.txt"}}},
            {"decontaminate": {"against": "tests.jsonl"}},
            {"dedup": {"threshold": now["threshold"], "by": ["text", "near", "paragraph"]}},
            {"split": {"validation": now["validation"]}},
            seed=now["seed"],
            exports=["parquet", "text"],
        )

    def text(self):
        """From a small stock, so that copies, near copies and test items turn up."""
        number = self.rng.randrange(40)
        return english(number, 15 + number) + self.rng.choice(
            ["", "", " end", f"\n\n{english(-0.5, 9)}"]
        )

    def records(self):
        ids = [{"id": self.rng.randrange(60)} if self.rng.random() < 0.6 else {} for _ in range(8)]
        return [each | {"text": self.text()} for each in ids]

    def name(self, suffix):
        self.made += 1
        return f"data/{self.rng.choice('xyz')}/{self.rng.randrange(100)}_{self.made}{suffix}"

    def some_file(self, pattern="*.*"):
        return self.rng.choice(sorted((self.project.folder / "data").rglob(pattern)))

    def add_records(self):
        self.project.write(self.name(".jsonl"), self.records())

    def add_note(self):
        for _ in range(3):
            self.project.write(self.name(".txt"), self.text())

    def replace_records(self):
        self.project.write(self.some_file("*.jsonl"), self.records())

    def add_a_line_on_top(self):
        path = self.some_file("*.jsonl")
        path.write_text(json.dumps({"text": self.text()}) + "\n" + path.read_text())

    def delete_a_note(self):
        self.some_file("*.txt").unlink()

    def rename(self):
        path = self.some_file()
        self.project.write(self.name(path.suffix), path.read_bytes())
        path.unlink()

    def change_a_setting(self):
        choices = {"least": [50, 120, 200], "threshold": [0.6, 0.8, 1], "validation": [0.2, 5]}
        name, values = self.rng.choice([*choices.items(), ("seed", [0, 1])])
        self.settings[name] = self.rng.choice(values)
        self.write_recipe()

    def change_an_input(self):
        self.project.write(*self.rng.choice(list(self.inputs().items())))

    def save_during_a_build(self, monkeypatch):
        """Half of the time, the edit is undone afterwards."""
        name, text = self.rng.choice(list(self.inputs().items()))
        before = (path := self.project.folder / name).read_text()
        self.add_records()
        self.add_records()
        monkeypatch.setenv("SAVE", json.dumps({str(path): text}))
        self.project.build()
        monkeypatch.delenv("SAVE", raising=False)
        if self.rng.random() < 0.5:
            path.write_text(before)


def from_scratch(project, folder):
    shutil.copytree(project.folder, folder, ignore=shutil.ignore_patterns("out"))
    return Project(folder).build().exported_bytes()


def kept_as_read(project):
    corpus = open_corpus(project.path)
    read = corpus.survivors("documents").select("key", "text").collect()
    return Counter(read.join(corpus.survivors().select("key").collect(), on="key")["text"])


@pytest.mark.parametrize("seed", range(3))
def test_after_any_edits_the_export_is_that_of_a_first_build_and_was_forecast(
    tmp_path, monkeypatch, capsys, seed
):
    project = Project(tmp_path / "project")
    edited = Edited(project, seed)
    edits = [edited.add_records, edited.add_note, edited.replace_records, edited.add_a_line_on_top]
    edits += [edited.delete_a_note, edited.rename, edited.change_a_setting, edited.change_an_input]
    project.build()
    for turn in range(4):
        if turn % 2:
            edited.save_during_a_build(monkeypatch)
        before = kept_as_read(project)
        for edit in edited.rng.sample(edits, edited.rng.randrange(1 - turn % 2, 4)):
            edit()
        if turn == 2:
            assert project.corpus("gc") == 0
        capsys.readouterr()
        assert project.corpus("diff", "--measure", "--json") == 0
        [forecast] = json.loads(capsys.readouterr().out)["partitions"]
        assert project.build().exported_bytes() == from_scratch(project, tmp_path / str(turn))
        after = kept_as_read(project)
        gained, lost = (after - before).total(), (before - after).total()
        assert (forecast["gained"], forecast["lost"]) == ([gained] * 2, [lost] * 2)
        assert project.build().ran == []


@pytest.mark.parametrize(
    ("name", "undone"),
    [("own.py", False), ("helpers/limits.py", True), ("blocked.txt", True), ("tests.jsonl", False)],
)
def test_a_file_saved_while_its_stage_runs_leaves_no_trace(
    tmp_path, monkeypatch, capsys, name, undone
):
    project = Project(tmp_path / "project")
    edited, path = Edited(project, 0), project.folder / name
    before, after = path.read_text(), edited.inputs()[name]
    if name == "tests.jsonl":
        real = index.index_of
        monkeypatch.setattr(
            index, "index_of", lambda files: (real(files), path.write_text(after))[0]
        )
    else:
        monkeypatch.setenv("SAVE", json.dumps({str(path): after}))
    assert project.corpus("build") == 0 and "changed during the build" in capsys.readouterr().err
    monkeypatch.undo()
    path.write_text(before if undone else after)
    assert project.build().ran and project.exported_bytes() == from_scratch(
        project, tmp_path / "fresh"
    )


@pytest.mark.parametrize(
    ("code", "file"),
    [
        ("import util\ndef f(text): return text != util.WORD", "util.py"),
        ("def f(text):\n    from first import WORD\n    return text != WORD", "util.py"),
        (
            "import sys, os\nsys.path.insert(0, os.path.join(os.path.dirname(__file__), 'lib'))\n"
            "import deep\ndef f(text): return text != deep.WORD",
            "lib/deep.py",
        ),
        (
            "from pathlib import Path\nWORDS = Path(__file__).with_name('words.txt').read_text()\n"
            "def f(text): return text not in WORDS",
            "words.txt",
        ),
        (
            "from pathlib import Path\nHERE = Path(__file__).parent\n"
            "def f(text): return text not in (HERE / 'lists' / 'bad.txt').read_text()",
            "lists/bad.txt",
        ),
        (
            "from pathlib import Path\nFILES = list((Path(__file__).parent / 'lists').iterdir())\n"
            "def f(text): return text not in FILES[0].read_text()",
            "lists/any.txt",
        ),
    ],
)
def test_a_module_or_a_file_that_a_function_uses_is_part_of_it(project, code, file):
    project.write("data/a.jsonl", ["one", "two"])
    project.write("own.py", code)
    project.write("first.py", "from util import WORD")
    project.recipe({"filter": {"function": "own.py:f"}})
    for word, kept in [("one", "two"), ("two", "one")]:
        project.write(file, f"WORD = {word!r}")
        assert project.build().texts == [kept]
    project.write("unrelated.py", "")
    assert project.build().ran == []


def test_a_folder_that_with_names_is_part_of_the_function(project):
    project.write("data/a.jsonl", ["one", "two"])
    code = "import pathlib\nHERE = pathlib.Path(__file__).parent\n"
    project.write("own.py", code + "def f(text, words): return not (HERE / words / text).exists()")
    project.write("lists/one", "")
    project.recipe({"filter": {"function": "own.py:f", "with": {"words": "lists"}}})
    assert project.build().texts == ["two"]
    (project.folder / "lists/one").rename(project.folder / "lists/two")
    assert project.build().texts == ["one"]


def test_a_log_that_a_function_writes_is_no_input(project):
    project.write("data/a.jsonl", ["one"])
    code = "import pathlib\nLOG = pathlib.Path(__file__).with_name('log')\n"
    code += "def f(text): print(text, file=open(LOG, 'a'))"
    project.write("own.py", code)
    assert project.recipe({"filter": {"function": "own.py:f"}}).build().build().ran == []
