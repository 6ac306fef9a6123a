"""Looks into crawls, pages and office files. Extracting text is slow, so it reads only some."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

import polars as pl

from corpus_assets.core.languages import DEFAULT_LANGUAGES
from corpus_assets.readers.fields import Wanted
from corpus_assets.readers.formats import RawFormat
from corpus_assets.readers.frames import read_frames
from corpus_assets.readers.registry import READERS, format_of
from corpus_assets.text.language import detect

# How many files of each format are read, and how many frames of each: about 500 pages a frame.
MOST_PAGES, MOST_DOCUMENTS, MOST_CRAWLS, FRAMES = 2000, 100, 20, 2
# MinerU saves these copies of a PDF beside its Markdown.
CONVERTERS_COPIES = ("_origin", "_layout", "_span")


@dataclass
class Peek:
    languages: Counter[str] = field(default_factory=Counter)
    problem: str | None = None  # why the file gives no text at all


def is_raw(path: Path) -> bool:
    return bool(format := format_of(path)) and issubclass(READERS[format or ""], RawFormat)


def why_beside(path: Path) -> str | None:
    """Why the file only goes with another, if it does."""
    for ending in CONVERTERS_COPIES if path.suffix == ".pdf" else ():
        if (
            path.stem.endswith(ending)
            and path.with_name(f"{path.stem[: -len(ending)]}.md").exists()
        ):
            return "its Markdown is beside it"
    if path.name.startswith("~$"):
        return "it is Word's lock on an open file"
    if ".wat" in path.suffixes:
        return "a WAT file has a crawl's links and headers, and no text"
    if ".wet" in path.suffixes and path.with_name(path.name.replace(".wet", "")).exists():
        return "its WARC file is beside it"
    return None


def peeks(paths: list[Path], encoding: str | None) -> dict[Path, Peek]:
    """For files spread evenly over those of each format."""
    by_format = defaultdict(list)
    for path in paths:
        by_format[format_of(path) or ""].append(path)
    found = {}
    for format, files in by_format.items():
        whole = READERS[format].whole_file
        most = MOST_PAGES if format == "html" else MOST_DOCUMENTS if whole else MOST_CRAWLS
        for path in files[:: -(-len(files) // most)]:
            found[path] = _peek(path, format, encoding or "utf-8")
    return found


def _peek(path: Path, format: str, encoding: str) -> Peek:
    wanted = Wanted("text", (), (), extractor="fast")
    if not (frames := list(islice(read_frames(path, path.name, format, encoding, wanted), FRAMES))):
        return Peek(problem="it holds no page")
    table = pl.concat(frames)
    # The careful extractor may well find text where the fast one found none.
    failed = table["reason"].is_not_null() & (table["reason"] != "no_main_text")
    problem = f"{table['reason'][0]}: {table['detail'][0]}" if failed.all() else None
    return Peek(
        Counter(detect(table["text"].drop_nulls(), DEFAULT_LANGUAGES).drop_nulls()), problem
    )
