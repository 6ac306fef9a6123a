"""A reader turns one file format into records."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, BinaryIO, ClassVar, NamedTuple, Protocol, TextIO


class Problem(NamedTuple):
    """Stands in for a record that cannot be read, which then has a row in the ledger."""

    reason: str
    cause: str
    fields: Mapping[str, Any] = {}  # what is known of it all the same, such as its address


def unreadable(cause: str) -> Problem:
    return Problem("unreadable", cause)


class BrokenFileError(Exception):
    """The rest of the file cannot be read. The records before it are kept."""


# The line on which each record starts, and its fields or what is wrong with it.
Records = Iterator[tuple[int, dict[str, Any] | Problem]]


class Readable(Protocol):
    """A file on a disk, on S3 or on a hub."""

    @property
    def name(self) -> str: ...

    @property
    def open(self) -> Callable[..., Any]: ...

    def stat(self) -> Any: ...


class ReaderInput(Protocol):
    """The file that a reader is given. It comes decompressed, wherever it is stored."""

    @property
    def name(self) -> str:
        """The file's path, relative to the part of the source's pattern that has no wildcard."""

    @property
    def text_field(self) -> str:
        """The field that the source's `text` names."""

    @property
    def text_fields(self) -> tuple[str, ...]:
        """All of them, where `text` is a list or a template. `text_field` is the first."""

    def open_bytes(self) -> BinaryIO: ...

    def open_text(self) -> TextIO:
        """Opens the file as text, in the source's `encoding`."""


class Reader:
    """A reader needs only `records`."""

    # Files with these endings are read without a `format` in the recipe.
    extensions: ClassVar[tuple[str, ...]] = ()
    # Raise this when a change to the code makes the same file give different records.
    version: ClassVar[int] = 1
    # Whether each file is one document. Its id is then its path, and `metadata` can describe it.
    whole_file: ClassVar[bool] = False
    # The fields that are carried as if the source listed them under `columns`.
    columns: ClassVar[tuple[str, ...]] = ()
    # What the number of a record counts, for the ledger's words.
    place: ClassVar[str] = "line"

    def records(self, file: ReaderInput) -> Records:
        raise NotImplementedError
