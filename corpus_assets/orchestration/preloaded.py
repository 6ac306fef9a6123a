"""What every run imports. The process that runs are forked from imports it once for them all.

Nothing here may run a polars query, since the threads that it starts do not survive a fork.
"""

import gc
import importlib

MODULES = (
    "corpus_assets.definitions",
    "corpus_assets.llm.session",
    "dagster._core.run_coordinator",
    "dagster._core.storage.sqlite_storage",
    "dagster._grpc.impl",
    "pandera.backends.polars.container",
    "pandera.polars",
)

gc.disable()
for name in MODULES:
    importlib.import_module(name)
gc.freeze()  # or each run's collections would walk these modules, and so copy their memory
gc.set_threshold(50_000)
gc.enable()
