"""Looks at all of the user's files, and proposes what the recipe should say of them."""

import os
from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import polars as pl

from corpus_assets.cli.init.columns import carried_of
from corpus_assets.cli.init.entries import MEANINGS, entries_of, installed_folder, reached
from corpus_assets.cli.init.files import Inspected, inspect_files, is_code
from corpus_assets.cli.init.folders import Folder, folders_of
from corpus_assets.cli.init.names import BODY
from corpus_assets.cli.init.raw_formats import is_raw
from corpus_assets.core.categories import GENERAL
from corpus_assets.readers.patterns import Pattern
from corpus_assets.readers.registry import format_of, is_table
from corpus_assets.sources import industry_corpus
from corpus_assets.sources.metadata import KEY_COLUMNS, MetadataError, rows_for_files
from corpus_assets.sources.settings import Metadata

MOST_CATALOGUES = 20


@dataclass
class Survey:
    sources: list[dict[str, Any]] = field(default_factory=list)
    categories: set[str] = field(default_factory=set)
    taken: dict[Path, Inspected] = field(default_factory=dict)
    left_out: dict[Path, str] = field(default_factory=dict)
    exchanges: set[str] = field(default_factory=set)  # the data sets with chats or questions
    with_pdfs: set[str] = field(default_factory=set)  # data sets

    @property
    def languages(self) -> Counter[str]:
        return sum((file.languages for file in self.taken.values()), Counter[str]())


class Listing:
    """The files that each of the user's arguments names. `home` is the recipe's folder."""

    def __init__(self, arguments: list[str], home: Path) -> None:
        self.home = home
        self.matched: list[tuple[Pattern, list[Path]]] = []
        self.left_out: dict[Path, str] = {}
        for text in arguments:
            whole = os.path.abspath(Path(text).expanduser())  # noqa: PTH100 - links keep their names
            pattern = Pattern.parse(whole, Path(), MEANINGS)
            paths = [match.path for match in pattern.matches(Path(), avoid=home / "build")]
            installed = {path: installed_folder(path, Path(pattern.fixed)) for path in paths}
            folders = filter(None, installed.values())
            self.left_out |= dict.fromkeys(
                folders, "it holds installed packages, caches or a saved page's scripts"
            )
            self.matched.append((pattern, [path for path in paths if not installed[path]]))
            if not paths:
                self.left_out[Path(whole)] = "it matches no file"
            self.left_out |= dict.fromkeys(sorted(pattern.dangling), "it is a link to nothing")
            self.left_out |= dict.fromkeys(_hidden(Path(whole)), "hidden files are never read")
        self.paths = list(dict.fromkeys(path for _, paths in self.matched for path in paths))

    @property
    def is_industry_corpus(self) -> bool:
        read = [p for p in self.paths if format_of(p) and not industry_corpus.is_description(p)]
        return bool(read) and all(map(industry_corpus.locate, read))


def _hidden(top: Path) -> list[Path]:
    found = []
    for parent, folders, files in os.walk(top):
        found += [Path(parent, name) for name in sorted([*folders, *files]) if name[0] == "."]
        folders[:] = sorted(name for name in folders if name[0] != ".")
    return found


def survey(
    listing: Listing, model: dict[str, Any], with_code: bool, encoding: str | None
) -> Survey:
    """Whole-file documents take their `format` and `where` from `model`, the template's source."""
    table, rows = (None, {}) if "format" in model else _catalogue(listing.paths)
    code = [path for path in listing.paths if is_code(path) and not with_code]
    refused = dict.fromkeys(code, "only the `domain` template takes source code")
    wanted = [path for path in listing.paths if path != table and path not in refused]
    taken, unusable = inspect_files(wanted, encoding, model.get("format") == "pages")
    found = Survey(taken=taken, left_out=unusable | refused | listing.left_out)
    _leave_out_descriptions(found)
    seen: set[Path] = set()
    for pattern, paths in listing.matched:
        taken = {path: found.taken[path] for path in paths if path in found.taken}
        taken = {path: file for path, file in taken.items() if path not in seen}
        seen.update(taken)
        for folder in folders_of(Path(pattern.fixed), taken):
            wholes = [path for path in folder.files if format_of(path) == "text"]
            for path in wholes if "format" in model else []:
                taken[path].settings = taken[path].settings | {"format": model["format"]}
            wholes = list(filter(_is_whole, folder.files))
            if table and any(str(path) in rows for path in wholes):
                described = _described(reached(table, listing.home), rows, model.get("where", {}))
                for path in wholes:
                    own = {k: v for k, v in taken[path].settings.items() if k == "encoding"}
                    taken[path] = found.taken[path] = replace(
                        described,
                        settings=described.settings | own,
                        languages=taken[path].languages,
                        has_pdf=taken[path].has_pdf,
                        problem=taken[path].problem,
                    )
            shared = _naming(pattern, folder, several=len(listing.matched) > 1) | folder.told
            pdfs = _pdfs_apart(folder, taken, shared)
            for entry in entries_of(pattern, folder, taken, listing.home):
                found.sources.append({"path": entry["path"]} | shared | entry)
            found.categories |= _categories(Path(pattern.fixed), folder, taken)
            for path in folder.files if "dataset" in shared else []:
                spelt = _spelt(Path(pattern.fixed), folder, path).get("{category}", "")
                if taken[path].is_exchange:
                    found.exchanges.add(shared["dataset"].replace("{category}", spelt))
                if taken[path].has_pdf:
                    found.with_pdfs.add(pdfs.replace("{category}", spelt))
    return found


