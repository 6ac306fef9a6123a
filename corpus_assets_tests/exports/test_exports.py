import json
import re

import datasets
import polars as pl
import pytest

from corpus_assets.build import sorting
from corpus_assets.core.errors import CorpusError
from corpus_assets.exports.parquet import Parquet
from corpus_assets_tests.project import chinese, english

ALL = ["raw_text", "ms_swift", "parquet"]
BOTH = {"sources": ["data/{language}/*"], "languages": ["chinese", "english"]}


@pytest.fixture
def filled(project):
    project.write("data/english/a.jsonl", [english(n) for n in [*range(100), 0]] + [""])
    project.write("data/chinese/a.jsonl", [chinese(n) for n in range(99)] + ['"引号"\u2028\x00\\'])
    return project


def test_every_format_has_the_same_documents_in_one_seeded_order(filled):
    rows = filled.recipe("dedup", exports=ALL, **BOTH).build().rows("raw_text")
    texts = [row["text"] for row in rows]
    assert filled.rows("ms_swift_pretrain") == [
        {"messages": [{"role": "assistant", "content": t}]} for t in texts
    ]
    assert pl.read_parquet(filled.export / "parquet")["text"].to_list() == texts
    assert len(texts) == 200 and 30 < [row["language"] for row in rows[:100]].count("chinese") < 70
    other = filled.recipe("dedup", exports=ALL, seed=1, **BOTH).build().rows("raw_text")
    assert other != rows and sorted(row["text"] for row in other) == sorted(texts)


def test_spilling_to_disk_gives_the_same_bytes(filled, monkeypatch):
    exports = [{name: {"file_mb": 0.03}} for name in ALL]
    before = filled.recipe(exports=exports, **BOTH).build().exported_bytes()
    assert sum(name.startswith("parquet/") for name in before) == 5
    monkeypatch.setattr(sorting, "SLICE_BYTES", 20_000)
    filled.recipe(exports=exports, output="again", **BOTH).build()
    filled.export = filled.folder / "again" / "export"
    assert filled.exported_bytes() == before


@pytest.mark.parametrize("exports", [ALL, ALL[::-1]])
def test_the_cards_own_calls_to_load_dataset_work(filled, vllm, monkeypatch, exports):
    judge = vllm.stage(only={"language": "english"})
    filled.recipe("rules", judge, "dedup", exports=exports, **BOTH).build()
    monkeypatch.setattr(datasets.config, "HF_UPDATE_DOWNLOAD_COUNTS", False)
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", filled.folder / "cache")
    monkeypatch.chdir(filled.output)
    loaded = {}
    exec(re.search("```python(.*?)```", (filled.export / "README.md").read_text(), re.S)[1], loaded)
    assert [len(loaded[name]) for name in [*ALL, "ledger"]] == [200, 200, 200, 202]


def test_the_figures_are_the_real_counts(filled):
    filled.recipe({"rules": {"max": {"chars": 4321}}}, "dedup", **BOTH).build()
    info = json.loads((filled.export / "dataset_info.json").read_text())
    assert info["dedup"] == {"by_id": 0, "by_text": 1, "near": 0, "empty": 1}
    assert info["by_language"] == {"chinese": 100, "english": 100}
    assert (info["by_slug"], info["by_category"]) == ({"general": 200}, {"General": 200})
    assert info["by_input_file"] == {"data/chinese/a.jsonl": 100, "data/english/a.jsonl": 100}
    account = (filled.export / "DATA_CLEANING.md").read_text()
    assert "`chars` ≤ 4321" in account and "| dedup | 202 | 200 | 99.0% |" in account


def test_names_stay_text_in_the_card(project):
    project.write("data/a.jsonl", ["text"])
    project.recipe(sources=[{"path": "data", "dataset": "<img src=x> | [a](b)"}]).build()
    assert r"| &lt;img src=x> \| \[a\](b) | 1 |" in (project.export / "README.md").read_text()


def test_the_folder_holds_only_the_current_build(filled):
    filled.recipe(exports=ALL, **BOTH).build()
    filled.recipe(exports=["ms_swift"], **BOTH).build()
    names = {path.name for path in filled.export.iterdir()}
    assert names == {
        "ms_swift_pretrain",
        "ledger",
        "README.md",
        "DATA_CLEANING.md",
        "dataset_info.json",
    }


def test_the_last_good_export_outlives_a_failed_one(filled, monkeypatch):
    before = filled.recipe(exports=ALL, **BOTH).build().exported_bytes()

    def full_disk(*_):
        raise OSError("No space left on device")

    monkeypatch.setattr(Parquet, "write_after", full_disk)
    with pytest.raises(CorpusError, match=r"Cannot write in .*out/store/scratch: No space"):
        filled.recipe(exports=ALL, seed=5, **BOTH).build()
    assert filled.exported_bytes() == before
