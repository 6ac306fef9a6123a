"""Looks into one file: the settings that read it, and the languages in it."""

import os
import re
from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from shutil import copyfileobj
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl

from corpus_assets.cli.init import columns
from corpus_assets.cli.init.columns import Head, NoTextError
from corpus_assets.cli.init.raw_formats import Peek, is_raw, peeks, why_beside
from corpus_assets.core.categories import BUILT_IN, KNOWN
from corpus_assets.core.columns import carried
from corpus_assets.core.languages import DEFAULT_LANGUAGES, language_named
from corpus_assets.core.reader import Problem
from corpus_assets.readers import streams
from corpus_assets.readers.archives import is_archive, members
from corpus_assets.readers.chats import CONTENT_KEYS, SPEAKER_KEYS
from corpus_assets.readers.fields import Wanted
from corpus_assets.readers.formats import BESIDE_ARROW
from corpus_assets.readers.frames import PROBLEMS, UnreachableError, column_names, read_frames
from corpus_assets.readers.framing import BROKEN
from corpus_assets.readers.registry import READERS, Format, format_of
from corpus_assets.readers.streams import COMPRESSIONS, suffix_of
from corpus_assets.readers.templates import fields_in, part
from corpus_assets.sources import industry_corpus
from corpus_assets.sources.settings import FromColumn, Source
from corpus_assets.text.language import EXCERPT, detect

# Source code and markup that people write. Settings and keys are not here: they can hold secrets.
CODE = """
    adoc asciidoc asm bash bat bats c cc cjs clj cmake cob cpp cs css cu cuh cxx dart el elm erl ex
    exs f f90 f95 fish fs go gradle groovy h hh hpp hs hxx java jl js jsx kt kts lean less lisp lua
    m mdx mjs ml mm nim org pas php pl pm pod proto ps1 py pyi pyx qmd r rb rmd rs rst s sass scala
    scm scss sh sol sql sv svelte swift tcl tex texi ts tsx typ v vb vhd vhdl vue zig zsh
""".split()  # noqa: SIM905
CODE_NAMES = ("makefile", "dockerfile", "readme", "gemfile", "rakefile", "jenkinsfile")
TO_CONVERT = (".doc", ".ppt", ".pptx", ".odt", ".mobi", ".mhtml", ".ipynb", ".rtf")
CATEGORY_NAMES = ("slug", "category")
LANGUAGE_NAMES = ("language", "lang")
SLUGS = {
    spelling: slug for slug, each in BUILT_IN.items() for spelling in (slug, each.name.lower())
}
# A CSV file's header is the row with one of these names, or else its first row of several cells.
ANCHORS = ("text", "content", "question", "instruction", "问题", "内容")
SENTENCE = r"(\S+\s+){7}|[\u4e00-\u9fff，]{16}|[。？]$"
KEY_OF_WORDS = r"(\S+\s+){2}|[\u4e00-\u9fff]{5}|[?？]"
LEAST_DOCUMENT = 200
GIVE_ENCODING = "Give `corpus init` its `--encoding`"
BATCH, FIRST_MEMBERS = 512, 50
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
    is_exchange: bool = False  # its rows are chats, or questions with answers
    without_question: int = 0  # how many of its first rows have an answer alone
    has_pdf: bool = False
    problem: str | None = None  # why it will be in the ledger and not in the corpus


def is_code(path: Path) -> bool:
    plain = PurePosixPath(path.stem if suffix_of(path) in COMPRESSIONS else path.name)
    if plain.suffix[1:].lower() in CODE or plain.name.lower() in CODE_NAMES:
        return True
    if path.suffix or not (path.is_file() and os.access(path, os.R_OK)):
        return False
    with path.open("rb") as file:
        return file.read(2) == b"#!"


def inspect_files(
    paths: list[Path], encoding: str | None = None, paged: bool = False
) -> tuple[dict[Path, Inspected], dict[Path, str]]:
    """The files that can be read; and for each of the others, why not.

    `encoding` is the user's, for the files that are not UTF-8. A `paged` file holds many
    documents, so it may have any size.
    """
    taken, left_out = {}, {}
    peeked = peeks([path for path in paths if is_raw(path) and not why_beside(path)], encoding)
    for start in range(0, len(paths), BATCH):
        openings = {}
        for path in paths[start : start + BATCH]:
            if why := why_beside(path):
                left_out[path] = why
                continue
            if is_raw(path):
                taken[path] = _raw(path, peeked.get(path, Peek()), encoding)
                continue
            try:
                its_encoding = encoding if encoding and not _is_utf8(path) else "utf-8"
                found = _inspected(path, its_encoding, paged)
                if found.is_whole:
                    openings[path] = _opening(path, its_encoding, paged)
                if its_encoding != "utf-8":
                    found.settings["encoding"] = its_encoding
                taken[path] = found
            except UnreachableError as error:
                left_out[path] = error.cause
            except (UnusableError, NoTextError) as why:
                left_out[path] = str(why).replace(streams.SET_ENCODING, GIVE_ENCODING)
        languages = detect(pl.Series(list(openings.values()), dtype=pl.String), DEFAULT_LANGUAGES)
        for path, language in zip(openings, languages, strict=True):
            taken[path].languages.update([language] if language else [])
    return taken, left_out


