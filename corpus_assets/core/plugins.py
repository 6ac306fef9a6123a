"""Finds stages, readers and exports, the built-in ones included, by their entry points."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property
from importlib.metadata import EntryPoint, entry_points
from typing import TypeVar

from corpus_assets.core.errors import CorpusError

T = TypeVar("T")


class Registry(Mapping[str, type[T]]):
    """The classes of one group, by name. Each is imported only when it is asked for."""

    def __init__(self, group: str, base: type[T]) -> None:
        self.group, self.base = f"corpus_assets.{group}", base
        self._loaded: dict[str, type[T]] = {}

    @cached_property
    def _points(self) -> dict[str, list[EntryPoint]]:
        found = defaultdict(list)
        # Built-in classes come first, so that a plugin cannot take over a built-in file extension.
        for point in sorted(
            entry_points(group=self.group), key=lambda p: (not _is_ours(p), p.name)
        ):
            found[point.name].append(point)
        if not found:
            raise CorpusError("corpus-assets is not installed. Run `pip install .` in its folder.")
        return dict(found)

    def __getitem__(self, name: str) -> type[T]:
        if name not in self._loaded:
            self._loaded[name] = self._load(*self._points[name])
        return self._loaded[name]

    def _load(self, point: EntryPoint, *others: EntryPoint) -> type[T]:
        if others:
            raise CorpusError(
                f"`{point.name}` names both {point.value} and {others[0].value}. Rename one in "
                "its package's entry points, or uninstall it."
            )
        try:
            kind = point.load()
        except Exception as error:  # noqa: BLE001 - another package's code may raise anything
            raise CorpusError(f"Cannot load `{point.name}` from {point.value}: {error!r}") from None
        if not (isinstance(kind, type) and issubclass(kind, self.base)):
            raise CorpusError(f"{point.value} has to be a subclass of `{self.base.__name__}`.")
        return kind

    def __contains__(self, name: object) -> bool:
        return name in self._points

    def __iter__(self) -> Iterator[str]:
        return iter(self._points)

    def __len__(self) -> int:
        return len(self._points)


def _is_ours(point: EntryPoint) -> bool:
    return point.module.partition(".")[0] == "corpus_assets"
