"""Divides the user's files into data sets, folder by folder."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from corpus_assets.cli.init.files import Inspected, is_code
from corpus_assets.core.categories import BUILT_IN
from corpus_assets.core.languages import language_spellings
from corpus_assets.sources import industry_corpus

# A folder such as 2025-03 is one delivery of its parent's data set, and more will follow.
NUMBERED = re.compile(r"[\d\W_年月日]+")
MANY_FOLDERS = 30


@dataclass
class Folder:
    """A data set's files; or with `{category}` among its parts, those of one for each category."""

    parts: tuple[str, ...]  # below the folder that the user named
    shape: tuple[str, ...]  # the same, with a placeholder for a category or a language
    told: dict[str, str]  # what the placeholders stand for
    deep: bool  # with its subfolders
    files: list[Path] = field(default_factory=list)

    @property
    def dataset(self) -> str:
        pairs = zip(self.parts, self.shape, strict=True)
        return "/".join(part for part, shape in pairs if shape != "{language}")


def folders_of(top: Path, taken: Mapping[Path, Inspected]) -> list[Folder]:
    """Each folder with files is a data set. Some take in their subfolders: see `_is_one`."""
    inside: dict[Path, set[Path]] = defaultdict(set)
    below: dict[Path, list[Path]] = defaultdict(list)
    for path in taken:
        below[top].append(path)
        for folder in path.parents[: len(path.relative_to(top).parts) - 1]:
            inside[folder.parent].add(folder)
            below[folder].append(path)

    def meaning(folder: Path) -> dict[str, str]:
        name = folder.name.lower()
        found = Counter(each for path in below[folder] for each in taken[path].languages.elements())
        # `eng` may stand for engineering, so the text has to agree.
        if (language := language_spellings().get(name)) and 2 * found[language] >= found.total():
            return {"language": language}
        return {"category": name} if name in BUILT_IN else {}

    def descend(here: Path, shape: tuple[str, ...], told: dict) -> Iterator[tuple[Path, Folder]]:
        deep = _is_one(here, {each: below[each] for each in inside[here]}, below[here], here == top)
        yield here, Folder(here.relative_to(top).parts, shape, told, deep)
        for folder in [] if deep else sorted(inside[here]):
            new = {key: value for key, value in meaning(folder).items() if key not in told}
            name = next((f"{{{key}}}" for key in new), folder.name)
            yield from descend(folder, (*shape, name), told | new)

    homes = dict(descend(top, (), {}))
    for path in taken:
        next(homes[folder] for folder in path.parents if folder in homes).files.append(path)
    return _merged([folder for folder in homes.values() if folder.files])


def _is_one(here: Path, inside: dict[Path, list[Path]], files: list[Path], is_top: bool) -> bool:
    """Whether a folder's subfolders are parts of it, and no data sets of their own."""
    if here.name.startswith(industry_corpus.PREFIX) or all(map(industry_corpus.locate, files)):
        return True
    if all(NUMBERED.fullmatch(folder.name) for folder in inside):
        return True
    # Converters such as MinerU write a folder for each document.
    if all(len(each) == 1 for each in inside.values()):
        named_alike = all(each[0].stem == folder.name for folder, each in inside.items())
        if (named_alike and not is_top) or len(inside) > MANY_FOLDERS:
            return True
    own = sum(path.parent == here for path in files)
    # A program is one thing. So is a folder with more than a few stray files of its own.
    return bool(own) and not is_top and (any(map(is_code, files)) or 5 * own >= len(files))


def _merged(folders: list[Folder]) -> list[Folder]:
    """Folders of one shape share a pattern, unless it could be taken for another folder's."""
    by_shape = defaultdict(list)
    for folder in folders:
        by_shape[folder.shape].append(folder)
    found = []
    for shape, alike in by_shape.items():
        others = (other for other in by_shape if other and other != shape)
        if not alike[0].told or any(_overlap(shape, other) for other in others):
            found += alike
        else:
            files = [path for each in alike for path in each.files]
            found.append(Folder(shape, shape, {}, True, files))
    return found


def _overlap(one: tuple[str, ...], other: tuple[str, ...]) -> bool:
    return all(a == b or "{" in a + b for a, b in zip(one, other, strict=False))
