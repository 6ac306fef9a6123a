"""The store's files. Each appears whole or not at all, and is checked when it is read."""

import hashlib
import json
import shutil
import tempfile
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import xxhash
from pydantic import BaseModel, ValidationError

from corpus_assets.errors import CorpusError
from corpus_assets.store.manifest import File

FORMAT = 1
Record = TypeVar("Record", bound=BaseModel)


class DamagedFileError(CorpusError):
    pass


def write_whole(path: Path, content: bytes | pa.Buffer) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        partial.write_bytes(content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def checksum_of(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, xxhash.xxh3_128).hexdigest()


@dataclass(frozen=True)
class Store:
    output: Path
    # The recipe has `redact`, so all that is shown or exported beside the text is masked too.
    masks: bool = False
    # For a forecast: a folder that takes every write, and is read before the store itself.
    trial: Path | None = None

    def _to_write(self, name: str) -> Path:
        return (self.trial or self.output) / name

    def _to_read(self, name: str) -> Path:
        return (
            self.trial / name if self.trial and (self.trial / name).exists() else self.output / name
        )

    @property
    def root(self) -> Path:
        return self.output / "store"

    def check(self) -> None:
        """Refuses a folder that is not ours, since a build replaces `export/` whole."""
        marker = self.root / "format.json"
        if marker.exists():
            if (found := json.loads(marker.read_bytes())["format"]) != FORMAT:
                raise CorpusError(
                    f"{self.output} has store format {found}, and this release reads {FORMAT}. "
                    "Upgrade corpus-assets."
                )
        elif self.output.is_file():
            raise CorpusError(f"`output` must be a folder, and {self.output} is a file.")
        elif foreign := [path.name for path in self._foreign()]:
            raise CorpusError(
                f"{self.output} holds files that no build of this store wrote, such as "
                f"`{foreign[0]}`. Set `output` to a new or empty folder."
            )

    def _foreign(self) -> list[Path]:
        present = [*self.output.glob("[!.]*"), *self.root.glob("[!.]*")]
        # An export whose store was deleted is still ours.
        ours = [self.root, self.output / "lost+found", self.output / "report.html"]
        if (self.output / "export" / "DATA_CLEANING.md").exists():
            ours.append(self.output / "export")
        return sorted(path for path in present if path not in ours)

    def create(self) -> None:
        self.check()
        if not (marker := self.root / "format.json").exists():
            write_whole(marker, json.dumps({"format": FORMAT}).encode())

    def write_table(self, table: pl.DataFrame) -> File:
        """Names the file by its checksum, so the same table is stored once."""
        sink = pa.BufferOutputStream()
        repeating = [name for name in table.columns if name not in ("key", "id", "text")]
        pq.write_table(
            table.rechunk().to_arrow(),
            sink,
            compression="zstd",
            use_dictionary=repeating,
            write_statistics=False,
            store_schema=False,
        )
        content = sink.getvalue()
        checksum = xxhash.xxh3_128_hexdigest(content)
        name = f"store/tables/{checksum[:2]}/{checksum}.parquet"
        if not (path := self._to_read(name)).exists() or checksum_of(path) != checksum:
            write_whole(self._to_write(name), content)
        return File(path=name, size=content.size, checksum=checksum)

    def read_table(self, file: File, columns: list[str] | None = None) -> pl.DataFrame:
        """The table, with those of `columns` that it has."""
        path = self._to_read(file.path)
        if not path.exists():
            raise DamagedFileError(f"{path} is missing. Build again.")
        content = path.read_bytes()
        if xxhash.xxh3_128_hexdigest(content) != file.checksum:
            path.unlink(missing_ok=True)
            raise DamagedFileError(f"{path} was damaged and has been removed. Build again.")
        if columns is not None:
            columns = [name for name in pl.read_parquet_schema(content) if name in columns]
        return pl.read_parquet(content, columns=columns)

    def describe(self, path: Path) -> File:
        return File(path=self._name(path), size=path.stat().st_size, checksum=checksum_of(path))

    def _name(self, path: Path) -> str:
        return path.relative_to(self.output).as_posix()

    def write_record(self, name: str, record: BaseModel) -> None:
        write_whole(self._to_write(f"store/{name}.json"), record.model_dump_json().encode())

    def read_record(self, name: str, model: type[Record]) -> Record | None:
        try:
            return model.model_validate_json(self._to_read(f"store/{name}.json").read_bytes())
        except (FileNotFoundError, ValidationError):
            return None

    def read_intact(
        self, name: str, model: type[Record], files: Callable[[Record], list[File]]
    ) -> Record | None:
        record = self.read_record(name, model)
        return None if record is None or self.damaged(name, files(record)) else record

    def damaged(self, record: str, files: list[File]) -> File | None:
        """The first of a record's files that is gone or altered."""
        written = self._to_read(f"store/{record}.json").stat().st_mtime_ns
        for file in files:
            path = self._to_read(file.path)
            if not path.exists() or (found := path.stat()).st_size != file.size:
                return file
            # Records are written after their files, so only a newer file needs reading.
            if found.st_mtime_ns > written and checksum_of(path) != file.checksum:
                return file
        return None

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """A folder on the store's own disk: /tmp is often small, or is memory."""
        (self.root / "scratch").mkdir(parents=True, exist_ok=True)
        folder = Path(tempfile.mkdtemp(dir=self.root / "scratch"))
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)
