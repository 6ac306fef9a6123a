"""A reader turns one file format into records."""

from collections.abc import Callable, Iterator
from typing import Any, BinaryIO, ClassVar, NamedTuple, Protocol, TextIO


class Problem(NamedTuple):
    """Stands in for a record that cannot be read, which then has a row in the ledger."""

    reason: str
    cause: str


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
        """Its path below the fixed part of the source's pattern."""

    @property
    def text_field(self) -> str:
        """The field that the source's `text` names."""

    def open_bytes(self) -> BinaryIO: ...

    def open_text(self) -> TextIO:
        """In the source's `encoding`."""


class Reader:
    """A reader needs only `records`."""

    # Files with these endings are read without a `format` in the recipe.
    extensions: ClassVar[tuple[str, ...]] = ()
    # Raise it when the same file comes to give other records.
    version: ClassVar[int] = 1
    # Each file is one document, whose id is its path and which `metadata` can describe.
    whole_file: ClassVar[bool] = False

    def records(self, file: ReaderInput) -> Records:
        raise NotImplementedError