def _raw(path: Path, peek: Peek, encoding: str | None) -> Inspected:
    """One that cannot be read stays among the sources, so that the ledger has it."""
    format = format_of(path) or ""
    return Inspected(
        {"encoding": encoding} if encoding and format in ("html", "warc") else {},
        languages=peek.languages,
        is_whole=READERS[format].whole_file,
        has_pdf=format == "pdf",
        problem=peek.problem,
    )


def _is_utf8(path: Path) -> bool:
    try:
        with streams.open_text(path, "utf-8") as stream:
            return format_of(path) in ("parquet", "arrow") or not streams.UNDECODED.search(
                stream.read(2**20)
            )
    except BROKEN:
        return True  # reading it gives the cause


def _opening(path: Path, encoding: str, paged: bool) -> str:
    try:
        with streams.open_text(path, encoding) as stream:
            if paged:
                text = streams.undecodable(start := stream.read(2**20), stream) or start
            else:
                text = streams.whole_text(stream)
    except BROKEN as error:
        raise UnusableError(getattr(error, "strerror", None) or str(error)) from None
    if isinstance(text, Problem):
        raise UnusableError(text.cause)
    if "\0" in text[:EXCERPT]:
        raise UnusableError("it holds binary data")
    return text[:EXCERPT]


def _inspected(path: Path, encoding: str, paged: bool) -> Inspected:
    known = industry_corpus.locate(path)
    if industry_corpus.is_description(path):
        raise UnusableError("it describes the data")
    if known and known.category not in KNOWN:
        raise UnusableError(f"`{known.category}` is not a built-in category")
    if path.name in BESIDE_ARROW and any(path.parent.rglob("*.arrow")):
        raise UnusableError("it describes the data")
    if is_archive(path):
        return _archive(path, encoding, paged)
    format = "text" if is_code(path) else format_of(path)
    if format is None:
        if suffix_of(path) in TO_CONVERT:
            raise UnusableError("this format is not read; convert it to DOCX, PDF or Markdown")
        if suffix_of(path) in (".xls", ".xlsx"):
            raise UnusableError("spreadsheets are not read; save it as CSV")
        raise UnusableError("not a format that is read; if it is text, list it with `format: text`")
    if format == "text":
        return Inspected({"format": "text"} if is_code(path) else {}, is_whole=True)
    found = _table(path, format, encoding)
    if known:
        found.languages[known.language], found.categories = 1, {known.category}
    else:
        _survey(path, format, encoding, found)
    return found


def _archive(path: Path, encoding: str, paged: bool) -> Inspected:
    """One entry reads all of an archive, so its first files have to agree on the settings."""
    with TemporaryDirectory() as folder:
        try:
            inside = [each for each in members(path, encoding) if format_of(each)][:FIRST_MEMBERS]
            copies = [
                Path(folder, f"{n}{''.join(Path(m.name).suffixes)}") for n, m in enumerate(inside)
            ]
            for member, copy in zip(inside, copies, strict=True):
                with member.open() as source, copy.open("wb") as target:
                    copyfileobj(source, target)
        except BROKEN as error:
            raise UnusableError(str(error)) from None
        taken, left_out = inspect_files(copies, encoding, paged)
    if not (found := list(taken.values())):
        raise UnusableError(next(iter(left_out.values()), "it holds no file of a known format"))
    if any(each.settings != found[0].settings for each in found):
        raise UnusableError("its files need different settings; unpack it")
    languages = sum((each.languages for each in found), Counter[str]())
    has_pdf = any(each.has_pdf for each in found)
    return replace(found[0], languages=languages, is_whole=False, has_pdf=has_pdf, problem=None)


