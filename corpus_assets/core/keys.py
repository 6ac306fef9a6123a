"""Cache keys: a result is named by everything that made it, so it is never reused wrongly."""

import hashlib
import inspect
import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from enum import Enum
from functools import lru_cache
from pathlib import Path
from typing import Any

import xxhash
from pydantic import BaseModel
from pydantic_core import to_json

from corpus_assets.core.errors import CorpusError
from corpus_assets.core.places import shown

TOKENIZER_FILES = ("*.json", "*.txt", "*.model")
_noted: ContextVar[dict[Path, tuple[int, ...]]] = ContextVar("noted")


class Affects(Enum):
    """Marks a setting that measuring does not use, as in `Annotated[int, Affects.DECISIONS]`.

    A change to any unmarked setting has every document measured again.
    """

    DECISIONS = "a bound: documents are decided again, from stored measurements"
    CHECKS = "only the checks are run again"
    NOTHING = "how the work is done, and not its result: a server's address, say"


def cache_key(*parts: Any) -> str:
    return xxhash.xxh3_128_hexdigest(to_json(parts, fallback=repr))


def settings_identity(settings: BaseModel, folder: Path, marked: Affects | None = None) -> Any:
    """What settings add to a cache key: their values, and the content of each file they name.

    Only settings with the mark `marked` count, or the unmarked ones if it is None. Relative paths
    start at `folder`.
    """
    names = marked_as(type(settings), marked)
    return {name: _identity(getattr(settings, name), folder) for name in names}


def marked_as(kind: type[BaseModel], marked: Affects | None) -> list[str]:
    return [
        name
        for name, field in kind.model_fields.items()
        if next((each for each in field.metadata if isinstance(each, Affects)), None) is marked
    ]


def _identity(value: Any, folder: Path) -> Any:
    match value:
        case BaseModel():
            return settings_identity(value, folder)
        case dict():
            return [(key, _identity(each, folder)) for key, each in value.items()]
        case list() | tuple():
            return [_identity(each, folder) for each in value]
        case set() | frozenset():
            return _identity(sorted(value, key=repr), folder)
        case Path():  # without its folder, so that a project can be moved
            return value.name, _content(folder / value.expanduser())
        # A string may name a file too. It counts as a folder only if that folder holds a model,
        # since a setting such as `data` may match a folder by chance.
        case str() if _is_file_or_model(path := folder / os.path.expanduser(value)):  # noqa: PTH111
            return value, _content(path)
    return value


def _is_file_or_model(path: Path) -> bool:
    # Unlike pathlib's, this test is false for a string that is too long to be a path.
    return os.path.isfile(path) or os.path.isfile(path / "config.json")  # noqa: PTH113


def _content(path: Path) -> Any:
    if not path.is_dir():
        return file_checksum(path) if path.exists() else None
    return [(each.name, _content(each)) for each in sorted(path.glob("[!.]*"))]


def code_identity(kind: type) -> Any:
    """What a class's code contributes to a cache key. Built-in classes raise their `version` when
    their results change. For a class from another package, any edit to its file counts too."""
    outside = (each for each in kind.__mro__ if is_from_another_package(each))
    files = filter(None, map(inspect.getsourcefile, outside))
    return kind.__name__, getattr(kind, "version", None), [file_checksum(Path(f)) for f in files]


def is_from_another_package(kind: type) -> bool:
    return kind.__module__.partition(".")[0] not in ("corpus_assets", "pydantic", "builtins")


def tokenizer_identity(name: str, folder: Path) -> str:
    """A local tokenizer is identified by its files. For one from a hub the name is enough, since
    the store keeps the copy that it first fetched."""
    if not name or not (local := folder / Path(name).expanduser()).is_dir():
        return name
    files = sorted(path for pattern in TOKENIZER_FILES for path in local.glob(pattern))
    return cache_key([(path.name, file_checksum(path)) for path in files])


@contextmanager
def noting_files() -> Iterator[dict[Path, tuple[int, ...]]]:
    """Collects the size and times of each file whose checksum is taken inside the block."""
    stamps: dict[Path, tuple[int, ...]] = {}
    token = _noted.set(stamps)
    try:
        yield stamps
    finally:
        _noted.reset(token)


def file_checksum(path: Path) -> str:
    """The checksum is cached, so a file is read again only if it has changed."""
    try:
        stat = path.stat()
        stamp = _noted.get({})[path] = stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns
        return _checksum_as_of(path, *stamp)
    except OSError as error:
        raise CorpusError(f"Cannot read {shown(path)}: {error.strerror}.") from None


@lru_cache(maxsize=2**14)
def _checksum_as_of(path: Path, *stamp: int) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, xxhash.xxh3_128).hexdigest()
