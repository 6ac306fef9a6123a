"""A seeded part of the sweep. `benchmarks/faults.py` runs all of it."""

import random

import pytest

from corpus_assets.store import disk, upkeep
from corpus_assets_tests.fake_vllm import FakeVllm
from corpus_assets_tests.project import Project
from corpus_assets_tests.sweep.disks import Disk
from corpus_assets_tests.sweep.sweep import ACTIONS, Sweep, steady


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sweep")
    with steady(), FakeVllm() as vllm:
        yield Sweep(Project(folder / "project"), Disk(folder / "disk"), vllm)


@pytest.mark.parametrize("action", ACTIONS)
def test_nothing_is_lost_whichever_operation_fails(sweep, action):
    for mode in Disk.modes:
        rng = random.Random(f"{action} {mode}")
        # The export is replaced in the last part of a build, so half of the faults fall there.
        result = sweep.sweep(action, mode, lambda n: rng.sample(n, 2) + rng.sample(n[-70:], 2))  # noqa: B023
        assert result.faults >= 3


@pytest.mark.parametrize(
    ("action", "mode", "words"),
    [
        ("build", "power cut", "new export is not in place"),
        ("tag", "power cut, names kept", "version is not whole"),
    ],
)
def test_the_sweep_notices_a_store_that_never_syncs(sweep, monkeypatch, action, mode, words):
    monkeypatch.setattr("corpus_assets_tests.sweep.disks.OPERATIONS", {"stat": disk.stat})
    monkeypatch.setattr(disk, "sync", lambda path: None)
    with pytest.raises(AssertionError, match=words):
        sweep.sweep(action, mode, lambda _: [])


def test_the_sweep_notices_a_gc_that_frees_too_much(sweep, monkeypatch):
    monkeypatch.setattr(upkeep, "files_in", lambda manifests: {})
    with pytest.raises(AssertionError, match="verify says"):
        sweep.sweep("gc", "power cut, names kept", lambda _: [])
    monkeypatch.undo()

    def with_verdicts(store, in_use):
        found = upkeep.files_below(store.root)
        return {name: 0 for name in found if name.startswith(("verdicts", "receipts", "manifests"))}

    monkeypatch.setattr(upkeep, "garbage", with_verdicts)
    with pytest.raises(AssertionError, match="flushed verdict was asked for again"):
        sweep.sweep("gc", "power cut, names kept", lambda _: [])
