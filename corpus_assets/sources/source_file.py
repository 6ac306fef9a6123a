"""One source file: its format, and all that is known of it before it is read."""

from dataclasses import dataclass, field
from typing import Any

from corpus_assets.core.partitions import Partition
from corpus_assets.core.reader import Readable, Reader
from corpus_assets.readers.registry import READERS


@dataclass(frozen=True)
class SourceFile:
    path: Readable
    reached: str  # the path as the recipe reaches it, which keys are made of
    label: str  # the same for the ledger, never absolute
    below: str
    entry: int
    format: str
    dataset: str
    # None where each document tells its own.
    category: str | None
    language: str | None
    quality_bucket: str | None
    size: int
    # ctime too: a copy or a download can keep the size and the mtime of what it replaces.
    changed: tuple[int, int | str]
    # Its row of the source's metadata, under lower-case names.
    fields: dict[str, str | None] = field(default_factory=dict, compare=False)
    # For a file of an export: the settings that its source lacks, such as the id's column.
    implied: dict[str, Any] = field(default_factory=dict, compare=False)
    corpus: str | None = None  # for a file of an export or a version: that corpus's name
    checksum: str | None = None  # for a file of a version: what it was tagged with
    harvested: bool = False
    problem: str | None = None  # why a harvest has no text for it

    @property
    def reader(self) -> type[Reader]:
        return READERS[self.format]

    def feeds(self, partition: Partition) -> bool:
        category, language = partition
        return self.category in (None, category) and self.language in (None, language)