def _pdfs_apart(folder: Folder, taken: dict[Path, Inspected], shared: dict[str, str]) -> str:
    """Gives PDFs among other files their own data set, so that only they are cleaned of headers.
    Returns its name."""
    dataset = shared.get("dataset", "")
    if all(taken[path].has_pdf for path in folder.files):
        return dataset
    for path in (path for path in folder.files if taken[path].has_pdf):
        own = {"format": "pdf"} if format_of(path) == "pdf" else {}
        taken[path].settings = taken[path].settings | own | {"dataset": f"{dataset}/pdf"}
    return f"{dataset}/pdf"


def _leave_out_descriptions(found: Survey) -> None:
    """A README beside nothing but tables is about them. Among other texts it is one of them."""
    readmes = {path for path in found.taken if path.stem.lower() == "readme"}
    texts = (path for path, file in found.taken.items() if file.is_whole and path not in readmes)
    tables = (path for path, file in found.taken.items() if not file.is_whole)
    of_tables = {each for path in tables for each in path.parents}
    of_tables -= {each for path in texts for each in path.parents}
    for path in sorted(readmes):
        if path.parent in of_tables:
            del found.taken[path]
            found.left_out[path] = "it describes the data"


def _naming(pattern: Pattern, folder: Folder, several: bool) -> dict[str, str]:
    top = Path(pattern.fixed)
    if all(map(industry_corpus.locate, folder.files)):
        return {}  # the download's own names stand
    if not folder.dataset and not any(mark in "/".join(pattern.parts) for mark in "*?"):
        return {"dataset": folder.files[0].name.partition(".")[0]}  # one file, named by itself
    names = [top.name] * (several or not folder.dataset) + [folder.dataset]
    return {"dataset": "/".join(filter(None, names))}


def _categories(top: Path, folder: Folder, taken: dict[Path, Inspected]) -> set[str]:
    found = set()
    for path in folder.files:
        category = _spelt(top, folder, path).get("{category}", GENERAL)
        found |= taken[path].categories or {category.lower()}
    return found


def _spelt(top: Path, folder: Folder, path: Path) -> dict[str, str]:
    """How the file's path spells each of the folder's placeholders."""
    return dict(zip(folder.shape, path.relative_to(top).parts, strict=False))


def _catalogue(paths: list[Path]) -> tuple[Path | None, dict[str, dict[str, str | None]]]:
    """The table that describes the text files, if any, and each file's row."""
    texts = {str(path): path for path in paths if _is_whole(path)}
    tables = [path for path in paths if is_table(format_of(path)) and not is_raw(path)]
    for table in tables[:MOST_CATALOGUES] if texts else []:
        try:
            rows = rows_for_files(texts, Metadata(path=table))
        except MetadataError:
            continue
        # Row numbers can name 1.txt and 2.txt by chance, in a table that has text of its own.
        by_chance = all(Path(name).name.partition(".")[0].isdecimal() for name in rows)
        columns = next(iter(rows.values()))
        if not any(name in columns for name in BODY) and not (by_chance and _has_text(table)):
            return table, rows
    return None, {}


def _is_whole(path: Path) -> bool:
    return bool(format := format_of(path)) and not is_table(format)


def _has_text(table: Path) -> bool:
    taken, _ = inspect_files([table])
    return any(isinstance(file.settings.get("text"), list) for file in taken.values())


def _described(table: str, rows: dict[str, dict], conditions: dict[str, Any]) -> Inspected:
    """What a catalogue adds to a whole-file document."""
    names = list(next(iter(rows.values())))
    head = {
        name: pl.Series([row[name] for row in rows.values()], dtype=pl.String) for name in names
    }
    where = {name: condition for name, condition in conditions.items() if name in names}
    key = next(name for name in KEY_COLUMNS if name in names)
    settings = {"metadata": table} | ({"where": where} if where else {})
    return Inspected(settings, names, *carried_of(head, [key]), is_whole=True)
