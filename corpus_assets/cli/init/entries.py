"""Writes the `sources` entries for one folder: patterns, so that later files are read too."""

import glob
import json
import os
import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

from corpus_assets.cli.init.files import Inspected
from corpus_assets.cli.init.folders import Folder
from corpus_assets.core.categories import BUILT_IN
from corpus_assets.core.languages import language_spellings
from corpus_assets.readers.patterns import Pattern
from corpus_assets.readers.registry import format_of
from corpus_assets.readers.streams import COMPRESSIONS, suffix_of

MEANINGS = {"category": {slug: slug for slug in BUILT_IN}, "language": language_spellings()}
# An entry carries the columns of its first tables.
FIRST_TABLES = 5
INSTALLED = ("node_modules", "site-packages", "__pycache__", "venv", "bower_components")


def reached(path: Path, home: Path) -> str:
    """The path as the recipe in `home` gives it."""
    return os.path.relpath(path, home) if path.is_relative_to(home.parent) else str(path)


def installed_folder(path: Path, top: Path) -> Path | None:
    """The folder of other people's packages that the file is in, if there is one below `top`."""
    below = reversed(path.parents[: len(path.parts) - len(top.parts) - 1])
    return next((each for each in below if each.name in INSTALLED or _is_saved(each)), None)


@lru_cache(maxsize=1024)
def _is_saved(folder: Path) -> bool:
    """A browser saves the scripts and frames of `Title.html` in `Title_files`."""
    if not folder.name.endswith(("_files", ".files")):
        return False
    return any(folder.with_name(folder.name[:-6] + end).exists() for end in (".html", ".htm"))


def entries_of(
    named: Pattern, folder: Folder, taken: Mapping[Path, Inspected], home: Path
) -> list[dict[str, Any]]:
    """From the widest pattern to the narrowest, since a later entry wins. `named` is the user's."""
    top = Path(named.fixed)
    start = "/".join([reached(top, home), *map(_literal, folder.parts)]).removeprefix("./")
    depth = len(top.parts) + len(folder.parts) + 1
    nested = "**" in named.parts or any(len(path.parts) > depth for path in folder.files)
    below = f"{start}/**" if folder.deep and nested else start
    groups = _groups(folder, taken, leaf=named.parts[-1], widest=folder.deep and nested)
    entries: list[dict[str, Any]] = []
    later: set[Path] = set()
    for leaf, files in reversed(groups):
        path = f"{below}/{leaf}".removeprefix("./")
        if leaf.startswith("/"):
            path = f"{start}/{'/'.join(map(_literal, files[0].parts[depth - 1 :]))}"
        entry = {"path": path} | taken[files[0]].settings
        if columns := _columns([taken[file] for file in files]):
            entry["columns"] = columns
        # A later entry takes a file over, but one of unknown format would still get a note here.
        fine = {*files, *filter(format_of, later)}
        if excluded := _excluded(path, fine, home):
            entry["exclude"] = excluded
        later.update(files)
        entries.insert(0, entry)
    return entries


def _literal(name: str) -> str:
    return name if name in ("{category}", "{language}") else re.sub("[{}]", "?", glob.escape(name))


def _extension(path: Path) -> str:
    return "".join(path.suffixes[-2 if suffix_of(path) in COMPRESSIONS else -1 :])[1:]


def _groups(
    folder: Folder, taken: Mapping[Path, Inspected], leaf: str, widest: bool
) -> list[tuple[str, list[Path]]]:
    """Each entry's pattern for file names, and its files. `/` stands for just that one file."""
    settings = {path: json.dumps(taken[path].settings, sort_keys=True) for path in folder.files}
    votes: dict[str, Counter[str]] = defaultdict(Counter)
    kinds = {path: _extension(path).lower() if leaf == "*" else leaf for path in folder.files}
    for path, kind in kinds.items():
        votes[kind][settings[path]] += 1
    usual, odd = defaultdict(list), defaultdict(list)
    for path, kind in kinds.items():
        if kind and settings[path] == votes[kind].most_common(1)[0][0]:
            usual[settings[path]].append(path)
        else:
            odd[_like(path)].append(path)
    found: list[tuple[str, list[Path]]] = []
    for files in sorted(usual.values(), key=len, reverse=True):
        extensions = sorted({kinds[path] for path in files})
        if {"md", "txt"} & {*extensions} and "format" not in taken[files[0]].settings:
            # Next week's note may be saved as the other of the two.
            extensions = sorted({*extensions, *({"md", "txt"} - votes.keys())})
        pattern = f"*.{extensions[0]}" if len(extensions) == 1 else f"*.{{{','.join(extensions)}}}"
        # These two keys would be wrong for a file of another format.
        if widest and not taken[files[0]].settings.keys() & {"format", "metadata"}:
            found.insert(0, (leaf, files))
            widest = False
        else:
            found.append((pattern if leaf == "*" else leaf, files))
    names = Counter(map(_like, folder.files))
    for pattern, files in odd.items():
        if leaf == "*" and names[pattern] == len(files) and len({settings[f] for f in files}) == 1:
            found.append((pattern, files))
        else:
            found += [("/", [path]) for path in files]
    return found


def _like(path: Path) -> str:
    """`faq-2025-01.csv` gives `faq-*.csv`."""
    return re.sub(r"\d(?:[\d_-]*\d)?(?=.*\.)", "*", _literal(path.name))


def _columns(files: list[Inspected]) -> list[str]:
    refused = {name for file in files for name in file.not_carried}
    first = [file for file in files if file.columns][:FIRST_TABLES]
    return [n for n in dict.fromkeys(n for file in first for n in file.carry) if n not in refused]


def _excluded(text: str, fine: set[Path], home: Path) -> list[str]:
    """What the pattern matches besides: by extension, where no wanted file or its folder has it."""
    in_use = {suffix_of(Path(name)) for path in fine for name in path.parts}
    # Without `..`, since the recipe's folder may not exist yet.
    pattern, rules = Pattern.parse(os.path.normpath(home / text), Path(), MEANINGS), []
    for match in pattern.matches(Path(), avoid=home / "build"):
        if installed := installed_folder(match.path, Path(pattern.fixed)):
            rules.append(glob.escape(installed.name))
        elif match.path not in fine:
            whole_kind = match.path.suffix and suffix_of(match.path) not in in_use
            # A table that cannot be read says nothing of the next one.
            if whole_kind and not format_of(match.path):
                rules.append(f"*{glob.escape(match.path.suffix)}")
            else:
                rules.append(reached(match.path, home))
    rules += [reached(link, home) for link in sorted(pattern.dangling)]
    return list(dict.fromkeys(rules))
