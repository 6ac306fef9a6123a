"""The real webserver and daemon, as `corpus ui` starts them, driven in Chromium."""

import json
import os
import signal
import socket
import sys
import urllib.request
from contextlib import contextmanager, suppress

import dagster as dg
import psutil
import pytest

from corpus_assets.orchestration.abandoned import PROCESS_TAG
from corpus_assets_tests import fake_vllm
from corpus_assets_tests.browser import open_page
from corpus_assets_tests.project import Project, english
from corpus_assets_tests.waiting import eventually, free_port

TWO = {"sources": ["data/{category}/*"], "categories": ["sports", "gaming"]}


class Ui:
    def __init__(self, project, port):
        self.project, self.url = project, f"http://127.0.0.1:{port}"

    def ask(self, query):
        body, headers = json.dumps({"query": query}).encode(), {"Content-Type": "application/json"}
        with suppress(OSError):
            request = urllib.request.Request(f"{self.url}/graphql", body, headers)
            return json.load(urllib.request.urlopen(request, timeout=60)).get("data") or {}
        return {}

    @property
    def runs(self):
        with dg.DagsterInstance.from_config(str(self.project.folder / ".dagster")) as instance:
            return instance.get_runs()

    def visit(self, page, path):
        page.goto(self.url + path)

    def materialize(self, page, asset, category):
        self.visit(page, f"/assets/test/{asset}?view=partitions&partition={category}|english")
        page.get_by_role("button", name="Materialize").first.click()
        page.get_by_role("button", name="Launch 1 run").click()


@contextmanager
def browsing():
    with open_page() as page:
        page.set_default_timeout(60_000)
        for name in ("Skip", "Confirm"):  # a welcome, and "upstream has not been materialized"
            page.add_locator_handler(
                page.get_by_role("button", name=name), lambda found: found.click()
            )
        yield page


@contextmanager
def serving(project):
    port = free_port()
    with project.start("ui", "--port", str(port)) as process:
        try:
            ui = Ui(project, port)
            assert eventually(lambda: ui.ask("{ assetNodes { id } }").get("assetNodes"))
            yield ui
        finally:
            process.terminate()
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", port))


def filled(project, *stages, **keys):
    for category in TWO["categories"]:
        project.write(f"data/{category}/a.jsonl", [english(category), english(1), ""])
    return project.recipe("rules", *stages, **TWO | keys)


def kind(project, name, partition=0):
    pipeline = project.pipeline()
    return pipeline.state(step := pipeline.step(name), step.partitions[partition]).kind


def test_materializing_and_backfilling_give_the_bytes_of_a_build(project, tmp_path_factory):
    expected = filled(Project(tmp_path_factory.mktemp("cli")), "dedup").build().exported_bytes()
    filled(project, "dedup").write("data/gaming/b.jsonl", "not JSON\n")
    assert project.corpus("build", "--category", "sports", "--until", "documents") == 0
    with serving(project) as ui, browsing() as page:
        ui.visit(page, "/assets/test/documents?view=partitions&partition=sports|english")
        page.get_by_text("kept_samples").wait_for()  # the build's work shows in the UI

        ui.materialize(page, "rules", "sports")
        assert eventually(lambda: kind(project, "rules") == "fresh")  # and the UI's in the store
        assert kind(project, "rules", 1) == "missing"

        ui.materialize(page, "documents", "gaming")
        assert eventually(
            lambda: kind(project, "documents", 1) == "failed" and ui.runs[0].is_finished
        )
        ui.visit(page, "/assets/test/documents?view=checks&checkDetail=readable")
        page.get_by_text("Mend such a file, or `exclude` it").wait_for()
        ui.materialize(page, "rules", "gaming")
        assert eventually(lambda: len(ui.runs) == 4 and ui.runs[0].is_finished)
        ui.visit(page, f"/runs/{ui.runs[0].run_id}")
        page.get_by_text("--category gaming --language english").first.wait_for()

        (project.folder / "data/gaming/b.jsonl").unlink()
        ui.visit(page, "/asset-groups")
        page.get_by_role("button", name="Materialize all").click()
        for dimension in (0, 1):
            page.get_by_role("dialog").get_by_role("button", name="All").nth(dimension).click()
        page.get_by_role("button", name="Launch backfill").click()
        assert eventually(
            lambda: kind(project, "export") == kind(project, "report") == "fresh", 400
        )
        assert project.exported_bytes() == expected and project.build().ran == []

        ui.visit(page, "/assets/test/report")
        page.goto(page.locator("a[href$='/test'][href^='http://127']").first.get_attribute("href"))
        assert "3 of 6 records were kept" in page.inner_text("body")


def test_the_schedule_runs_only_what_is_out_of_date(project):
    filled(project, schedule={"cron": "* * * * *", "timezone": "Asia/Shanghai"}).build()
    project.write("data/gaming/b.jsonl", ["A new one."])
    with serving(project) as ui:
        assert eventually(lambda: ui.runs and all(run.is_success for run in ui.runs), 200)
        assert (
            "A new one." in project.texts
            and ui.runs[-1].tags["dagster/schedule_name"] == "test_schedule"
        )
        assert {run.tags.get("dagster/partition") for run in ui.runs} == {"gaming|english", None}


def test_the_sensor_takes_out_a_deleted_files_documents(project):
    filled(project, watch=1).write("data/gaming/b.jsonl", ["Soon gone."])
    project.build()
    with serving(project) as ui:
        (project.folder / "data/gaming/b.jsonl").unlink()
        assert eventually(lambda: ui.runs and all(run.is_success for run in ui.runs), 200)
        assert (
            "Soon gone." not in project.texts
            and ui.runs[-1].tags["dagster/sensor_name"] == "test_sources"
        )


def test_a_killed_run_leaves_neither_its_server_nor_its_hold_on_the_gpu(project):
    command = [sys.executable, fake_vllm.__file__]
    filled(
        project, {"judge": {"backend": "vllm", "command": command, "server_args": "--never-answer"}}
    )
    project.build(until="rules")
    with serving(project) as ui, browsing() as page:
        ui.materialize(page, "judge", "sports")
        started = project.folder / "started.jsonl"
        server = psutil.Process(
            json.loads(eventually(lambda: started.exists() and started.read_text()))["pids"][0]
        )
        os.kill(int(ui.runs[0].tags[PROCESS_TAG].split()[0]), signal.SIGKILL)
        assert eventually(lambda: not server.is_running())
        project.recipe("rules", {"judge": {"backend": "vllm", "command": command}}, **TWO)
        ui.materialize(page, "judge", "gaming")
        assert eventually(lambda: kind(project, "judge", 1) == "fresh", 200)
        assert ui.runs[-1].status == dg.DagsterRunStatus.FAILURE
