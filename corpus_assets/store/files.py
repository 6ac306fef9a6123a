"""The store's files. Each appears whole or not at all, and is checked when it is read."""

import errno
import json
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, TypeVar

import polars as pl
import xxhash
from pydantic import BaseModel, ValidationError

from corpus_assets.core.errors import CorpusError, FileError
from corpus_assets.core.places import shown
from corpus_assets.store import tables
from corpus_assets.store.manifest import File
from corpus_assets.store.paths import (
    AnyPath,
    checksum_of,
    files_below,
    make_folders,
    read_whole,
    remove,
    stat_of,
    write_whole,
)
from corpus_assets.store.s3 import S3Path, Stat

FORMAT = 1
VERSIONS, SET_ASIDE = "versions", "set_aside"
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
Model = TypeVar("Model", bound=BaseModel)


class DamagedFileError(FileError):
    pass


class NoRoomError(CorpusError):
    pass


@dataclass(frozen=True)
class Store:
    output: AnyPath
    # True if the recipe has `redact`. All that is shown or exported beside the text is then masked.
    masks: bool = False
    is_read_only: ClassVar = False

    def _to_write(self, name: str) -> AnyPath:
        return self.output / name

    def _to_read(self, name: str) -> AnyPath:
        return self.output / name

    @property
    def root(self) -> AnyPath:
        return self.output / "store"

    def check(self) -> bool:
        """Whether the store exists. Refuses a folder that holds other things and no store."""
        if stat_of(marker := self.root / "format.json"):
            if (found := self._format(marker)) != FORMAT:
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

    def _format(self, marker: AnyPath) -> int:
        try:
            return json.loads(read_whole(marker))["format"]
        except (ValueError, LookupError, TypeError):
            raise CorpusError(
                f'{shown(marker)} is damaged. Write {{"format": {FORMAT}}} in it.'
            ) from None

    def _foreign(self) -> list[str]:
        if isinstance(self.output, S3Path):
            present = list(files_below(self.output))
        else:
            paths = [*self.output.glob("[!.]*"), *self.output.glob("store/[!.]*")]
            present = [path.relative_to(self.output).as_posix() for path in paths]
        # An export whose store was deleted is still ours.
        exported = stat_of(self.output / "export/DATA_CLEANING.md")
        ours = ["lost+found", VERSIONS, SET_ASIDE, *(["export", "report.html"] if exported else [])]
        return sorted(
            name for name in present if name != "store" and name.split("/")[0] not in ours
        )

    def create(self) -> None:
        if not self.check():
            write_whole(self.root / "format.json", json.dumps({"format": FORMAT}).encode())

    def write_table(self, table: pl.DataFrame, level: int = 2) -> File:
        """Names the file by its checksum, so the same table is stored once."""
        content = tables.encoded(table, level)
        checksum = xxhash.xxh3_128_hexdigest(content)
        name = f"store/tables/{checksum[:2]}/{checksum}.parquet"
        if not stat_of(path := self._to_read(name)) or checksum_of(path) != checksum:
            write_whole(self._to_write(name), content)
        footer = tables.footer_of(content)
        return File(path=name, size=content.size, checksum=checksum, footer=footer)

    def read_table(
        self,
        file: File,
        columns: list[str] | None = None,
        rows: int | None = None,
        of_type: Callable[[Any], bool] = lambda _: True,
    ) -> pl.DataFrame:
        """Reads a table, or its first `rows`. If `columns` is given, it reads only those that the
        table has and whose type passes `of_type`."""

        def chosen(schema: Mapping[str, Any]) -> list[str]:
            wanted = (name for name in schema if name in (columns or []))
            return [name for name in wanted if name == "key" or of_type(schema[name])]

        path = self._to_read(file.path)
        if columns is not None and file.footer and isinstance(path, S3Path):
            table = tables.some_columns(path, file.footer, chosen)
            if table is not None:
                return table[:rows]
        return tables.decoded(self._content(file), None if columns is None else chosen, rows)

    def read_cells(self, file: File, column: str, keys: list[int]) -> pl.DataFrame:
        """`key` and one column, for those of a few documents that the table has."""
        return tables.cells(self._content(file), column, keys)

    def _content(self, file: File) -> bytes:
        try:
            content = read_whole(path := self._to_read(file.path))
        except FileNotFoundError:
            raise DamagedFileError(f"{path} is missing. Build again.") from None
        if xxhash.xxh3_128_hexdigest(content) != file.checksum:
            remove(self._to_write("store"), [file.path.removeprefix("store/")])
            raise DamagedFileError(f"{path} is damaged. Build again, which replaces it.")
        return content

    def write_file(self, name: str, content: bytes) -> File:
        write_whole(self._to_write(name), content)
        return File(path=name, size=len(content), checksum=xxhash.xxh3_128_hexdigest(content))

    def write_json(self, name: str, content: BaseModel) -> None:
        self.write_file(f"store/{name}.json", content.model_dump_json().encode())

    def read_json(self, name: str, model: type[Model]) -> Model | None:
        try:
            return model.model_validate_json(read_whole(self._to_read(f"store/{name}.json")))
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
        found = files_below(self.root / "tables") if isinstance(self.output, S3Path) else {}
        return {f"store/tables/{name}": stat for name, stat in found.items()}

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
        make_folders(parent)
        folder = Path(tempfile.mkdtemp(prefix="corpus-", dir=parent))
        try:
            yield folder
        except Exception as error:
            # polars and Arrow report a full disk by errors of their own, and without a path.
            causes = [words for words in map(os.strerror, NO_ROOM) if words in str(error)]
            if not causes or isinstance(error, CorpusError):
                raise
            raise NoRoomError(
                f"Cannot write in {shown(parent)}: {causes[0]}. Make room there and run this "
                "again; what was finished is kept."
            ) from None
        finally:
            shutil.rmtree(folder, ignore_errors=True)


class ReadOnlyStore(Store):
    """For looking at a build. The only write that reading leads to is a damaged file's removal."""

    is_read_only: ClassVar = True

    def _to_write(self, name: str) -> AnyPath:
        raise DamagedFileError("A stored file is damaged. Run `corpus verify`, and build again.")
