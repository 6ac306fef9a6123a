"""One source file: its format, and all that is known of it before it is read."""

from dataclasses import dataclass, field
from pathlib import Path

from corpus_assets.recipe.partitions import Partition
from corpus_assets.recipe.source import Format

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


def format_of(path: Path) -> Format | None:
    plain = path.with_suffix("") if path.suffix.lower() in COMPRESSIONS else path
    return FORMATS.get(plain.suffix.lower())


@dataclass(frozen=True)
class SourceFile:
    path: Path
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
    changed: tuple[int, int]
    # Its row of the source's metadata, under lower-case names.
    fields: dict[str, str | None] = field(default_factory=dict, compare=False)
    harvested: bool = False
    problem: str | None = None  # why a harvest has no text for it

    def feeds(self, partition: Partition) -> bool:
        category, language = partition
        return self.category in (None, category) and self.language in (None, language)
