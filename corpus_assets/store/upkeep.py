"""Checks a whole store against its manifests, and frees what none of them needs."""

import os
import re
from collections.abc import Callable, Collection
from pathlib import Path

from corpus_assets.store.files import Store
from corpus_assets.store.locks import alone, locked
from corpus_assets.store.manifest import File, Manifest
from corpus_assets.store.paths import checksum_of, files_below, remove, stat_of

# The folders that `collect` cleans. Verdicts, downloads and tokenizers are left alone, since they
# are costly to get again.
COLLECTED = ("tables", "staged", "scratch", "logs")


def _manifests(
    store: Store, steps: Collection[str]
) -> tuple[dict[str, Manifest | None], list[str]]:
    """The manifests in use, by name, and the names of those whose step or partition is gone. A
    mixture's manifests always count as in use."""
    names = [name for name in files_below(store.root / "manifests") if name.endswith(".json")]
    bare = {name: f"manifests/{name.removesuffix('.json')}" for name in names}
    gone = [n for n in names if bare[n] not in steps and not n.split("/")[0].endswith(".mixture")]
    return {bare[n]: store.read_json(bare[n], Manifest) for n in set(names) - set(gone)}, gone


def _files(manifests: Collection[Manifest | None]) -> dict[str, File]:
    return {file.path: file for manifest in manifests if manifest for file in manifest.all_files}


def verify(store: Store, in_use: Collection[str]) -> tuple[int, list[str]]:
    """Returns the number of files checked, and the faults found, which the next build repairs."""
    manifests, _ = _manifests(store, in_use)
    faults = [f"store/{name}.json is damaged" for name, found in manifests.items() if not found]
    files = _files(manifests.values())
    for name, file in sorted(files.items()):
        if not stat_of(path := store.output / name):
            faults.append(f"{name} is missing")
        elif checksum_of(path) != file.checksum:
            faults.append(f"{name} is damaged")
            if isinstance(path, Path):
                os.utime(path)  # a build checks only files that are newer than their manifest
    return len(files), faults


def collect(store: Store, in_use: Collection[str], on_wait: Callable[[], None]) -> tuple[int, int]:
    """Removes unneeded files once nothing runs on the store. Returns their number and size."""
    with locked(store.root, "build", on_wait), alone(store.root, on_wait):
        manifests, gone = _manifests(store, in_use)
        needed = _files(manifests.values())
        everything = files_below(store.root)

        def is_garbage(name: str) -> bool:
            if name.startswith("receipts/") and name.endswith(".json"):
                named = re.findall(
                    r"store/tables/[\w/]+\.parquet",
                    (store.root / name).read_bytes().decode(errors="replace"),
                )
                return any(path not in needed for path in named)
            left_over = name.endswith(".partial") and not name.startswith("components/")
            return left_over or (name.split("/")[0] in COLLECTED and f"store/{name}" not in needed)

        garbage = [*(f"manifests/{name}" for name in gone), *filter(is_garbage, everything)]
        remove(store.root, garbage)
    return len(garbage), sum(everything[name].st_size for name in garbage)
