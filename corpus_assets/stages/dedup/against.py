"""One entry of dedup's `against`: an export, a version or plain files, and how they are read."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import Any

import polars as pl
from pydantic import Field, field_validator, model_validator

from corpus_assets.core.errors import CorpusError
from corpus_assets.core.keys import code_identity
from corpus_assets.core.places import name_as_text, shown
from corpus_assets.core.settings import Encoding, Settings
from corpus_assets.readers.exported import Exported, require_as_tagged, tagged_checksums
from corpus_assets.readers.fields import ID_FIELDS, Wanted
from corpus_assets.readers.frames import read_frames
from corpus_assets.readers.patterns import WILDCARD, Pattern, to_nothing
from corpus_assets.readers.registry import READERS, Format, extensions, format_of
from corpus_assets.readers.templates import Text
from corpus_assets.store.paths import AnyPath, checksum_of
from corpus_assets.store.s3 import S3Path
from corpus_assets.text.hashes import hash_of

# Small files are measured together, up to this size. Names decide the other cuts.
PART_BYTES, PART_FILES = 8 * 2**20, 256
MAX_UNREADABLE = 0.01
INFO = "dataset_info.json"


class Against(Settings):
    path: str = Field(min_length=1)
    text: Text = "text"
    id: str | None = None
    encoding: Encoding = "utf-8"
    format: Format | None = None

    @model_validator(mode="before")
    @classmethod
    def _bare_path(cls, value: Any) -> Any:
        return {"path": value} if isinstance(value, str) else value

    @field_validator("path")
    @classmethod
    def _usable_path(cls, path: str) -> str:
        if "://" in path.removeprefix("s3://"):
            raise ValueError("must be local or on s3://.")
        if "{category}" in path or "{language}" in path:
            raise ValueError("takes no placeholders. Use `*`, or the stage's `overrides`.")
        return path

    @property
    def label(self) -> str:
        """Its path in the exports, which never show an absolute one."""
        path = PurePosixPath(self.path.removeprefix("s3://"))
        return "/".join(path.parts[1:][-3:]) if self.path.startswith(("/", "~")) else str(path)

    def parts(self, folder: Path, output: AnyPath) -> list["Part"]:
        """`folder` and `output` are the recipe's."""
        parts: list[Part] = []
        held: list[_File] = []
        files = self._files(folder, output)
        for file in files:
            held.append(file)
            full = sum(each.size for each in held) >= PART_BYTES
            if full or hash_of(file.below) % PART_FILES == 0 or file is files[-1]:
                parts.append(Part(tuple(held), self))
                held = []
        return parts

    def _files(self, folder: Path, output: AnyPath) -> list["_File"]:
        remote = self.path.startswith("s3://")
        whole = S3Path.parse(self.path) if remote else folder / Path(self.path).expanduser()
        if not (remote and WILDCARD.search(self.path)):
            Exported.at(whole, output)  # refuses the recipe's own export, even before it exists
        top, found = self._matches(folder, output)
        tagged = tagged_checksums(top) if found else {}
        ids: dict[str, str] = {}
        # Of each export or version among the matches, only the documents are read.
        for start in [n.removesuffix(INFO) for n in found if f"/{n}".endswith(f"/{INFO}")]:
            if exported := Exported.at(top / start, output):
                layout, names = exported.documents()
                found = {n: path for n, path in found.items() if not n.startswith(start)}
                found |= {start + name: exported.path(name) for name in names}
                ids |= {start + name: layout.id for name in names}
                tagged |= {start + n: sum for n, sum in tagged_checksums(exported.folder).items()}
        fixed = PurePosixPath(self.label)
        while WILDCARD.search(str(fixed)) or (fixed.name in found and len(found) == 1):
            fixed = fixed.parent
        files = [
            _File(
                path,
                name_as_text(below),
                name_as_text(fixed / below),
                format,
                self.id or ids.get(below),
                *_state(path),
                tagged.get(below),
            )
            for below, path in sorted(found.items())
            if (format := self.format or format_of(path))
        ]
        if not files:
            advice = "Paths start at the recipe's folder, and `corpus tag` makes a version."
            if found:
                advice = f"Set `format`, or use {', '.join(extensions())}."
            raise CorpusError(f"dedup's `against`: `{self.path}` matches no file to read. {advice}")
        return files

    def _matches(self, folder: Path, output: AnyPath) -> tuple[AnyPath, dict[str, AnyPath]]:
        """The pattern's fixed folder, and the files that it matches below that."""
        if not self.path.startswith("s3://"):
            pattern = Pattern.parse(self.path, folder, {})
            matches = pattern.matches(folder, avoid=output)
            if pattern.dangling:
                raise CorpusError(to_nothing(min(pattern.dangling)))
            return folder / pattern.fixed, {match.below: match.path for match in matches}
        whole = S3Path.parse(self.path)
        is_folder = not WILDCARD.search(self.path) and bool(whole.listing())
        pattern = Pattern.in_listing(f"{whole.bucket}/{whole.key}" + "/**" * is_folder, {})
        top = S3Path.parse(str(pattern.fixed))
        listing = {name: replace(top / name, listed=stat) for name, stat in top.listing().items()}
        return top, {match.below: match.path for match in pattern.among(listing)}


