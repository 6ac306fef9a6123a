"""Joins a table of metadata, such as a catalogue, to whole-file documents."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import PurePosixPath

import polars as pl

from corpus_assets.core.columns import carried
from corpus_assets.core.errors import suggest
from corpus_assets.readers.fields import Wanted
from corpus_assets.readers.frames import column_names, read_frames
from corpus_assets.readers.registry import extensions, format_of, is_table
from corpus_assets.readers.streams import COMPRESSIONS
from corpus_assets.sources.settings import Metadata
from corpus_assets.sources.source_file import SourceFile

KEY_COLUMNS = ("file", "filename", "file_name", "path", "identifier", "id", "name")
PEEK_RECORDS = 10_000


class MetadataError(Exception):
    pass


def with_metadata(
    files: list[SourceFile], metadata: Metadata
) -> tuple[list[SourceFile], list[str]]:
    """The files with their rows, and the names of those that have none."""
    rows = rows_for_files({file.below: file.path for file in files}, metadata)
    blank = dict.fromkeys(_columns(metadata)[0])
    joined = [replace(file, fields=rows.get(file.below, blank)) for file in files]
    return joined, [file.below for file in files if file.below not in rows]


def rows_for_files(
    files: Mapping[str, object], metadata: Metadata
) -> dict[str, dict[str, str | None]]:
    """`a`, `a.txt` and `books/a.txt.gz` all name the file a.txt.gz."""
    columns, key = _columns(metadata)
    by_stem = defaultdict(list)
    for name in files:
        by_stem[_bare(name).name].append(name)
    rows: dict[str, tuple[int, dict[str, str | None]]] = {}
    for line, named, fields in _rows(metadata, key, columns):
        path = _bare(named)
        found = [
            name for name in by_stem.get(path.name, []) if _same_tail(path, _bare(str(files[name])))
        ]
        found = [name for name in found if _bare(name) == path] or found
        if len(found) > 1 and named not in found:
            raise MetadataError(
                f"line {line}: `{named}` could be {found[0]} or {found[1]}. Give its path."
            )
        for name in [named] if named in found else found:
            first, earlier = rows.setdefault(name, (line, fields))
            if earlier != fields:
                raise MetadataError(f"lines {first} and {line} differ, and both name `{named}`.")
    if not rows:
        raise MetadataError(
            f"no value of `{key}` names a file such as `{next(iter(files))}`. "
            "Name the column that does with `metadata: {path: ..., key: ...}`."
        )
    return {name: fields for name, (_, fields) in rows.items()}


def _bare(name: str) -> PurePosixPath:
    path = PurePosixPath(name.strip().replace("\\", "/").lower())
    for suffixes in (COMPRESSIONS, extensions()):
        path = path.with_suffix("") if path.suffix in suffixes else path
    return path


def _same_tail(named: PurePosixPath, path: PurePosixPath) -> bool:
    return path.parts[-len(named.parts) :] == named.parts


def _columns(metadata: Metadata) -> tuple[list[str], str]:
    format = format_of(metadata.path)
    if not metadata.path.is_file() or not format or not is_table(format):
        raise MetadataError("not a CSV, TSV, JSON, JSON Lines or Parquet file.")
    names: list[str] = []
    # A CSV file's header is found by the key's name.
    for key in [metadata.key] if metadata.key else KEY_COLUMNS:
        wanted = Wanted(key, (), ())
        names = column_names(metadata.path, format, metadata.encoding, wanted, PEEK_RECORDS) or []
        names = list(dict.fromkeys(name.strip().lower() for name in names if name.strip()))
        if key.lower() in names:
            return names, key
    if not names:
        for _ in _rows(metadata, key, []):  # raises with the cause
            break
    wanted_key = f"`{metadata.key}`" if metadata.key else f"named {', '.join(KEY_COLUMNS)}"
    raise MetadataError(
        f"no column {wanted_key} says which file a row is for. Name one with `key`. "
        + suggest(metadata.key or "", names)
    )


def _rows(metadata: Metadata, key: str, names: list[str]) -> Iterable[tuple[int, str, dict]]:
    path, wanted = metadata.path, Wanted(key, (), tuple(names), text_may_be_number=True)
    for frame in read_frames(path, path.name, format_of(path) or "csv", metadata.encoding, wanted):
        for line, cause in frame.drop_nulls("reason").select("line", "detail").head(1).iter_rows():
            raise MetadataError(f"line {line}: {cause}")
        values = [pl.col(carried(name)).replace("", None) for name in names]
        for line, named, *row in frame.select("line", "text", *values).iter_rows():
            if named.strip():
                yield line, named, dict(zip(names, row, strict=True))
