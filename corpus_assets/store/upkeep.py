"""Finds and frees what no manifest needs. It never looks outside `store/`."""

import re
from collections.abc import Callable, Collection

from corpus_assets.store.files import Store
from corpus_assets.store.locks import alone, confirm_locks
from corpus_assets.store.manifest import File, Manifest
from corpus_assets.store.paths import files_below, read_whole, remove

# The folders that `collect` cleans. Verdicts, downloads and tokenizers are left alone, since they
# are costly to get again.
COLLECTED = ("tables", "staged", "scratch", "logs")
BETWEEN_CONFIRMATIONS = 20


def manifests_of(
    store: Store, steps: Collection[str]
) -> tuple[dict[str, Manifest | None], list[str]]:
    """The manifests in use, by name, and the names of those whose step or partition is gone. A
    mixture's manifests always count as in use."""
    names = [name for name in files_below(store.root / "manifests") if name.endswith(".json")]
    bare = {name: f"manifests/{name.removesuffix('.json')}" for name in names}
    gone = [n for n in names if bare[n] not in steps and not n.split("/")[0].endswith(".mixture")]
    return {bare[n]: store.read_json(bare[n], Manifest) for n in names if n not in gone}, gone


def files_in(manifests: Collection[Manifest | None]) -> dict[str, File]:
    return {file.path: file for manifest in manifests if manifest for file in manifest.all_files}


def garbage(store: Store, in_use: Collection[str]) -> dict[str, int]:
    """The size of each unneeded file, by its path in `store/`. Manifests come first, so that none
    outlives its files."""
    manifests, gone = manifests_of(store, in_use)
    needed = files_in(manifests.values())
    everything = files_below(store.root)

    def is_garbage(name: str) -> bool:
        if name.startswith("receipts/") and name.endswith(".json"):
            receipt = read_whole(store.root / name).decode(errors="replace")
            return any(
                p not in needed for p in re.findall(r"store/tables/[\w/]+\.parquet", receipt)
            )
        left_over = name.endswith(".partial") and not name.startswith("components/")
        return left_over or (name.split("/")[0] in COLLECTED and f"store/{name}" not in needed)

    names = [*(f"manifests/{name}" for name in gone), *filter(is_garbage, everything)]
    return {name: everything[name].st_size for name in names}


def collect(store: Store, in_use: Collection[str], on_wait: Callable[[], None]) -> dict[str, int]:
    """Removes the `garbage` once nothing runs on the store, and returns it."""
    with alone(store.root, on_wait):
        names = list(found := garbage(store, in_use))
        for start in range(0, len(names), BETWEEN_CONFIRMATIONS):
            confirm_locks()
            remove(store.root, names[start : start + BETWEEN_CONFIRMATIONS])
    return found
