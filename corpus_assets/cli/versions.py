"""`corpus versions`: lists a corpus's versions, or deletes one."""

import json
from pathlib import Path
from typing import Any

from corpus_assets.build.owner import require_owner
from corpus_assets.cli import display
from corpus_assets.core.places import shown
from corpus_assets.recipe.load import load_recipe
from corpus_assets.store import versions
from corpus_assets.store.files import VERSIONS, Store
from corpus_assets.store.journal import journal_of
from corpus_assets.store.locks import locked
from corpus_assets.store.paths import files_below


def run(recipe: Path, delete: str | None, as_json: bool) -> int:
    loaded = load_recipe(recipe)
    store = Store(loaded.output)
    if delete is not None:
        require_owner(store, loaded)
        if not store.check():
            versions.version_named(store, delete)
            store.create()
        with locked(store.root, "publish"):
            versions.delete(store, delete)
        print(f"Deleted the version `{delete}`.")
        if files_below(folder := store.output / VERSIONS / delete):
            print(f"Files that were not part of it are still in {shown(folder)}")
        return 0
    entries = [_entry(store, name) for name in versions.names_in(store)]
    entries.sort(key=lambda entry: entry.get("created", ""))
    if as_json:
        print(json.dumps(entries, indent=2))
    elif entries:
        headers = ["version", "tagged", "documents", "MB", "package", "notes"]
        display.show_table(headers, map(_row, entries), {"documents", "MB"})
    else:
        print(f"There is no version yet. To make one: corpus tag {shown(loaded.path)} NAME")
    return 0


def _entry(store: Store, name: str) -> dict[str, Any]:
    try:
        version = versions.version_named(store, name)
    except versions.DamagedVersionError as error:
        return {"name": name, "faults": [str(error)]}
    files, export = version.record.files, journal_of(store).finished
    return version.record.model_dump(exclude={"files", "checksum_kind"}) | {
        "name": name,
        "path": str(version.folder),
        "bytes": sum(file.size for file in files),
        "is_current": bool(export and all(file in files for file in export.files)),
        "faults": [f"{path} {how}" for path, how in version.faults(thorough=False)],
    }


def _row(entry: dict[str, Any]) -> list[str]:
    notes = ["the current export"] if entry.get("is_current") else []
    if entry["faults"]:
        notes = [f"DAMAGED: {entry['faults'][0]}"]
    if "created" not in entry:
        return [entry["name"], "", "", "", "", *notes]
    created = entry["created"][:16].replace("T", " ") + " UTC"
    sizes = f"{entry['documents']:,}", f"{entry['bytes'] / 1e6:,.1f}"
    return [entry["name"], created, *sizes, entry["package"], "".join(notes)]
