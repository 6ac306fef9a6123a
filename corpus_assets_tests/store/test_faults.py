import os
import random
import resource
import subprocess
import sys
import threading
import time

import pytest

from corpus_assets.store.locks import in_use
from corpus_assets_tests.project import Project, english
from corpus_assets_tests.waiting import eventually

EXPORTS = ["parquet", "raw_text"]

# `corpus build`, made to kill itself at the given change to the disk.
KILLED_BUILD = """
import os, signal, sys
from corpus_assets.cli import main

left = int(sys.argv[2])
def count(event, arguments):
    global left
    if event in ("os.rename", "os.link", "os.remove") and "/out/" in str(arguments[0]):
        if (left := left - 1) == 0:
            os.kill(os.getpid(), signal.SIGKILL)
sys.addaudithook(count)
sys.exit(main(["build", sys.argv[1], "--workers", "1"]))
"""


def filled(project, seed=0):
    for file in range(3):
        project.write(
            f"data/{file}.jsonl", [english((file * 20 + n) % 50) for n in range(20)] + [""]
        )
    return project.recipe("rules", "dedup", exports=EXPORTS, seed=seed)


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    return [
        filled(Project(tmp_path_factory.mktemp("calm")), seed).build().exported_bytes()
        for seed in (0, 1)
    ]


def killed(project, at):
    return (
        subprocess.run([sys.executable, "-c", KILLED_BUILD, project.folder, str(at)]).returncode
        == -9
    )


def test_builds_killed_at_random_moments_end_in_the_same_bytes(project, undisturbed):
    filled(project)
    for at in random.Random(0).sample(range(2, 25), 4):
        assert killed(project, at) and not project.export.exists()
    assert project.build().exported_bytes() == undisturbed[0]


@pytest.mark.parametrize("at", [2, 7, 11, 14])
def test_a_kill_during_the_export_leaves_the_old_one_or_the_new(project, undisturbed, at):
    filled(project).build().recipe("rules", "dedup", exports=EXPORTS, seed=1).build()
    project.recipe("rules", "dedup", exports=EXPORTS)
    project.build(until="dedup")
    assert killed(project, at) and project.exported_bytes() in undisturbed
    assert project.build().exported_bytes() == undisturbed[0]


@pytest.mark.parametrize(
    ("limit", "words"),
    [(4_000_000, b"File too large"), (20_000, b"Cannot write Dagster's history")],
)
def test_a_write_that_fails_is_a_clear_error_and_the_last_export_stays(project, limit, words):
    project.write("data/a.jsonl", [english(n, 500) * 100 for n in range(20)])
    before = project.recipe(exports=EXPORTS).build().exported_bytes()
    project.recipe(exports=EXPORTS, seed=1)
    limited = project.start(
        "build",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
        stderr=subprocess.PIPE,
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
    )
    printed = limited.communicate(timeout=240)[1]
    assert limited.returncode == 1 and words in printed and b"Traceback" not in printed
    assert project.exported_bytes() == before != project.build().exported_bytes()
    assert project.corpus("verify") == 0


def test_two_builds_at_once(project, undisturbed):
    filled(project)
    builds = [project.start("build", stdout=subprocess.PIPE) for _ in range(2)]
    printed = [build.communicate(timeout=240)[0] for build in builds]
    assert [build.returncode for build in builds] == [
        0,
        0,
    ] and project.exported_bytes() == undisturbed[0]
    assert sum(b"Nothing was out of date" in each for each in printed) == 1


def test_verify_finds_damage_that_left_no_other_trace(project, undisturbed, capsys):
    assert filled(project).build().corpus("verify") == 0
    path = project.output / project.manifest("documents").shards[0].documents.path
    stat = path.stat()
    path.write_bytes(path.read_bytes()[::-1])
    os.utime(path, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    assert project.build().ran == [] and project.corpus("verify") == 1
    assert f"{path.name} is damaged" in capsys.readouterr().out
    assert project.build().exported_bytes() == undisturbed[0] and project.corpus("verify") == 0


def test_gc_frees_a_deleted_sources_text_and_keeps_verdicts(project, vllm):
    project.write("data/a.jsonl", ["Stays."])
    project.write("data/b.jsonl", ["Leaves."])
    gone = project.recipe("truncate", vllm.stage()).build().manifest("documents").shards[1].texts
    (project.folder / "data/b.jsonl").unlink()
    before = project.recipe(vllm.stage()).build().exported_bytes()
    assert project.corpus("gc") == 0 and not (project.output / gone.path).exists()
    assert not (project.output / "store/manifests/truncate").exists()
    assert (
        project.build().ran == []
        and project.corpus("verify") == 0
        and project.exported_bytes() == before
    )
    project.write("data/b.jsonl", ["Leaves."])
    assert len(project.build().texts) == len(vllm.requests) == 2


def test_gc_waits_for_a_step_that_has_not_written_its_manifest(project, capsys):
    store = filled(project).build().pipeline().workspace.store
    collecting = threading.Thread(target=project.corpus, args=["gc"])
    with in_use(store.root):
        table = project.output / store.write_table(project.ledger).path
        collecting.start()
        assert eventually(lambda: "Waiting" in capsys.readouterr().out)
        time.sleep(0.3)
        assert table.exists()
    collecting.join()
    assert not table.exists()


@pytest.mark.parametrize("library_says", ["raise", "raise ImportError('half loaded')"])
def test_ctrl_c_is_one_line_whatever_a_library_makes_of_it(project, library_says):
    code = f"""
import os, signal, sys, time
from corpus_assets import cli
from corpus_assets.cli import status
def run(**_):
    try:
        os.kill(os.getpid(), signal.SIGINT)
        time.sleep(60)
    except KeyboardInterrupt:
        {library_says}
status.run = run
sys.exit(cli.main(["status", "recipe.yaml"]))
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (130, "Stopped. What was finished is kept.\n")
