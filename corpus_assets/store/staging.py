"""Exports are built whole in the store, and then published together by a rename."""

import shutil
from collections.abc import Callable, Mapping
from pathlib import Path

from filelock import FileLock

from corpus_assets.store.files import Store
from corpus_assets.store.manifest import File

STAGED = "store/staged/"


def stage(store: Store, folder: str, write: Callable[[Path], None]) -> list[File]:
    """Writes a folder of the export into the store, in place of the one that was there."""
    staged = store.output / STAGED / folder
    with store.scratch() as scratch:
        (scratch / "new").mkdir()
        write(scratch / "new")
        staged.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(store.root / ".publish.lock"):
            _swap(scratch / "new", staged, scratch / "old")
            return [store.describe(path) for path in sorted(staged.rglob("*")) if path.is_file()]


def publish(store: Store, files: Mapping[str, File], documents: Mapping[str, str]) -> list[File]:
    """Replaces `export/` with these stored files and these texts, each under its name there."""
    export = store.output / "export"
    with store.scratch() as scratch, FileLock(store.root / ".publish.lock"):
        (new := scratch / "new").mkdir()
        for name, file in files.items():
            _link(store.output / file.path, new / name)
        for name, text in documents.items():
            (new / name).write_text(text, encoding="utf-8", newline="\n")
        _swap(new, export, scratch / "old")
        linked = [
            file.model_copy(update={"path": f"export/{name}"}) for name, file in files.items()
        ]
        return linked + [store.describe(export / name) for name in documents]


def _swap(new: Path, current: Path, old: Path) -> None:
    if current.exists():
        current.rename(old)
    new.rename(current)


def _link(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        target.hardlink_to(source)
    except OSError:  # a file system without hard links
        shutil.copyfile(source, target)
