"""Has the UI load its definitions again when a recipe is saved, so that it shows new stages."""

import json
import time
import urllib.request
from contextlib import suppress
from pathlib import Path

from corpus_assets.core.errors import CorpusError
from corpus_assets.recipe.comparison import load_any

SECONDS = 3
RELOAD = json.dumps({"query": "mutation { reloadWorkspace { __typename } }"}).encode()


def reload_on_edits(recipes: list[Path], url: str) -> None:
    """Never returns. A recipe that does not load is passed over: the UI keeps the last good one,
    and its sensor shows the fault."""
    shown = _texts(recipes)
    request = urllib.request.Request(f"{url}/graphql", RELOAD, {"Content-Type": "application/json"})
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    while True:
        time.sleep(SECONDS)
        if (texts := _texts(recipes)) and texts != shown:
            with suppress(OSError):  # the UI may still be starting
                direct.open(request, timeout=120).close()
                shown = texts


def _texts(recipes: list[Path]) -> list[dict[str, str]] | None:
    with suppress(CorpusError, OSError):
        return [load_any(path).texts for path in recipes]
    return None
