"""Looks into one file: the settings that read it, and the languages in it."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

import polars as pl

from corpus_assets.cli.init.columns import Head, carried_of, text_of
from corpus_assets.recipe.categories import BUILT_IN
from corpus_assets.recipe.partitions import language_named
from corpus_assets.recipe.source import Format, FromColumn, Source, fields_in
from corpus_assets.sources import industry_corpus
from corpus_assets.sources.fields import Wanted
from corpus_assets.sources.frames import column_names, read_frames
from corpus_assets.sources.source_file import COMPRESSIONS, format_of, suffix_of
from corpus_assets.sources.templates import part
from corpus_assets.store.schemas import carried
from corpus_assets.text.language import detect

# Source code and markup that people write. Settings and keys are not here: they can hold secrets.
CODE = """
    adoc asciidoc asm bash bat c cc cjs clj cmake cob cpp cs css cu cuh cxx dart el elm erl ex exs
    f f90 f95 fs go gradle groovy h hh hpp hs hxx java jl js jsx kt kts lean less lisp lua m mdx mjs
    ml mm nim org pas php pl pm pod proto ps1 py pyi pyx qmd r rb rmd rs rst s sass scala scm scss
    sh sol sql sv svelte swift tcl tex texi ts tsx typ v vb vhd vhdl vue zig zsh
""".split()  # noqa: SIM905
CODE_NAMES = ("makefile", "dockerfile", "readme", "gemfile", "rakefile", "jenkinsfile")
TO_CONVERT = (".pdf", ".doc", ".docx", ".ppt", ".pptx", ".epub", ".html", ".htm", ".ipynb", ".rtf")
CATEGORY_NAMES = ("slug", "category")
LANGUAGE_NAMES = ("language", "lang")
SLUGS = {
    spelling: slug for slug, each in BUILT_IN.items() for spelling in (slug, each.name.lower())
}
HEAD_ROWS = 200
MOST_COLUMNS = 200
# Languages are counted in this much of a file. The build warns of one that comes later.
SURVEYED_CHARS = 2**23


class UnusableError(Exception):
    """Says why a file is left out."""


@dataclass
class Inspected:
    settings: dict[str, Any]
    columns: list[str] = field(default_factory=list)  # all that it has
    carry: list[str] = field(default_factory=list)
    not_carried: dict[str, str] = field(default_factory=dict)
    languages: Counter[str] = field(default_factory=Counter)  # `other` is among them
    categories: set[str] = field(default_factory=set)
    is_whole: bool = False  # the file is one document


def is_code(path: Path) -> bool:
    plain = PurePosixPath(path.stem if suffix_of(path) in COMPRESSIONS else path.name)
    return plain.suffix[1:].lower() in CODE or plain.name.lower() in CODE_NAMES


def inspect_file(path: Path) -> Inspected:
    known = industry_corpus.locate(path)
    if industry_corpus.is_description(path):
        raise UnusableError("it describes the data")
    if known and known.category not in BUILT_IN:
        raise UnusableError(f"`{known.category}` is not a built-in category")
    format = "text" if is_code(path) else format_of(path)
    if format is None:
        if suffix_of(path) in TO_CONVERT:
            raise UnusableError("this format is not read; convert it to Markdown or plain text")
        if suffix_of(path) in (".xls", ".xlsx"):
            raise UnusableError("spreadsheets are not read; save it as CSV")
        raise UnusableError("not a format that is read; if it is text, list it with `format: text`")
    if format == "text":
        found = Inspected({"format": "text"} if is_code(path) else {}, is_whole=True)
    else:
        found = _table(path, format)
    if known:
        found.languages[known.language], found.categories = 1, {known.category}
    else:
        _survey(path, format, found)
    return found


def _table(path: Path, format: Format) -> Inspected:
    head = head_of(path, format)
    if (text := text_of(head)) is None:
        raise UnusableError(f"no text in its columns: {', '.join(head)}")
    settings: dict[str, Any] = {} if str(text).lower() == "text" else {"text": text}
    for name, values in head.items():
        words = values.str.strip_chars().str.to_lowercase().fill_null("")
        if name.lower() in CATEGORY_NAMES and words.is_in(list(SLUGS)).all():
            settings.setdefault("category", {"column": name})
        elif name.lower() in LANGUAGE_NAMES and any(map(language_named, words)):
            settings.setdefault("language", {"column": name})
    source = Source.model_validate({"path": "."} | settings)
    used = [*(fields_in(source.text) or [source.text]), *source.named_columns]
    return Inspected(settings, list(head), *carried_of(head, used))


def head_of(path: Path, format: Format) -> Head:
    names = column_names(path, format, "utf-8", Wanted("text", (), ()), HEAD_ROWS) or []
    names = [name.strip() for name in names if name.strip() and not set(name) & set("{}\n")]
    if len(names) > MOST_COLUMNS:
        raise UnusableError(f"it has over {MOST_COLUMNS} fields, so it seems to hold no records")
    # A CSV file's header is found by the first name.
    first = next((name for name in names if name.lower() == "text"), None)
    wanted = Wanted("".join(f"{{{name}}}" for name in [first, *names] if name) or "text", (), ())
    frame = next(read_frames(path, path.name, format, "utf-8", wanted), None)
    if frame is None:
        raise UnusableError("it is empty")
    _require_readable(frame)
    frame = frame.filter(pl.col("reason").is_null()).head(HEAD_ROWS)
    return {name: frame[part(name)] for name in names}


def _require_readable(frame: pl.DataFrame) -> None:
    if frame["reason"].count() > len(frame) / 2:
        raise UnusableError(frame["detail"].drop_nulls()[0])


def _survey(path: Path, format: Format, found: Inspected) -> None:
    """Reads the file as a build would, for its languages and categories."""
    source, chars = Source.model_validate({"path": "."} | found.settings), 0
    for frame in read_frames(path, path.name, format, "utf-8", Wanted.of(source, [])):
        if not chars:
            _require_readable(frame)
        texts = frame["text"]
        if isinstance(source.language, FromColumn):
            named = frame[carried(source.language.column)].str.strip_chars().fill_null("")
            found.languages.update(language_named(each) or "other" for each in named if each)
            texts = texts.filter(named == "")
        if chars < SURVEYED_CHARS:
            found.languages.update(detect(texts).drop_nulls())
        chars += 1 + int(frame["text"].str.len_chars().sum())
        # This goes on to the end, where a file that is sorted by category has its last one.
        if isinstance(source.category, FromColumn):
            named = frame[carried(source.category.column)].str.strip_chars().str.to_lowercase()
            found.categories |= {SLUGS[each] for each in named.unique() if each in SLUGS}
        elif chars >= SURVEYED_CHARS:
            break
