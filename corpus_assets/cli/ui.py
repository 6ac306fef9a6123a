"""`corpus ui`: Dagster's webserver and daemon, on the instance that `corpus build` writes to."""

import os
import socket
import sys
import threading
from pathlib import Path

from corpus_assets.browser.library import Latest
from corpus_assets.browser.result import ResultSite
from corpus_assets.browser.server import HOST, serving
from corpus_assets.browser.site import Site
from corpus_assets.cli.reloading import reload_on_edits
from corpus_assets.core.errors import CorpusError
from corpus_assets.core.places import shown
from corpus_assets.engine import tether
from corpus_assets.orchestration.home import dagster_home
from corpus_assets.orchestration.links import BROWSER_URL, USUAL_PORT
from corpus_assets.readers.labels import labels_beside
from corpus_assets.recipe.comparison import Comparison, load_any
from corpus_assets.recipe.model import Recipe
from corpus_assets.report.step import pipeline_of


def run(recipes: list[Path], port: int) -> int:
    loaded = [load_any(path) for path in recipes]
    home = dagster_home(loaded[0].folder)
    if not os.environ.get("DAGSTER_HOME") and len({recipe.folder for recipe in loaded}) > 1:
        print(
            f"Showing the runs in {shown(home)}. Recipes in other folders keep theirs apart: "
            "set DAGSTER_HOME for `build` and `ui` to have them in one place."
        )
    if not _is_free(port):
        raise CorpusError(f"Port {port} is not free. Choose another with --port.")
    paths = os.pathsep.join(str(recipe.path) for recipe in loaded)
    command = [sys.executable, "-W", "ignore:Function `dev_command`", "-m", "dagster", "dev"]
    command += ["-m", "corpus_assets.definitions"]
    command += ["--host", HOST, "--port", str(port), "--log-level", "warning"]
    print(f"The UI is starting at http://{HOST}:{port}. Ctrl-C stops it.", flush=True)
    environment = os.environ | {"DAGSTER_HOME": str(home), "CORPUS_RECIPES": paths}
    with serving(
        _sites(loaded), USUAL_PORT if port != USUAL_PORT and _is_free(USUAL_PORT) else 0
    ) as address:
        environment[BROWSER_URL] = address
        for recipe in loaded:
            what = "results" if isinstance(recipe, Comparison) else "documents"
            print(f"The {what} of {recipe.name} are at {address}/{recipe.name}/", flush=True)
        server = tether.start(command, env=environment, cwd=home)
        watched = [recipe.path for recipe in loaded], f"http://{HOST}:{port}"
        threading.Thread(target=reload_on_edits, args=watched, daemon=True).start()
        try:
            return server.wait()
        except KeyboardInterrupt:
            return 0
        finally:
            tether.stop(server)


def _is_free(port: int) -> bool:
    try:
        socket.create_server((HOST, port)).close()
    except (OSError, OverflowError):
        return False
    return True


def _sites(recipes: list[Recipe]) -> dict[str, Site | ResultSite]:
    """A browser for every corpus that has assets. A component of plain files has its mixture's, and
    a comparison has its page."""
    every = [each.recipe for recipe in recipes for each in pipeline_of(recipe).workspaces]
    sites: dict[Path, Site | ResultSite] = {
        each.path: ResultSite(each.output) for each in every if isinstance(each, Comparison)
    }
    for path in {each.path for each in every} - sites.keys():
        sites[path] = Site(Latest(path), labels_beside(path))
    return {f"/{each.name}": sites[each.path] for each in every}