def _table(path: Path, format: Format, encoding: str) -> Inspected:
    head = _head(path, format, encoding)
    if columns.has_turn_rows(head):
        if format == "json" and set(head) <= {*SPEAKER_KEYS, *CONTENT_KEYS, "tool_calls"}:
            return Inspected({"text": "messages"}, is_exchange=True)
        raise UnusableError("each row is one turn of a chat; save each chat as a list of turns")
    text = columns.text_of(head)
    settings: dict[str, Any] = {} if str(text).lower() == "text" else {"text": text}
    if html := columns.html_among(
        fields_in(text) or [text] if isinstance(text, str) else text, head
    ):
        settings["html"] = html
    for name, values in head.items():
        words = values.str.strip_chars().str.to_lowercase().fill_null("")
        if name.lower() in CATEGORY_NAMES and words.is_in(list(SLUGS)).all():
            settings.setdefault("category", {"column": name})
        elif name.lower() in LANGUAGE_NAMES and any(map(language_named, words)):
            settings.setdefault("language", {"column": name})
    source = Source.model_validate({"path": "."} | settings)
    parts = fields_in(source.text) or [source.text]
    if format == "json" and len(head[parts[0]]) == 1 and not columns.names_its_text(parts):
        _require_document(head, parts)
    return Inspected(
        settings,
        list(head),
        *columns.carried_of(head, [*parts, *source.named_columns]),
        is_exchange=columns.is_exchange(parts, head),
        without_question=columns.without_question(parts, head),
    )


def _require_document(head: Head, parts: list[str]) -> None:
    """A JSON file with one object is more often settings, which can hold secrets, than text."""
    if 2 * sum(bool(re.search(KEY_OF_WORDS, name)) for name in head) > len(head):
        raise UnusableError("its keys are text; save it as a list of records with named fields")
    nested = any("." in name for name in head)
    if nested or max(len(head[name][0]) for name in parts) < LEAST_DOCUMENT:
        raise UnusableError("it seems to hold settings, and no document")


def _head(path: Path, format: Format, encoding: str) -> Head:
    anchor, names = _names(path, format, encoding)
    if any(re.fullmatch(r"mapping\.[^.]+\.message", name) for name in names):
        raise UnusableError("its chats are trees of messages; save each chat as a list of turns")
    if len(names) > MOST_COLUMNS:
        raise UnusableError(f"it has over {MOST_COLUMNS} fields, so it seems to hold no records")
    if format in ("csv", "tsv") and not anchor and any(re.search(SENTENCE, n) for n in names):
        raise UnusableError("it seems to have no header; add a first row that names its columns")
    wanted = Wanted("".join(f"{{{name}}}" for name in [anchor, *names] if name) or "text", (), ())
    frame = next(read_frames(path, path.name, format, encoding, wanted), None)
    if frame is None:
        raise UnusableError("it is empty")
    _require_readable(frame)
    frame = frame.filter(pl.col("reason").is_null()).head(HEAD_ROWS)
    return {name: frame[part(name)] for name in names}


def _names(path: Path, format: Format, encoding: str) -> tuple[str | None, list[str]]:
    """The one of `ANCHORS` that the file has, if any, and all of its columns."""
    # Elsewhere no field is asked for, so that no list inside a record is taken for the records.
    for anchor in ANCHORS if format in ("csv", "tsv") else [""]:
        found = column_names(path, format, encoding, Wanted(anchor, (), ()), HEAD_ROWS) or []
        names = [name.strip() for name in found if name.strip() and not set(name) & set("{}\n")]
        if spelt := next((name for name in names if name.lower() == anchor), None):
            break
    return spelt, names


def _require_readable(frame: pl.DataFrame) -> None:
    if frame["reason"].is_in(PROBLEMS).sum() > len(frame) / 2:
        raise UnusableError(frame["detail"].drop_nulls()[0])


def _survey(path: Path, format: Format, encoding: str, found: Inspected) -> None:
    """Reads the file as a build would, for its languages and categories."""
    source, chars = Source.model_validate({"path": ".", "extractor": "fast"} | found.settings), 0
    for frame in read_frames(path, path.name, format, encoding, source.wanted()):
        if not chars:
            _require_readable(frame)
        texts = frame["text"]
        if isinstance(source.language, FromColumn):
            named = frame[carried(source.language.column)].str.strip_chars().fill_null("")
            found.languages.update(language_named(each) or "other" for each in named if each)
            texts = texts.filter(named == "")
        if chars < SURVEYED_CHARS:
            found.languages.update(detect(texts, DEFAULT_LANGUAGES).drop_nulls())
        chars += 1 + int(frame["text"].str.len_chars().sum())
        # This goes on to the end, where a file that is sorted by category has its last one.
        if isinstance(source.category, FromColumn):
            named = frame[carried(source.category.column)].str.strip_chars().str.to_lowercase()
            found.categories |= {SLUGS[each] for each in named.unique() if each in SLUGS}
        elif chars >= SURVEYED_CHARS:
            break
