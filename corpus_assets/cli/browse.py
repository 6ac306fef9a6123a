"""`corpus browse`: serves the document browser."""

import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from corpus_assets.browser.library import Latest, Library
from corpus_assets.browser.server import serving
from corpus_assets.browser.site import Site
from corpus_assets.browser.versions import version_library
from corpus_assets.readers.labels import labels_beside
from corpus_assets.recipe.load import load_recipe


def run(recipe: Path, port: int, version: str | None) -> int:
    with TemporaryDirectory(prefix="corpus-") as scratch:
        library: Callable[[], Library] = Latest(recipe)
        if version:
            fixed = version_library(load_recipe(recipe), version, Path(scratch))
            library = lambda: fixed  # noqa: E731
        _ = library().measurements  # so that a fault shows here, and the first page is quick
        with serving({"": Site(library, labels_beside(recipe))}, port) as address:
            print(f"The documents are at {address}. Ctrl-C stops the server.", flush=True)
            with suppress(KeyboardInterrupt):
                while True:  # one long wait would miss a signal that another thread receives
                    time.sleep(0.2)
    return 0
