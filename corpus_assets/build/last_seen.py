"""What the last build saw of the sources, and what has gone missing since."""

from pathlib import PurePosixPath

from pydantic import BaseModel

from corpus_assets.core.counts import Check
from corpus_assets.core.errors import CorpusError
from corpus_assets.sources.files import Found
from corpus_assets.sources.source_file import SourceFile
from corpus_assets.store.manifest import STILL_THERE, Manifest

LAST_SEEN = "last_seen"
MOST_NAMED = 10


class LastSeen(BaseModel):
    grouping: list[list[int]] = []  # which files were read together
    volumes: list[str] = []

    def require_volumes(self, found: Found) -> None:
        for folder in sorted({*self.volumes} & {*found.empty}):
            raise CorpusError(
                f"`{folder}` is empty, and at the last build it led to another place with files. "
                "If that is a disk, mount it. If the files are gone for good, remove "
                f"`{folder}` or `exclude` it."
            )


def _root(file: SourceFile) -> str:
    """The fixed part of its source's pattern."""
    return file.label.removesuffix(file.below)


def folder_of(file: SourceFile) -> tuple[str, str]:
    """The file's root, and its folder down to one level below that."""
    depth = max(1, file.below.count("/"))
    return _root(file), str(PurePosixPath(file.label).parents[depth - 1])


def still_there(previous: Manifest | None, fed: bool, roots: set[str], now: set[str]) -> Check:
    """Compares a partition's last `documents` manifest with the folders that have files `now`. A
    folder below none of today's `roots` was taken out of the recipe."""
    had = [
        each["folder"] for each in (previous.details if previous else []) if each["root"] in roots
    ]
    gone = [f"`{folder}`" for folder in had if folder not in now]
    gone = gone[:MOST_NAMED] + [f"{len(gone) - MOST_NAMED} more"] * (len(gone) > MOST_NAMED)
    if previous and previous.counts.rows_in and not fed:
        gone.insert(0, "this partition")
    message = "Whatever had documents at the last build still has files."
    if gone:
        message = (
            f"No files are left in {', '.join(gone)}, which had documents at the last build. "
            "If that is not meant, put them back and build again."
        )
    return Check(name=STILL_THERE, passed=not gone, blocking=False, message=message)


def folders_with(files: list[SourceFile]) -> tuple[set[str], set[str]]:
    """The roots of these files, and every folder that has one of them below it."""
    folders = {PurePosixPath(file.label.rpartition("/")[0]) for file in files}
    return set(map(_root, files)), {
        str(each) for folder in folders for each in (folder, *folder.parents)
    }
