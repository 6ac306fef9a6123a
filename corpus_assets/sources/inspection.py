"""Looks at a user's files, and proposes the `sources` that read them."""

import glob
import os
import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import polars as pl

from corpus_assets.recipe.categories import BUILT_IN, GENERAL
from corpus_assets.recipe.partitions import LANGUAGE_SPELLINGS, language_named
from corpus_assets.recipe.source import Format, Metadata
from corpus_assets.sources import industry_corpus
from corpus_assets.sources.fields import Wanted
from corpus_assets.sources.frames import column_names, read_frames
from corpus_assets.sources.metadata import MetadataError, rows_for_files
from corpus_assets.sources.patterns import Pattern
from corpus_assets.sources.source_file import COMPRESSIONS, format_of
from corpus_assets.store.schemas import carried

TEXT_NAMES = ("text", "content", "body", "正文", "内容")
PROSE = r"(\S+\s+){5}|\p{Han}{6}"
MOST_CATALOGUES = 20
CATEGORY_NAMES = ("slug", "category")
LANGUAGE_NAMES = ("language", "lang")


@dataclass
class Inspection:
    sources: list[dict[str, Any]] = field(default_factory=list)
    categories: list[str] = field(default_factory=list)
    columns: set[str] = field(default_factory=set)
    # Outside IndustryCorpus2, ids may be no more than row numbers.
    numbered_ids: bool = False
    skipped: dict[Path, str] = field(default_factory=dict)


class _UnusableError(Exception):
    pass


def inspect_files(patterns: list[str], folder: Path, model: dict[str, Any]) -> Inspection:
    """Paths in the result start at `folder`, where the recipe will be. Whole-file documents take
    their `format` and `where` from `model`, the template's own source."""
    found = Inspection()
    slugs: set[str] = set()
    matched = {}
    for text in patterns:
        pattern = Pattern.parse(os.path.abspath(Path(text).expanduser()), Path(), _MEANINGS)  # noqa: PTH100
        paths = [match.path for match in pattern.matches(Path(), avoid=folder / "build")]
        matched[text] = Path(pattern.fixed), paths
        if not paths:
            found.skipped[Path(text).absolute()] = "it matches no file"
    everything = [path for _, paths in matched.values() for path in paths]
    table, whole_file = _catalogue(everything, folder, model)
    for top, paths in matched.values():
        groups: dict[str, dict[Path, dict[str, Any]]] = defaultdict(dict)
        for path in (path for path in paths if path != table):
            try:
                settings, columns = _settings(path, whole_file.get("format", "text"))
            except _UnusableError as why:
                found.skipped[path] = str(why)
                continue
            general, slug = _generalised(path.relative_to(top))
            known = industry_corpus.locate(path)
            slugs |= (
                set(BUILT_IN) if "category" in settings else {known.category if known else slug}
            )
            found.columns |= columns
            found.numbered_ids |= not known
            groups[general][path] = settings | (whole_file if format_of(path) == "text" else {})
        for general, members in groups.items():
            found.sources += _entries(top, general, members, folder)
    found.categories = [slug for slug in BUILT_IN if slug in slugs]
    return found


_MEANINGS = {"category": {slug: slug for slug in BUILT_IN}, "language": LANGUAGE_SPELLINGS}


def _catalogue(
    paths: list[Path], folder: Path, model: dict[str, Any]
) -> tuple[Path | None, dict[str, Any]]:
    """The table that describes the text files, if any, and the settings for those files."""
    if model.get("format") == "pages":
        return None, {"format": "pages"}
    texts = [path for path in paths if format_of(path) == "text"]
    tables = [path for path in paths if format_of(path) not in (None, "text")]
    for table in tables[:MOST_CATALOGUES] if texts else []:
        try:
            rows = rows_for_files({str(path): path for path in texts}, Metadata(path=table))
        except MetadataError:
            continue
        columns = next(iter(rows.values()))
        if not any(name in columns for name in TEXT_NAMES):
            where = {name: test for name, test in model.get("where", {}).items() if name in columns}
            return table, {"metadata": _reached(table, folder)} | (
                {"where": where} if where else {}
            )
    return None, {}


def _reached(path: Path, folder: Path) -> str:
    return os.path.relpath(path, folder) if path.is_relative_to(folder.parent) else str(path)