@dataclass(frozen=True)
class _File:
    path: AnyPath
    below: str
    label: str
    format: Format
    id: str | None
    size: int
    changed: Any
    tagged: str | None  # its checksum, if it is in a version


@dataclass(frozen=True)
class Part:
    """Implements `OtherFiles`."""

    files: tuple[_File, ...]
    entry: Against

    @property
    def size(self) -> int:
        return sum(file.size for file in self.files)

    @property
    def stamp(self) -> Any:
        return self._read_as, [(f.size, f.tagged or (str(f.path), f.changed)) for f in self.files]

    @property
    def _read_as(self) -> Any:
        files = [(f.label, f.id, f.format, code_identity(READERS[f.format])) for f in self.files]
        return self.entry.text, self.entry.encoding, files

    def identity(self) -> Any:
        # An object's tag on S3 follows from its content.
        contents = [
            f.tagged or (checksum_of(f.path) if isinstance(f.path, Path) else f.changed)
            for f in self.files
        ]
        self._require_unchanged()
        return self._read_as, contents

    def documents(self) -> Iterator[pl.DataFrame]:
        """Frames with `id`, `text`, and `place`: the file and the line."""
        for file in self.files:
            if file.tagged:
                require_as_tagged(file.path, file.tagged)
            yield from self._documents(file)
        self._require_unchanged()

    def _documents(self, file: _File) -> Iterator[pl.DataFrame]:
        wanted = Wanted(self.entry.text, (file.id,) if file.id else ID_FIELDS, ())
        known = {"id": file.below} if READERS[file.format].whole_file else {}
        unit = "row" if file.format == "parquet" else "line"
        place = pl.concat_str(pl.lit(f"{file.label}, {unit} "), "line")
        records, bad, first = 0, 0, None
        for frame in read_frames(
            file.path, file.below, file.format, self.entry.encoding, wanted, known
        ):
            records, bad = records + len(frame), bad + frame["reason"].count()
            first = first or frame["detail"].drop_nulls().first()
            if frame["reason"][-1] == "unreadable_file":
                bad, first = records, frame["detail"][-1]
            readable = frame.filter(pl.col("reason").is_null())
            yield readable.select("text", id=pl.col("id").fill_null(place), place=place)
        # What cannot be read would be delivered again, unnoticed.
        if bad > MAX_UNREADABLE * records:
            raise CorpusError(
                f"dedup's `against` cannot read {shown(file.path)}: {str(first).rstrip('.')}. Mend "
                "it, or give the entry its `text`, `format` or `encoding`."
            )

    def _require_unchanged(self) -> None:
        for file in self.files:
            if not file.tagged and _state(file.path) != (file.size, file.changed):
                raise CorpusError(f"{shown(file.path)} changed during the build. Build again.")


def _state(path: AnyPath) -> tuple[int, Any]:
    if isinstance(path, S3Path):
        return path.stat().st_size, path.stat().tag
    stat = path.stat()
    return stat.st_size, (stat.st_mtime_ns, stat.st_ctime_ns)
