"""Local files that a recipe names by a path or a pattern, such as test sets or seed documents."""

import os
import re
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import field_validator, model_validator

from corpus_assets.core.errors import CorpusError
from corpus_assets.core.keys import Affects
from corpus_assets.core.places import name_as_text, shown
from corpus_assets.core.settings import Encoding, RecipePath, Settings
from corpus_assets.readers.patterns import Pattern, to_nothing
from corpus_assets.readers.registry import Format, extensions, format_of

# Files that come with a downloaded data set but are no part of it.
NOT_DATA = re.compile(r"(readme|licen[cs]e|dataset_(infos?|dict))(\W|_|$)", re.IGNORECASE)


class NamedFiles(Settings):
    # Left out of the cache key here, because whatever reads them covers the matching files.
    path: Annotated[RecipePath, Affects.NOTHING]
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
    def _matches_something(self) -> Self:
        try:
            self.matches()
        except CorpusError as error:
            raise ValueError(str(error)) from None
        return self

    def matches(self) -> list[tuple[Path, str, str, Format]]:
        """Each file's path, the name of its set, its label and format."""
        if self.path.is_file():
            folder, found = "", [(self.path, self.path.name)]
        else:
            pattern = Pattern.parse(str(self.path), Path(), {})
            folder = Path(os.path.normpath(pattern.fixed)).name
            found = [
                (match.path, match.below)
                for match in pattern.matches(Path(), avoid=Path(os.devnull))
                if not NOT_DATA.match(match.path.name)
            ]
            if pattern.dangling:
                raise CorpusError(to_nothing(min(pattern.dangling)))
        known = [
            (path, name_as_text(folder or path.name.split(".")[0]), name_as_text(below), format)
            for path, below in found
            if (format := self.format or format_of(path))
        ]
        if not known:
            advice = "Paths start at the recipe's folder."
            if found:
                advice = f"Set `format`, or use {', '.join(extensions())}."
            kind = " of a known format" * bool(found)
            raise CorpusError(
                f"`{shown(Path(os.path.normpath(self.path)))}` matches no file{kind}. {advice}"
            )
        return known
