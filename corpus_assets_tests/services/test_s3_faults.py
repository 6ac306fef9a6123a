"""What can go wrong with an output on S3: lost requests, a lost lease, and other people's files."""

import os
import random

import polars as pl
import pytest

from corpus_assets.core.errors import CorpusError
from corpus_assets.store import locks, publishing
from corpus_assets.store.files import DamagedFileError, Store
from corpus_assets.store.s3 import S3Path, client
from corpus_assets_tests.project import Project, english
from corpus_assets_tests.sweep.buckets import Bucket
from corpus_assets_tests.sweep.sweep import ACTIONS, Sweep, steady


def test_nothing_is_lost_whichever_request_fails(project, s3, vllm):
    """A seeded part of the sweep. `benchmarks/faults.py` runs all of it."""
    rng = random.Random(0)
    with steady():
        sweep = Sweep(project, Bucket(s3.bucket), vllm)
        for action in ACTIONS:
            for mode in Bucket.modes if action == "build" else rng.sample(Bucket.modes, 1):
                assert sweep.sweep(
                    action, mode, lambda n: [rng.choice(n), rng.choice(n[-25:])]
                ).faults


def test_a_lease_whose_write_succeeded_and_timed_out_is_held_at_once(s3):
    writes = []
    with (
        Bucket(s3.bucket).failing("done, then timed out, and retried", 1, writes),
        locks.locked(
            S3Path(s3.bucket, "out"), "build", lambda: pytest.fail("It waits for itself.")
        ),
    ):
        locks.confirm_locks()
    assert len(writes) == 3 and s3.read_all("out") == {}


@pytest.mark.parametrize(
    "paused_before", ["ledger/ledger_00000.parquet", "parquet/part_00000.parquet"]
)
def test_a_build_that_lost_its_lease_stops_and_marks_no_mixed_export(
    project, s3, monkeypatch, paused_before
):
    """The first build is paused just before a write, while a second takes over and finishes."""
    project.write("data/a.jsonl", [english(n) for n in range(9)])
    output, copy, second = f"{s3.url}/out", publishing.duplicate, {}

    def paused(source, target):
        if target.key.endswith(paused_before) and not second:
            second["started"] = True
            with monkeypatch.context() as patched:
                patched.setattr(locks, "_held", {})
                project.recipe(output=output, seed=2).build()
            second["export"] = s3.read_all("out/export")
            target.put(staged[source.key])
        else:
            copy(source, target)

    with steady():
        project.recipe(output=output, seed=1).build(until="ledger")
        staged = {f"out/store/staged/{n}": c for n, c in s3.read_all("out/store/staged").items()}
        monkeypatch.setattr(publishing, "duplicate", paused)
        with pytest.raises(locks.LostLeaseError, match="taken over"):
            project.build()
        export = s3.read_all("out/export")
        # The ledger is the same with either seed, so that late write spoils nothing.
        assert export == second["export"] if "ledger" in paused_before else "_SUCCESS" not in export
        assert project.build() and s3.read_all("out/export") == second["export"]


def test_a_build_that_lost_its_lease_between_steps_writes_no_more_manifests(project, s3, vllm):
    def answer(document):
        s3.write("out/store/.locks/build", b"another build's")
        return real(document)

    project.write("data/a.jsonl", [english(1)])
    real, vllm.answer = vllm.answer, answer
    with pytest.raises(locks.LostLeaseError):
        project.recipe(vllm.stage(), output=f"{s3.url}/out").build()
    assert list(s3.read_all("out/store/manifests")) == ["documents/general/english.json"]
    assert s3.read_all("out/store/.locks") == {"build": b"another build's"}
    assert s3.read_all("out/store/verdicts")


def test_versions_deliveries_and_other_peoples_files(project, s3, capsys):
    project.write("data/a.jsonl", [{"id": n, "text": english(n)} for n in range(5)])
    output = f"{s3.url}/out"
    assert project.recipe(output=output).build().corpus("tag", "v1") == 0
    kept = s3.read_all("out/versions/v1")
    assert s3.read_all("out/export").items() <= kept.items()
    s3.write("out/export/NOTES.txt", b"Mine.")
    s3.write("out/export/README.md", b"Our card.")
    project.write("data/b.jsonl", [{"id": "new", "text": english(9)}])
    project.recipe({"dedup": {"against": f"{output}/versions/v1"}}, output=output).build()
    assert (
        project.corpus("gc")
        == project.corpus("verify")
        == project.corpus("diff", "--against", "v1")
        == 0
    )
    assert "1 gained, 5 lost" in capsys.readouterr().out and s3.read_all("out/versions/v1") == kept
    assert s3.read_all("out/export")["NOTES.txt"] == b"Mine."
    assert list(s3.read_all("out/set_aside").values()) == [b"Our card."]

    reader = Project(project.folder / "reader").recipe(sources=[f"{output}/versions/v1"])
    assert sorted(reader.build().kept["id"]) == list("01234")
    for against in (
        f"{output}/export",
        f"{output}/export/parquet/*.parquet",
        f"{output}/export/parquet",
    ):
        reader.recipe({"dedup": {"against": against}}, sources=["../data"])
        assert len(reader.build().texts) == 5

    name = "parquet/part_00000.parquet"
    s3.write(f"out/versions/v1/{name}", kept[name][::-1])
    assert (
        project.corpus("verify") == 1
        and f"versions/v1/{name} has changed" in capsys.readouterr().out
    )
    with pytest.raises(CorpusError, match="has changed since it was tagged"):
        Project(project.folder / "other").recipe(sources=[f"{output}/versions/v1"]).build()
    assert project.corpus("versions", "--delete", "v1") == 0 and s3.read_all("out/versions") == {}


def test_one_column_is_fetched_alone_and_is_still_checked(s3):
    store, fetched = Store(S3Path(s3.bucket, "out")), []
    table = pl.DataFrame({"key": range(2000), "ids": [os.urandom(2000) for _ in range(2000)]})
    table = table.with_columns(pl.col("key").cast(pl.UInt64), tags=pl.concat_list(pl.lit("a")))
    file = store.write_table(table)

    def note(parsed, **_):
        fetched.append(parsed["ContentLength"])

    client().meta.events.register("after-call.s3.GetObject", note)
    try:
        assert store.read_table(file, ["key", "tags", "absent"]).equals(table.drop("ids"))
    finally:
        client().meta.events.unregister("after-call.s3.GetObject", note)
    assert sum(fetched) < file.size / 50 and store.read_table(file, ["ids"], 3).equals(
        table[:3, ["ids"]]
    )
    content = bytearray((path := store.output / file.path).read_bytes())
    content[len(content) // 2] ^= 1
    path.put(bytes(content))
    with pytest.raises(DamagedFileError):
        store.read_table(file, ["key", "ids"])
