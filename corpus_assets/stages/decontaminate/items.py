"""Reads the items of test sets, and finds the column that holds the question."""

import csv
import io
import json
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache, partial
from itertools import islice
from typing import Any

import polars as pl

from corpus_assets.core.columns import carried
from corpus_assets.core.errors import CorpusError, suggest
from corpus_assets.core.places import shown
from corpus_assets.readers import streams
from corpus_assets.readers.csv_records import SEPARATORS, csv_records
from corpus_assets.readers.fields import Wanted
from corpus_assets.readers.frames import column_names, read_frames, without_problems
from corpus_assets.readers.framing import BROKEN
from corpus_assets.stages.decontaminate.files import ItemFile

# Names for the question's column, best group first. The first group that a file has is used.
QUESTIONS = (
    ("question.stem", "question_stem"),
    ("question", "problem", "问题", "题目", "题干"),
    ("prompt", "query", "input", "instruction", "sentence", "ctx", "text"),
)
LETTERS = tuple("abcdefghij")
CHOICES = (*LETTERS, "choices", "options", "choices.text")
ROWS_SEEN = 30
OPENING = 60

ITEMS: dict[str, Any] = {
    "label": pl.String,
    "question": pl.String,
    "others": pl.List(pl.String),  # the further columns of `text`
    "choices": pl.List(pl.String),
}
# An item's line number, its question, and its further cells.
Row = tuple[int, str, list[str]]


@lru_cache(maxsize=8)
def read_items(files: tuple[ItemFile, ...]) -> pl.DataFrame:
    items: list[tuple] = []
    for file in files:
        for number, (line, question, cells) in enumerate(_rows(file), 1):
            # A JSON array is often all on one line.
            place = f"item {number}" if file.format in ("json", "parquet") else f"line {line}"
            words = " ".join(question.split())
            opening = words[:OPENING] + "…" * (len(words) > OPENING)
            label = f"{file.benchmark}: {file.label}, {place}: “{opening}”"
            choices = [choice for cell in cells for choice in _listed(cell)]
            items.append((label, question, choices if len(file.columns) > 1 else [], choices))
    if not items:
        raise _fault(files[0], "it holds no test item.")
    return pl.DataFrame(dict(zip(ITEMS, zip(*items, strict=True), strict=True)), ITEMS)


def _fault(file: ItemFile, problem: str) -> CorpusError:
    problem = problem.replace("the source's", "its")
    return CorpusError(f"Cannot use the test set {shown(file.path)}: {problem}")


def _rows(file: ItemFile) -> list[Row]:
    try:
        rows = without_header(file) if file.format in ("csv", "tsv") else None
    except (*BROKEN, csv.Error) as error:
        raise _fault(file, str(error)) from None
    if rows is None:
        rows = list(_by_name(file))
    if file.format == "text":
        lines = [line for _, text, _ in rows for line in text.split("\n")]
        rows = [(number, line, []) for number, line in enumerate(lines, 1) if line.strip()]
    return rows


def _by_name(file: ItemFile) -> Iterator[Row]:
    first, *rest = ["text"] if file.format in ("text", "pages") else _columns(file)
    wanted = Wanted(first, ("id",), tuple(rest), text_may_be_number=bool(file.columns))
    frames = read_frames(file.path, file.label, file.format, file.encoding, wanted)
    # A bad row is an error, since copies of a skipped item would stay in the corpus unnoticed.
    for frame in without_problems(frames, partial(_fault, file)):
        for line, question, *cells in frame.select("line", "text", *map(carried, rest)).iter_rows():
            yield line, question, [cell for cell in cells if cell]


def _columns(file: ItemFile) -> list[str]:
    """The columns to read, the question's first. They are those that `text` names, or else the
    question's and the choices', recognised by their names."""
    wanted = Wanted(file.columns[0] if file.columns else "question", ("id",), ())
    names = column_names(file.path, file.format, file.encoding, wanted, ROWS_SEEN)
    if names is None:  # the file is empty or broken, and reading it will tell which
        return [wanted.text]
    spelt = {name.strip().lower(): name for name in names}
    for column in file.columns:
        if column.lower() not in spelt:
            raise _fault(file, f"it has no column `{column}`. {suggest(column, names)}")
    if file.columns:
        return list(dict.fromkeys(file.columns))
    groups = ([spelt[name] for name in group if name in spelt] for group in QUESTIONS)
    found = next(filter(None, groups), names)
    if len(found) > 1:
        listed = ", ".join(f"`{name[:40]}`" for name in found[:12])
        numbers = ", or without a header row to its number" * (file.format in ("csv", "tsv"))
        raise _fault(
            file, f"any of {listed} may hold the question. Set `text` to the column{numbers}."
        )
    return [*found, *(spelt[name] for name in CHOICES if name in spelt and [spelt[name]] != found)]


def without_header(file: ItemFile) -> list[Row] | None:
    """The rows of a CSV or TSV file that has no header row. None if it has one."""
    with streams.open_text(file.path, file.encoding) as stream:
        content = stream.read()
        if problem := streams.undecodable(content, stream):
            raise _fault(file, problem.cause)
    csv.field_size_limit(streams.longest_record())
    separator, head = _head(content, "\t" * (file.format == "tsv") + SEPARATORS)
    if not head or not (places := _places(file, head)):
        return None
    # `csv_records` needs a header row, so one is made up.
    names = [f"#column {place}" for place in range(len(head[0]))]
    headed = io.StringIO(f"{separator.join(names)}\n{content}")
    rows = []
    for line, record in csv_records(headed, names[0], tabs_first=separator == "\t"):
        if isinstance(record, streams.Problem):
            raise _fault(file, f"line {line - 1}: {record.cause.replace('header', 'first row')}")
        question, *cells = (record[names[place]] for place in places)
        rows.append((line - 1, question, cells))
    return rows


def _head(content: str, separators: str) -> tuple[str, list[list[str]]]:
    """Guesses the separator, preferring one that makes the first rows equally wide. Returns it with
    those rows."""
    heads = {
        by: list(islice(filter(any, csv.reader(io.StringIO(content), delimiter=by)), ROWS_SEEN))
        for by in separators
    }
    wide = [by for by, rows in heads.items() if rows and len(rows[0]) > 1]
    even = [by for by in wide if len(set(map(len, heads[by]))) == 1]
    separator = [*even, *wide, separators[0]][0]
    return separator, heads[separator]


def _places(file: ItemFile, head: list[list[str]]) -> list[int]:
    """The indexes of the columns to read. Empty if the first row seems to be a header."""
    first = [cell.strip().lower() for cell in head[0]]
    if file.columns:
        if not all(column.isdecimal() for column in file.columns):
            return []
        if not all(1 <= int(column) <= len(first) for column in file.columns):
            raise _fault(file, f"its columns are numbered from 1 to {len(first)}. Check `text`.")
        return [int(column) - 1 for column in file.columns]
    if any(name in first for group in QUESTIONS for name in group):
        return []
    if all(len(row) == 1 for row in head):
        return [0]
    # MMLU's shape: the question, the choices, and the letter of the answer.
    if len(first) > 3 and all(row[-1].strip().lower() in LETTERS for row in head):
        numbered = all(row[0].strip().isdecimal() for row in head)
        return list(range(numbered, len(first) - 1))
    return []


def _listed(cell: str) -> list[str]:
    """The values in a cell. The readers give a list as JSON, and any other cell is one value."""
    value: Any = None
    if cell.startswith("["):
        with suppress(json.JSONDecodeError):
            value = json.loads(cell)
    return list(map(str, value)) if isinstance(value, list) else [cell]
