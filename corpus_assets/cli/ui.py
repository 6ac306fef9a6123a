"""`corpus ui`: Dagster's webserver and daemon, on the instance that `corpus build` writes to."""

import os
import socket
import sys
import threading
from pathlib import Path

from corpus_assets.cli.reloading import reload_on_edits
from corpus_assets.cli.report_server import serve_reports
from corpus_assets.core.errors import CorpusError
from corpus_assets.core.places import shown
from corpus_assets.engine import tether
from corpus_assets.orchestration.home import dagster_home
from corpus_assets.recipe.load import load_recipe
from corpus_assets.report.step import FILE, pipeline_of

HOST = "127.0.0.1"  # the UI has no login


def run(recipes: list[Path], port: int) -> int:
    loaded = [load_recipe(path) for path in recipes]
    home = dagster_home(loaded[0].folder)
    if not os.environ.get("DAGSTER_HOME") and len({recipe.folder for recipe in loaded}) > 1:
        print(
            f"Showing the runs in {shown(home)}. Recipes in other folders keep theirs apart: "
            "set DAGSTER_HOME for `build` and `ui` to have them in one place."
        )
    try:
        socket.create_server((HOST, port)).close()
    except (OSError, OverflowError):
        raise CorpusError(f"Port {port} is not free. Choose another with --port.") from None
    paths = os.pathsep.join(str(recipe.path) for recipe in loaded)
    command = [sys.executable, "-W", "ignore:Function `dev_command`", "-m", "dagster", "dev"]
    command += ["-m", "corpus_assets.definitions"]
    command += ["--host", HOST, "--port", str(port), "--log-level", "warning"]
    print(f"The UI is starting at http://{HOST}:{port}. Ctrl-C stops it.", flush=True)
    environment = os.environ | {"DAGSTER_HOME": str(home), "CORPUS_RECIPES": paths}
    corpora = [
        workspace.recipe for recipe in loaded for workspace in pipeline_of(recipe).workspaces
    ]
    reports = serve_reports(HOST, {recipe.name: recipe.output / FILE for recipe in corpora})
    environment["CORPUS_REPORTS_URL"] = f"http://{HOST}:{reports.server_port}"
    server = tether.start(command, env=environment, cwd=home)
    watched = [recipe.path for recipe in loaded], f"http://{HOST}:{port}"
    threading.Thread(target=reload_on_edits, args=watched, daemon=True).start()
    try:
        return server.wait()
    except KeyboardInterrupt:
        return 0
    finally:
        tether.stop(server)
