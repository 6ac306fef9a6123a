"""One source file: its format, and all that is known of it before it is read."""

from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from corpus_assets.recipe.partitions import Partition
from corpus_assets.recipe.source import Format
from corpus_assets.sources.hubs import HubFile
from corpus_assets.store.s3 import S3Path

COMPRESSIONS = {".gz": "gzip", ".zst": "zstd", ".zstd": "zstd"}
FORMATS: dict[str, Format] = {
    ".parquet": "parquet",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "json",
    ".csv": "csv",
    ".tsv": "tsv",
    ".txt": "text",
    ".md": "text",
    ".markdown": "text",
}


Readable = Path | S3Path | HubFile


def suffix_of(path: Readable) -> str:
    return PurePosixPath(path.name).suffix.lower()


def format_of(path: Readable) -> Format | None:
    name = path.name.lower()
    plain = name.removesuffix(suffix_of(path)) if suffix_of(path) in COMPRESSIONS else name
    return FORMATS.get(PurePosixPath(plain).suffix)


@dataclass(frozen=True)
class SourceFile:
    path: Readable
    reached: str  # the path as the recipe reaches it, which keys are made of
    label: str  # the same for the ledger, never absolute
    below: str
    entry: int
    format: Format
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
    harvested: bool = False
    problem: str | None = None  # why a harvest has no text for it

    def feeds(self, partition: Partition) -> bool:
        category, language = partition
        return self.category in (None, category) and self.language in (None, language)
