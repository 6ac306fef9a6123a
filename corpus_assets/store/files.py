"""The store's files. Each appears whole or not at all, and is checked when it is read."""

import json
import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import xxhash
from pydantic import BaseModel, ValidationError

from corpus_assets.core.errors import CorpusError
from corpus_assets.store.manifest import File
from corpus_assets.store.paths import AnyPath, checksum_of, files_below, stat_of, write_whole
from corpus_assets.store.s3 import S3Path, Stat

FORMAT = 1
Model = TypeVar("Model", bound=BaseModel)


class DamagedFileError(CorpusError):
    pass


@dataclass(frozen=True)
class Store:
    output: AnyPath
    # True if the recipe has `redact`. All that is shown or exported beside the text is then masked.
    masks: bool = False

    def _to_write(self, name: str) -> AnyPath:
        return self.output / name

    def _to_read(self, name: str) -> AnyPath:
        return self.output / name

    @property
    def root(self) -> AnyPath:
        return self.output / "store"

    def check(self) -> bool:
        """Whether the store exists. Refuses a folder that is not ours, since a build replaces
        `export/` whole."""
        if stat_of(marker := self.root / "format.json"):
            if (found := json.loads(marker.read_bytes())["format"]) != FORMAT:
                raise CorpusError(
                    f"{self.output} has store format {found}, and this release reads {FORMAT}. "
                    "Upgrade corpus-assets."
                )
            return True
        if isinstance(self.output, Path) and self.output.is_file():
            raise CorpusError(f"`output` must be a folder, and {self.output} is a file.")
        # Another build may have made the store meanwhile.
        if (foreign := self._foreign()) and not stat_of(marker):
            raise CorpusError(
                f"{self.output} holds files that no build of this store wrote, such as "
                f"`{foreign[0]}`. Set `output` to a new or empty folder."
            )
        return False

    def _foreign(self) -> list[str]:
        if isinstance(self.output, S3Path):
            present = list(files_below(self.output))
        else:
            paths = [*self.output.glob("[!.]*"), *self.output.glob("store/[!.]*")]
            present = [path.relative_to(self.output).as_posix() for path in paths]
        # An export whose store was deleted is still ours.
        exported = stat_of(self.output / "export/DATA_CLEANING.md")
        ours = ["lost+found", *(["export", "report.html"] if exported else [])]
        return sorted(
            name for name in present if name != "store" and name.split("/")[0] not in ours
        )

    def create(self) -> None:
        if not self.check():
            write_whole(self.root / "format.json", json.dumps({"format": FORMAT}).encode())

    def write_table(self, table: pl.DataFrame, level: int = 2) -> File:
        """Names the file by its checksum, so the same table is stored once."""
        sink = pa.BufferOutputStream()
        words = (name for name, dtype in table.schema.items() if dtype == pl.String)
        pq.write_table(
            table.rechunk().to_arrow(),
            sink,
            compression="zstd",
            compression_level=level,
            use_dictionary=[name for name in words if name not in ("id", "text")],
            write_statistics=False,
            store_schema=False,
        )
        content = sink.getvalue()
        checksum = xxhash.xxh3_128_hexdigest(content)
        name = f"store/tables/{checksum[:2]}/{checksum}.parquet"
        if not (path := self._to_read(name)).exists() or checksum_of(path) != checksum:
            write_whole(self._to_write(name), content)
        return File(path=name, size=content.size, checksum=checksum)

    def read_table(
        self,
        file: File,
        columns: list[str] | None = None,
        rows: int | None = None,
        of_type: Callable[[Any], bool] = lambda _: True,
    ) -> pl.DataFrame:
        """Reads a table, or its first `rows`. If `columns` is given, it reads only those that the
        table has and whose type passes `of_type`."""
        path = self._to_read(file.path)
        try:
            content = path.read_bytes()
        except FileNotFoundError:
            raise DamagedFileError(f"{path} is missing. Build again.") from None
        if xxhash.xxh3_128_hexdigest(content) != file.checksum:
            path.unlink(missing_ok=True)
            raise DamagedFileError(f"{path} was damaged and has been removed. Build again.")
        if columns is not None:
            stored = pl.read_parquet_schema(content).items()
            columns = [n for n, dtype in stored if n in columns and (n == "key" or of_type(dtype))]
        return pl.read_parquet(content, columns=columns, n_rows=rows)

    def write_file(self, name: str, content: bytes) -> File:
        write_whole(self._to_write(name), content)
        return File(path=name, size=len(content), checksum=xxhash.xxh3_128_hexdigest(content))

    def write_json(self, name: str, content: BaseModel) -> None:
        self.write_file(f"store/{name}.json", content.model_dump_json().encode())

    def read_json(self, name: str, model: type[Model]) -> Model | None:
        try:
            return model.model_validate_json(self._to_read(f"store/{name}.json").read_bytes())
        except (FileNotFoundError, ValidationError):
            return None

    def read_intact(
        self, name: str, model: type[Model], files: Callable[[Model], list[File]]
    ) -> Model | None:
        content = self.read_json(name, model)
        return None if content is None or self.damaged(name, files(content)) else content

    def table_stats(self) -> dict[str, Stat]:
        """The size and time of every table on S3, to pass to `damaged`: one listing saves a request
        for each file. Empty on a disk."""
        tables = files_below(self.root / "tables") if isinstance(self.output, S3Path) else {}
        return {f"store/tables/{name}": stat for name, stat in tables.items()}

    def damaged(
        self, manifest: str, files: list[File], known: Mapping[str, Stat] = {}
    ) -> File | None:
        """The first of a manifest's or a receipt's files that is gone or altered."""
        written = stat_of(self._to_read(f"store/{manifest}.json")) if files else None
        for file in files:
            path, found = self._to_read(file.path), known.get(file.path)
            if found is None or found.st_size != file.size:
                found = stat_of(path)
            if not (found and written) or found.st_size != file.size:
                return file
            # The manifest was written after its files, so only a newer file can have changed.
            if found.st_mtime_ns > written.st_mtime_ns and checksum_of(path) != file.checksum:
                return file
        return None

    @property
    def local(self) -> Path:
        """A folder on a local disk: the store itself if possible, since /tmp is often small."""
        if isinstance(root := self._to_write("store"), Path):
            return root
        return Path(tempfile.gettempdir())

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        parent = self.local / "scratch" if isinstance(self.output, Path) else self.local
        parent.mkdir(parents=True, exist_ok=True)
        folder = Path(tempfile.mkdtemp(prefix="corpus-", dir=parent))
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)
