"""The real webserver and daemon, as `corpus ui` starts them, and a user in Chromium."""

import json
import socket
import urllib.request
from contextlib import contextmanager, suppress

import dagster as dg
import pytest

from corpus_assets_tests.browser import open_page
from corpus_assets_tests.project import english
from corpus_assets_tests.waiting import eventually, free_port

TWO = {"sources": ["data/{category}/*"], "categories": ["sports", "gaming"]}


def filled(project, *stages, **keys):
    for category in TWO["categories"]:
        project.write(f"data/{category}/a.jsonl", [english(category), english(1), ""])
    return project.recipe("rules", *stages, **TWO | keys)


def kind(project, name, partition=0):
    pipeline = project.pipeline()
    return pipeline.state(step := pipeline.step(name), step.partitions[partition]).kind


class Server:
    def __init__(self, project, port):
        self.project, self.url = project, f"http://127.0.0.1:{port}"

    def ask(self, query):
        body, headers = json.dumps({"query": query}).encode(), {"Content-Type": "application/json"}
        with suppress(OSError):
            request = urllib.request.Request(f"{self.url}/graphql", body, headers)
            return json.load(urllib.request.urlopen(request, timeout=60)).get("data") or {}
        return {}

    def _instance(self):
        return dg.DagsterInstance.from_config(str(self.project.folder / ".dagster"))

    @property
    def runs(self):
        """The latest first."""
        with self._instance() as instance:
            return instance.get_runs()

    @property
    def backfills(self):
        with self._instance() as instance:
            return [each.status.name for each in instance.get_backfills()]

    def end_of_run(self, number):
        """Waits for the run with this number, counting from 1, and gives its status."""

        def ended():
            return len(runs := self.runs) >= number and runs[-number].is_finished

        assert eventually(ended, 200)
        return self.runs[-number].status.name

    def end_of_backfill(self, number):
        def ended():
            return len(found := self.backfills) == number and "COMPLETED" in found[0]

        assert eventually(ended, 500)
        return self.backfills[0]


class User:
    def __init__(self, server, page):
        self.server, self.page = server, page

    def visit(self, path):
        self.page.goto(self.server.url + path)

    def reads(self, *texts):
        for text in texts:
            self.page.get_by_text(text).first.wait_for()

    def click(self, button):
        self.page.get_by_role("button", name=button).first.click()

    def materialize(self, asset, category):
        """One partition, whose inputs are built."""
        self.visit(f"/assets/test/{asset}?view=partitions&partition={category}|english")
        self.click("Materialize")
        self.click("Launch 1 run")
        self.reads("Launched run")

    def materialize_all(self, category=None):
        self.visit("/asset-groups")
        self.click("Materialize all")
        dialog = self.page.get_by_role("dialog")
        every = dialog.get_by_role("button", name="All")
        empty = dialog.get_by_text("Select a partition")
        launch = dialog.get_by_role("button", name="Launch backfill")

        def chosen():
            every.nth(1).click()
            if not category:
                every.nth(0).click()
            elif empty.count():
                empty.first.click()
                self.page.get_by_text(category, exact=True).first.click()
                dialog.get_by_text("Launch runs to materialize").click()  # closes the menu
            self.page.wait_for_timeout(3000)
            return launch.is_enabled()

        # The dialog forgets what was chosen before its partitions' states had loaded.
        self.page.wait_for_timeout(3000)
        assert eventually(chosen)
        launch.click()
        self.reads("Created backfill")

    def sees_marked(self, *names):
        """Waits, with no reload, until just these assets are red in the lineage view."""

        def red():
            nodes = self.page.locator("[class*=minimalAssetNodeBox]")
            styles = nodes.evaluate_all("all => all.map(e => [e.innerText, e.style.cssText])")
            known = all("green" in style or "red" in style or n == "report" for n, style in styles)
            return sorted(n for n, style in styles if "red" in style) if styles and known else None

        eventually(lambda: red() == sorted(names))
        assert red() == sorted(names)


@contextmanager
def browsing(server):
    with open_page() as page:
        page.set_default_timeout(90_000)
        # Dagster's welcome would open at some moment, over or under another dialog.
        assert server.ask("mutation { setNuxSeen }").get("setNuxSeen")
        assert server.ask("{ shouldShowNux }") == {"shouldShowNux": False}
        try:
            yield User(server, page)
        finally:
            page.screenshot(path=server.project.folder / "last.png")  # to look at after a failure


@contextmanager
def serving(project):
    port = free_port()
    with project.start("ui", "--port", str(port)) as process:
        try:
            server = Server(project, port)
            assert eventually(lambda: server.ask("{ assetNodes { id } }").get("assetNodes"))
            yield server
        finally:
            process.terminate()
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", port))
