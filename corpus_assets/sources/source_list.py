"""The part of a recipe that says what to read, and into which partitions."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from corpus_assets.core.categories import Category
from corpus_assets.core.partitions import Partition
from corpus_assets.core.places import Places
from corpus_assets.sources.settings import Source
from corpus_assets.store.paths import AnyPath


class Named(Protocol):
    @property
    def own_name(self) -> str: ...


@dataclass(frozen=True)
class SourceList:
    places: Places
    output: AnyPath  # where downloads go, and what patterns must not match
    languages: list[str]
    categories: dict[str, Category]
    sources: list[Source]
    # The recipe that each `recipe:` source names, by the source's number.
    upstream: Mapping[int, "Named"] = field(default_factory=dict, kw_only=True)

    @property
    def path(self) -> Path:
        return self.places.path

    @property
    def folder(self) -> Path:
        return self.path.parent

    @property
    def partitions(self) -> list[Partition]:
        return [Partition(c, language) for c in self.categories for language in self.languages]
