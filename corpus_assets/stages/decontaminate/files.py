"""One entry of `against`, and the files that it stands for."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, field_validator, model_validator

from corpus_assets.core.errors import CorpusError
from corpus_assets.core.keys import Affects, file_checksum
from corpus_assets.core.places import shown
from corpus_assets.core.settings import Encoding, OneOrMore, RecipePath, Settings, Words
from corpus_assets.readers.patterns import Pattern, to_nothing
from corpus_assets.readers.registry import Format, extensions, format_of

# Files that come with a downloaded test set but hold no items.
NOT_ITEMS = re.compile(r"(readme|licen[cs]e|dataset_(infos?|dict))(\W|_|$)", re.IGNORECASE)


@dataclass(frozen=True)
class ItemFile:
    path: Path
    benchmark: str
    label: str  # shown in the ledger, so never an absolute path
    format: Format
    encoding: str
    columns: tuple[str, ...]
    checksum: str

    @property
    def identity(self) -> list[Any]:
        """What the cache key covers. It has no path, so that moving a project costs no work."""
        return [self.benchmark, self.label, self.format, self.encoding, self.columns, self.checksum]


class Benchmark(Settings):
    # Left out of the cache key here, because the stage's `depends_on` covers the matching files.
    path: Annotated[RecipePath, Affects.NOTHING]
    name: Words | None = None
    # The columns to read: their names, or numbers from 1 for a file without a header row.
    text: OneOrMore[Words] = Field([])
    encoding: Encoding = "utf-8"
    format: Format | None = None

    @model_validator(mode="before")
    @classmethod
    def _bare_path(cls, value: Any) -> Any:
        return {"path": value} if isinstance(value, str | Path) else value

    @field_validator("path", mode="before")
    @classmethod
    def _usable_path(cls, path: Any) -> Any:
        if path == "":
            raise ValueError("is empty. Name a file, a folder or a pattern.")
        if "://" in str(path):
            raise ValueError("only local files can be read. Download them first.")
        if re.search(r"\{(category|language)\}", str(path)):
            raise ValueError("takes no placeholders. Use `*`, or the stage's `overrides`.")
        return path

    @model_validator(mode="after")
    def _matches_something(self) -> "Benchmark":
        try:
            self._matches()
        except CorpusError as error:
            raise ValueError(str(error)) from None
        return self

    def _matches(self) -> list[tuple[Path, str, str, Format]]:
        """Each file's path, benchmark, label and format."""
        if self.path.is_file():
            folder, found = "", [(self.path, self.path.name)]
        else:
            pattern = Pattern.parse(str(self.path), Path(), {})
            folder = Path(os.path.normpath(pattern.fixed)).name
            found = [
                (match.path, match.below)
                for match in pattern.matches(Path(), avoid=Path(os.devnull))
                if not NOT_ITEMS.match(match.path.name)
            ]
            if pattern.dangling:
                raise CorpusError(to_nothing(min(pattern.dangling)))
        known = [
            (path, self.name or _text(folder or path.name.split(".")[0]), _text(below), format)
            for path, below in found
            if (format := self.format or format_of(path))
        ]
        if not known:
            advice = "Paths start at the recipe's folder."
            if found:
                advice = f"Set `format`, or use {', '.join(extensions())}."
            kind = " of a known format" * bool(found)
            raise CorpusError(f"`{shown(self.path)}` matches no file{kind}. {advice}")
        return known

    def files(self) -> list[ItemFile]:
        return [
            ItemFile(
                path, name, label, format, self.encoding, tuple(self.text), file_checksum(path)
            )
            for path, name, label, format in self._matches()
        ]


def _text(name: str) -> str:
    """Escapes the bytes of a file's name that are not valid UTF-8."""
    return os.fsencode(name).decode(errors="backslashreplace")
