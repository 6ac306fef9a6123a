"""A small package is really installed, and adds a stage, a reader and an export."""

import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from corpus_assets_tests.project import CORPUS

ROOT = Path(__file__).parents[2]
PACKAGE = ROOT / "corpus_assets_tests" / "outside_package"
POEM = "Rain on the roof,\nrain on the road.\n\nSTOP THE RAIN NOW\n\nSun at last."


@pytest.fixture(scope="module")
def wheel_contents(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    pip = [sys.executable, "-m", "pip", "install", "--no-index", "--no-deps", "--quiet"]
    subprocess.run([*pip, "--no-build-isolation", "--target", folder, PACKAGE], check=True)
    return folder


@pytest.fixture
def installed(wheel_contents, project):
    return shutil.copytree(wheel_contents, project.folder / "packages")


@pytest.fixture
def corpus(installed, project):
    def run(command, *arguments):
        done = subprocess.run(
            [*CORPUS, command, project.path, *arguments],
            env=os.environ | {"PYTHONPATH": str(installed), "PYTHONDONTWRITEBYTECODE": "1"},
            capture_output=True,
            text=True,
        )
        return done.returncode, done.stdout + done.stderr

    project.write("data/rain.poem", POEM)
    sources = [{"path": "data", "columns": ["poem"]}]
    project.recipe("shouting", sources=sources, exports=["lines", "parquet"])
    return run


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_all_three_work_as_the_built_in_ones_do(corpus, project, installed):
    assert corpus("build")[0] == 0
    assert project.ledger.select("line", "stage", "reason", "detail").rows() == [
        (1, None, None, None),
        (4, "shouting", "shouting", "0.82 are capitals"),
        (6, None, None, None),
    ]
    lines = (project.export / "lines" / "corpus.txt").read_text().splitlines()
    assert sorted(lines) == ["Rain on the roof, / rain on the road.", "Sun at last."]
    assert project.kept["poem"].to_list() == ["rain.poem"] * 2
    assert "mostly in capitals" in (project.export / "DATA_CLEANING.md").read_text()
    assert "One document on each line." in (project.export / "README.md").read_text()
    assert "exported in: export/lines/corpus.txt" in corpus("why", "--text", "Sun")[1]
    assert "Nothing was out of date" in corpus("build")[1]

    edit(installed / "corpus_extras.py", "capitals=share", "capitals=share / 2")
    assert corpus("build")[0] == 0 and project.reasons == [None] * 3


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('{"capitals": Column', '{"reason": Column', "column `reason` would overwrite"),
        ("class Shouting(Stage)", "class Shouting", "has to be a subclass of `Stage`"),
        ("import polars as pl", "import polar", "No module named 'polar'"),
        ('Column(pl.Float64, "The share of capital letters")', "pl.Float64", "a `Column("),
        ('ClassVar = "lines"', 'ClassVar = "ledger"', "folder `ledger` is taken"),
    ],
)
def test_a_fault_in_the_package_is_named(corpus, installed, old, new, message):
    edit(installed / "corpus_extras.py", old, new)
    status, printed = corpus("status")
    assert status == 1 and message in printed and "Traceback" not in printed


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "capitals=share)",
            "capitals=share).nope",
            "`Shouting.measure` failed (corpus_extras.py, l",
        ),
        ("capitals=share)", "capitals=share + self.most)", "take `Affects.DECISIONS` off"),
        ("capitals=share)", "capitals=share)[1:]", "It was given 3, and returned 2 rows"),
        ("documents.select(", "documents.with_columns(", "the column `text`, which it does not"),
    ],
)
def test_a_mistake_in_measure_gets_one_clear_line(corpus, installed, old, new, message):
    edit(installed / "corpus_extras.py", old, new)
    status, printed = corpus("build")
    assert status == 1 and message in printed and "Traceback" not in printed


def test_rows_that_come_back_in_another_order_are_matched_by_key(corpus, project, installed):
    reordered = 'select("key", capitals=share).sort("capitals")'
    edit(installed / "corpus_extras.py", "select(capitals=share)", reordered)
    assert corpus("build")[0] == 0 and project.reasons == [None, "shouting", None]


def test_the_docs_corpus_wide_stage_works(corpus, project, installed):
    blocks = (ROOT / "docs" / "python.md").read_text().split("```")
    code = next(block for block in blocks if "class Giants" in block).removeprefix("python")
    (installed / "giants.py").write_text(code)
    points = next(installed.glob("*.dist-info/entry_points.txt"))
    edit(points, "shouting =", "giants = giants:Giants\nshouting =")
    project.write("data/rain.poem", POEM + "\n\n" + "drip\n" * 30)
    project.recipe("giants")
    assert corpus("build")[0] == 0 and project.reasons == [None, None, None, "giant"]


def test_a_name_that_two_packages_claim_is_refused(corpus, project, installed):
    edit(next(installed.glob("*.dist-info/entry_points.txt")), "shouting =", "rules =")
    project.recipe("rules")
    assert "`rules` names both" in corpus("status")[1]


def test_the_docs_show_this_package():
    docs = (ROOT / "docs" / "python.md").read_text()
    assert (PACKAGE / "corpus_extras.py").read_text() in docs
    points = tomllib.loads((PACKAGE / "pyproject.toml").read_text())["project"]["entry-points"]
    for group, entries in points.items():
        [(name, value)] = entries.items()
        assert f'[project.entry-points."{group}"]\n{name} = "{value}"' in docs
