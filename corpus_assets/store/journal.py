"""The journal says which files in `export/` are ours, so that no other file is ever deleted."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath

from pydantic import BaseModel

from corpus_assets.core.keys import cache_key
from corpus_assets.store.files import Store
from corpus_assets.store.manifest import File, Manifest
from corpus_assets.store.paths import AnyPath, checksum_of, stat_of

JOURNAL, EXPORT_MANIFEST = "published", "manifests/export/corpus"
# The name under which the `export` step's manifest has the journal's `key`.
PUBLISHED = "the published folder"
# Up to this size a file may have been edited by hand, so its content is compared and not its size.
EDITABLE_BYTES = 2**20


class Publication(BaseModel):
    """One export. The paths of its files start at `export/`."""

    files: list[File]
    # The text of the recipe that built it, and of a mixture's components, by their names in a
    # version.
    recipes: dict[str, str] = {}
    package: str | None = None


class Journal(BaseModel):
    finished: Publication | None = None
    # Written before `export/` is touched. Any that remains was interrupted, and may be in place.
    begun: list[Publication] = []

    @property
    def publications(self) -> list[Publication]:
        return [*filter(None, [self.finished]), *self.begun]

    @property
    def key(self) -> str:
        return cache_key(self.finished and self.finished.files, len(self.begun))


def published_key(store: Store) -> str:
    """Changes as soon as a build begins to replace the export."""
    return (store.read_json(JOURNAL, Journal) or Journal()).key


def journal_of(store: Store) -> Journal:
    if journal := store.read_json(JOURNAL, Journal):
        return journal
    # The manifest lists the export too. A store of release 0.1.0 has nothing else.
    if manifest := store.read_json(EXPORT_MANIFEST, Manifest):
        files = [f.model_copy(update={"path": f.path.partition("/")[2]}) for f in manifest.files]
        return Journal(finished=Publication(files=files))
    return Journal()


@dataclass(frozen=True)
class Ownership:
    """Tells our files in `export/` from those that someone else put there or edited."""

    journal: Journal

    @cached_property
    def _written(self) -> dict[str, list[File]]:
        found: dict[str, list[File]] = {}
        for file in (file for each in self.journal.publications for file in each.files):
            found.setdefault(file.path, []).append(file)
        return found

    @cached_property
    def folders(self) -> set[str]:
        return {str(each) for name in self._written for each in PurePosixPath(name).parents[:-1]}

    def is_ours(self, name: str, path: AnyPath) -> bool:
        """Whether we wrote this very content, so that nothing is lost by deleting it."""
        if name not in self._written or not (stat := stat_of(path)):
            return False
        alike = [file.checksum for file in self._written[name] if file.size == stat.st_size]
        return bool(alike) and (stat.st_size > EDITABLE_BYTES or checksum_of(path) in alike)

    def is_in_the_way(self, name: str) -> bool:
        """Whether a file that is not ours has to leave `export/`."""
        if name in self._written or name in self.folders:
            return True
        # If the store was deleted, a numbered file may be left from an export that nothing lists.
        numbered = re.search(r"/\w+_\d{5}\.(parquet|jsonl)$", name)
        return self.journal.finished is None and bool(numbered)
