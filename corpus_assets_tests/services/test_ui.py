"""What a user does in Dagster's UI."""

import json
import os
import signal
import sys

import psutil

from corpus_assets.orchestration.abandoned import PROCESS_TAG
from corpus_assets_tests import fake_vllm
from corpus_assets_tests.mixture.test_mixtures import write_mixture
from corpus_assets_tests.project import Project, chinese, english
from corpus_assets_tests.services.ui import TWO, browsing, filled, kind, serving
from corpus_assets_tests.tiny_tokenizer import save_word_tokenizer
from corpus_assets_tests.waiting import eventually

JUDGE = {"backend": "vllm", "command": [sys.executable, fake_vllm.__file__]}
AFTER_RULES = ["fingerprints", "duplicates", "dedup", "parquet", "ledger", "report", "export"]


def servers_started(project):
    path = project.folder / "started.jsonl"
    return list(map(json.loads, path.read_text().splitlines())) if path.exists() else []


def test_backfills_give_the_bytes_of_a_build_and_an_edit_is_marked(project, tmp_path_factory):
    def recipe(project, rules="rules"):
        languages = ["chinese", "english"]
        return project.recipe({"judge": JUDGE}, rules, "dedup", **TWO, languages=languages)

    def with_judge(project):
        for category in TWO["categories"]:
            project.write(f"data/{category}/zh.jsonl", [chinese(category)])
        return recipe(filled(project))

    expected = with_judge(Project(tmp_path_factory.mktemp("cli"))).build().exported_bytes()
    with serving(with_judge(project)) as server, browsing(server) as user:
        user.materialize_all("sports")
        assert server.end_of_backfill(1) == "COMPLETED_SUCCESS"
        assert [kind(project, "rules", n) for n in (0, 1, 2)] == ["fresh", "fresh", "missing"]
        assert len(servers_started(project)) == 1

        before = len(server.runs)
        user.materialize_all()
        assert server.end_of_backfill(2) == "COMPLETED_SUCCESS"
        assert len(server.runs) - before <= 6 and len(servers_started(project)) == 2
        assert project.exported_bytes() == expected and project.build().ran == []

        user.visit("/assets/test/dedup")
        user.reads("corpus_chars_in", "corpus_reasons", "2 of 2 kept")
        for view in ("", "?view=checks&checkDetail=keep_rate"):
            user.visit(f"/assets/test/dedup{view}")
            user.page.locator("a[href*='/test/?stage=dedup']").first.wait_for()
        user.visit("/assets/test/dedup")
        user.page.goto(
            user.page.get_by_role("link", name="duplicate_text").first.get_attribute("href")
        )
        user.reads("Reason: duplicate_text", "dedup: the same text")
        user.visit("/assets/test/export")
        user.reads("funnel", "chars_kept")
        user.visit("/assets/test/sources/data")
        user.reads("data/gaming/zh.jsonl")
        user.visit("/assets/test/report")
        report = user.page.locator("a[href$='/test/report'][href^='http://127']").first
        user.page.goto(report.get_attribute("href"))
        user.reads("5 of 8 records kept")

        user.visit("/asset-groups")
        user.sees_marked()
        shorter = {"where": {"category": "gaming"}, "max": {"chars": 320}}
        recipe(project, {"rules": {"overrides": [shorter]}})
        user.sees_marked("rules", *AFTER_RULES)
        user.page.locator("[class*=minimalAssetNodeBox]", has_text="rules").click()
        user.page.get_by_role("link", name="all_up_to_date").click()
        user.reads("gaming/chinese, gaming/english to build: its settings")
        user.visit("/asset-groups")
        assert project.start("build").wait() == 0
        user.sees_marked()


def test_a_failed_update_shows_its_cause_and_can_be_run_again(project):
    bad = filled(project).write("data/sports/b.jsonl", "not JSON\n")
    assert project.corpus("build") == 1 and kind(project, "rules", 1) == "fresh"
    with serving(project) as server, browsing(server) as user:
        user.visit("/assets/test/documents?view=checks")
        user.reads("sports/english failed: check `readable`: Cannot read data/sports/b.jsonl")
        user.visit("/assets/test/documents?view=checks&checkDetail=readable")
        user.reads("Mend such a file, or `exclude` it")
        bad.unlink()
        user.visit(f"/runs/{server.runs[0].run_id}")
        user.click("Re-execute")
        assert server.end_of_run(2) == "SUCCESS" and kind(project, "export") == "fresh"
        user.visit("/assets/test/documents?view=checks")
        user.reads("Everything is up to date.")


def test_a_killed_or_terminated_run_leaves_neither_its_server_nor_its_hold_on_the_gpu(project):
    filled(project, {"judge": JUDGE | {"server_args": "--never-answer"}})
    assert project.corpus("build", "--until", "rules") == 0

    def llm_server(number):
        assert eventually(lambda: len(servers_started(project)) == number, 200)
        return psutil.Process(servers_started(project)[-1]["pids"][0])

    with serving(project) as server, browsing(server) as user:
        user.materialize("judge", "sports")
        first = llm_server(1)
        os.kill(int(server.runs[0].tags[PROCESS_TAG].split()[0]), signal.SIGKILL)
        assert server.end_of_run(2) == "FAILURE" and eventually(lambda: not first.is_running())

        user.visit("/locations/corpus_assets.definitions/jobs/test_update/playground")
        user.click("Launch Run")
        second = llm_server(2)
        user.reads("judge: 0%, 0 of 2 partitions")
        user.click("Terminate")
        user.click("Terminate 1 run")
        assert server.end_of_run(3) == "CANCELED" and eventually(lambda: not second.is_running())

        filled(project, {"judge": JUDGE})
        user.visit(f"/runs/{server.runs[0].run_id}")
        user.click("Re-execute")
        assert server.end_of_run(4) == "SUCCESS" and kind(project, "export") == "fresh"


def test_one_click_builds_a_mixture_and_its_components(project):
    project.write("mid/sports/a.jsonl", [english(n, 100) for n in range(60)])
    project.write("base/a.jsonl", [english(n, 100) for n in range(100, 400)])
    project.recipe("rules", name="mid", output="mid_out", **TWO | {"sources": ["mid/{category}"]})
    project.path.rename(project.folder / "mid.yaml")
    write_mixture(project, tokenizer=save_word_tokenizer(project.folder / "words"))
    with serving(project) as server, browsing(server) as user:
        user.visit("/locations/corpus_assets.definitions/jobs/mix_update/playground")
        user.click("Launch Run")
        assert server.end_of_run(1) == "SUCCESS" and project.build().ran == []
        user.visit("/assets/mix/second")
        characters = project.manifest("second").counts.chars_out
        assert characters > 0
        user.reads("chars_out", str(characters))