def _settings(path: Path, text_format: Format) -> tuple[dict[str, Any], set[str]]:
    known = industry_corpus.locate(path)
    if not (format := format_of(path)):
        raise _UnusableError("not a format that sources read")
    format = text_format if format == "text" else format
    if industry_corpus.is_description(path) or path.name.lower() == "readme.md":
        raise _UnusableError("it describes the data")
    if known and known.category not in BUILT_IN:
        raise _UnusableError(f"`{known.category}` is not a built-in category")
    names = column_names(path, format, "utf-8", Wanted("text", ("id",), ()), within=100) or ["text"]
    spelt = {name.strip().lower(): name.strip() for name in names}

    def head(text: str, others: list[str]) -> pl.DataFrame:
        wanted = Wanted(text, ("id",), tuple(others))
        frame = next(read_frames(path, path.name, format, "utf-8", wanted), None)
        if frame is None:
            raise _UnusableError("it is empty")
        return frame

    text = next((spelt[name] for name in TEXT_NAMES if name in spelt), None)
    if text is None:
        text = _longest({name: head(name, [])["text"] for name in spelt.values()})
    routes = [spelt[name] for name in CATEGORY_NAMES + LANGUAGE_NAMES if name in spelt]
    frame = head(text, routes)
    if frame["reason"].count() > len(frame) / 2:
        raise _UnusableError(frame["detail"].drop_nulls()[0])
    settings: dict[str, Any] = {} if text.lower() == "text" else {"text": text}
    named = {*BUILT_IN, *(category.name.lower() for category in BUILT_IN.values())}
    for name in routes:
        values = frame[carried(name)].unique().to_list()
        if name.lower() in CATEGORY_NAMES and all(str(value).lower() in named for value in values):
            settings.setdefault("category", {"column": name})
        elif name.lower() in LANGUAGE_NAMES and all(
            language_named(value or "") for value in values
        ):
            settings.setdefault("language", {"column": name})
    return settings, set(spelt)


def _longest(columns: dict[str, pl.Series]) -> str:
    """Of the columns that hold prose, which ids, addresses and names are not."""
    prose = {name: texts.filter(texts.str.contains(PROSE)) for name, texts in columns.items()}
    lengths = {name: texts.str.len_chars().sum() for name, texts in prose.items()}
    if not any(lengths.values()):
        raise _UnusableError(f"no text in its columns: {', '.join(columns)}")
    return max(lengths, key=lambda name: lengths[name])


def _generalised(below: Path) -> tuple[str, str]:
    """A pattern for the file and those like it, and its category."""
    parts: list[str] = []
    slug = GENERAL
    for name in below.parent.parts:
        if name.lower() in BUILT_IN and "{category}" not in parts:
            name, slug = "{category}", name.lower()
        elif name.lower() in LANGUAGE_SPELLINGS and "{language}" not in parts:
            name = "{language}"
        else:
            name = glob.escape(name) if re.fullmatch(r"\D+", name) else "*"
        parts.append(name)
    suffixes = below.suffixes[-2:] if below.suffix.lower() in COMPRESSIONS else [below.suffix]
    return "/".join([*parts, "*" + "".join(suffixes).lower()]), slug


def _entries(
    top: Path, general: str, members: dict[Path, dict[str, Any]], folder: Path
) -> list[dict[str, Any]]:
    """One entry for the group, then one for each file that needs other settings."""

    def alone(path: Path) -> dict[str, Any]:
        names = zip(general.split("/"), path.relative_to(top).parts, strict=True)
        told = {part.strip("{}"): name.lower() for part, name in names if part[0] == "{"}
        return {"path": _reached(path, folder)} | told | members[path]

    pattern = Pattern.parse(f"{top}/{general}", Path(), _MEANINGS)
    others = [
        m.path for m in pattern.matches(Path(), avoid=folder / "build") if m.path not in members
    ]
    if len(members) == 1 or len(others) > len(members):
        return list(map(alone, members))
    every = list(members.values())
    usual = max(every[:100], key=every[:100].count)
    entry = {"path": f"{_reached(top, folder)}/{general}".removeprefix("./")} | usual
    if others:
        entry["exclude"] = [path.relative_to(pattern.fixed).as_posix() for path in others]
    return [entry, *(alone(path) for path, settings in members.items() if settings != usual)]
