"""One entry of `against`, and the files that it stands for."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import Field

from corpus_assets.core.keys import file_checksum
from corpus_assets.core.settings import OneOrMore, Words
from corpus_assets.readers.named_files import NamedFiles
from corpus_assets.readers.registry import Format


@dataclass(frozen=True)
class ItemFile:
    path: Path
    benchmark: str
    label: str  # shown in the ledger, so never an absolute path
    format: Format
    encoding: str
    columns: tuple[str, ...]
    checksum: str

    @property
    def identity(self) -> list[Any]:
        """What the cache key covers. It has no path, so that moving a project costs no work."""
        return [self.benchmark, self.label, self.format, self.encoding, self.columns, self.checksum]


class Benchmark(NamedFiles):
    name: Words | None = None
    # The columns to read: their names, or numbers from 1 for a file without a header row.
    text: OneOrMore[Words] = Field([])

    def files(self) -> list[ItemFile]:
        return [
            ItemFile(
                path,
                self.name or name,
                label,
                format,
                self.encoding,
                tuple(self.text),
                file_checksum(path),
            )
            for path, name, label, format in self.matches()
        ]
