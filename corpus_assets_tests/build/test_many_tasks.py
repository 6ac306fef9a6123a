"""The corpus-wide work gives the same bytes in many tasks as in one."""

import random

import pytest

from corpus_assets import engine
from corpus_assets.build import accounts
from corpus_assets.stages.dedup import compared
from corpus_assets_tests.project import chinese, english
from corpus_assets_tests.small_tasks import in_small_tasks

BOTH = {"languages": ["chinese", "english"], "sources": [{"path": "data", "language": "auto"}]}
FILES = [{name: {"file_mb": 0.02}} for name in ("parquet", "raw_text")]
FILES += [{"ms_swift": {"file_mb": 0.02, "max_chars": 150}}]
NOTICE = "This notice stands under a great many of the pages, in the very same words."


def tangled(seed, count):
    """Copies, chains of near copies, one text's crowd of them, shared ids and paragraphs."""
    rng, rows = random.Random(seed), []
    crowd = chinese(-1, 200)
    for number in range(count):
        text, luck = rng.choice([english, chinese])(f"{seed} {number}"), rng.random()
        if rows and luck < 0.35:
            text, at = rng.choice(rows)["text"], rng.randrange(280)
            text = (
                text if luck < 0.1 else text[:at] + "龘 龘" * rng.randrange(1, 4) + text[at + 9 :]
            )
        elif luck < 0.6:
            text = crowd + chinese(f"{seed} {number}", rng.choice([2, 30]))
        elif luck < 0.7:
            text += f"\n\n{NOTICE}<|endoftext|>{english(number % 3)}"
        elif luck < 0.73:
            text = rng.choice([" ", "ok", "OK"])
        rows.append({"id": str(rng.randrange(4 * count)), "text": text, "worth": number % 7})
    return rows


def built_both_ways(project, monkeypatch, *stages, workers=1, **keys):
    rows = tangled(0, 400)
    for number in range(5):
        project.write(f"data/{number}.jsonl", rows[number::5])
    project.write("old/a.jsonl", [*rows[:15], *({"text": r["text"] + "!?x"} for r in rows[15:40])])
    keys = BOTH | keys
    keys["sources"] = [
        {"path": f"data/{n}.jsonl", "dataset": f"set{n}", "language": "auto", "columns": "worth"}
        for n in range(5)
    ]
    monkeypatch.setattr(accounts, "FILE_BYTES", 9000)
    whole = project.recipe(*stages, **keys).build().exported_bytes()
    in_small_tasks(monkeypatch)
    project.recipe(*stages, output="again", **keys).build(workers)
    project.export = project.folder / "again/export"
    assert project.exported_bytes() == whole
    assert not list((project.folder / "again/store/scratch").iterdir())
    return set(project.reasons)


@pytest.mark.parametrize(
    ("settings", "reasons"),
    [
        ({}, {"duplicate_text", "duplicate_near", "empty"}),
        ({"threshold": 0.7, "against": "old"}, {"duplicate_text", "duplicate_near"}),
        ({"by": ["id", "near"], "id_scope": "global", "max_unrelated": 1}, {"duplicate_id"}),
        ({"by": ["text", "paragraph"], "report": ["near", "page"]}, {"duplicate_text"}),
        (
            {"overrides": [{"where": {"dataset": "set1"}, "by": "text", "against": "old"}]},
            {"empty"},
        ),
    ],
)
def test_dedup_in_groups_finds_what_one_visit_does(project, monkeypatch, settings, reasons):
    sizes, visit = [], compared.visit
    monkeypatch.setattr(compared, "visit", lambda *a: sizes.append(len(a[1])) or visit(*a))
    assert built_both_ways(project, monkeypatch, {"dedup": settings}) >= reasons
    # After the visit of all, several of a part.
    assert sizes[0] > 380 and len([size for size in sizes if size < 250]) > 3


def test_exports_a_split_and_a_selection_in_processes(project, monkeypatch):
    monkeypatch.setattr(engine, "WORTH_WORKERS", 0)
    monkeypatch.setattr(engine, "MOST_THREADS", 1)
    stages = ["dedup", {"select": {"by": "worth", "top": 0.8}}, {"split": {"validation": 0.2}}]
    exports = [*FILES, "text", {"nanochat": {"shard_chars": 20_000}}]
    assert "below_cutoff" in built_both_ways(
        project, monkeypatch, *stages, workers=2, exports=exports
    )
    assert len(list(project.export.glob("parquet/*.parquet"))) > 3
    assert len(list(project.export.glob("ledger/*.parquet"))) > 3


def test_files_are_numbered_without_gaps_after_rows_larger_than_a_file(project, monkeypatch):
    in_small_tasks(monkeypatch, slice_bytes=2000)
    texts = [english(n, 1500 if n % 4 == 0 else 20) for n in range(16)]
    project.write("data/a.jsonl", texts)
    project.recipe(exports=[{"parquet": {"file_mb": 0.001}}]).build()
    names = sorted(path.name for path in (project.export / "parquet").iterdir())
    assert names == [f"part_{n:05}.parquet" for n in range(len(names))] and len(names) > 4
    assert project.texts == texts
