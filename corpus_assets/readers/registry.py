"""Every reader, by its name in `format`, and by the extensions that it claims."""

from functools import cache
from pathlib import PurePosixPath
from typing import Annotated

from pydantic import AfterValidator

from corpus_assets.core.errors import suggest
from corpus_assets.core.plugins import Registry
from corpus_assets.core.reader import Readable, Reader
from corpus_assets.readers.streams import COMPRESSIONS, suffix_of

READERS = Registry("readers", Reader)


def _known(name: str) -> str:
    if name not in READERS:
        raise ValueError(f"`{name}` is not known. {suggest(name, READERS)}")
    return name


Format = Annotated[str, AfterValidator(_known)]


@cache
def extensions() -> dict[str, str]:
    """Each with the name of the first reader that claims it."""
    found: dict[str, str] = {}
    for name, reader in READERS.items():
        for extension in reader.extensions:
            found.setdefault(f".{extension.lower().lstrip('.')}", name)
    return found


def format_of(path: Readable) -> str | None:
    name = path.name.lower()
    plain = name.removesuffix(suffix_of(path)) if suffix_of(path) in COMPRESSIONS else name
    return extensions().get(PurePosixPath(plain).suffix)


def is_table(format: str | None) -> bool:
    """Whether files of this format hold many records, and not one document."""
    return format is not None and not READERS[format].whole_file
