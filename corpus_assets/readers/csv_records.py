"""Reads CSV and TSV as spreadsheets save them. The header is the row that names the text column."""

import csv
from collections import deque
from collections.abc import Iterator
from itertools import islice
from typing import Any, TextIO

from corpus_assets.core.reader import BrokenFileError, Problem, Records, unreadable
from corpus_assets.readers import streams
from corpus_assets.readers.streams import undecodable

SEPARATORS = ",\t;|"
HEADER_WITHIN = 30


class _Lines:
    """Lines for `csv.reader` that can be given back, so that a stray quote costs one row."""

    def __init__(self, stream: TextIO) -> None:
        self.rest = enumerate(streams.lines(stream), 1)
        self.ahead: deque[tuple[int, str | None]] = deque()
        self.taken: list[tuple[int, str | None]] = []

    def __iter__(self) -> Iterator[str]:
        return self

    def __next__(self) -> str:
        self.taken.append(self.ahead.popleft() if self.ahead else next(self.rest))
        if (line := self.taken[-1][1]) is None:
            raise csv.Error("field larger than field limit")
        return line


def csv_records(stream: TextIO, text_field: str, tabs_first: bool) -> Records:
    csv.field_size_limit(streams.longest_record())
    lines = _Lines(stream)
    lines.ahead.extend(islice(lines.rest, HEADER_WITHIN))
    if not any(line is None or line.strip() for _, line in lines.ahead):
        return
    head = [line or "" for _, line in lines.ahead]
    at, separator, header = _header(head, text_field, "\t" * tabs_first + SEPARATORS, stream)
    for _ in range(at + 1):
        lines.ahead.popleft()
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    while True:
        lines.taken.clear()
        row: list[str] | Problem
        try:
            row = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            row = (
                streams.too_large() if "limit" in str(error) else unreadable(f"bad quotes: {error}")
            )
        number = lines.taken[0][0]
        fields = row if isinstance(row, Problem) else _fields(row, header)
        unquoted = (
            _unquoted(lines.taken, header, isinstance(fields, Problem))
            if separator == "\t"
            else None
        )
        if unquoted or isinstance(row, Problem):
            lines.ahead.extendleft(reversed(lines.taken[1:]))
            del lines.taken[1:]
            fields = unquoted or fields
        if fields:
            raw = "".join(line or "" for _, line in lines.taken)
            yield number, undecodable(raw, stream) or fields


def _unquoted(
    taken: list[tuple[int, str | None]], header: list[str], failed: bool
) -> dict[str, Any] | None:
    """Many programs write TSV with no quoting at all, so there a quote is just text. That shows
    where quoting fails, or where it swallows lines that are each a whole row."""
    if not failed and (len(taken) == 1 or len(header) == 1):
        return None
    lines = taken[:1] if failed else taken
    rows = [line and _fields(line.rstrip("\n").split("\t"), header) for _, line in lines]
    return (
        rows[0]
        if all(isinstance(row, dict) for row in rows) and isinstance(rows[0], dict)
        else None
    )


def _fields(row: list[str], header: list[str]) -> dict[str, Any] | Problem:
    cells = [cell.strip(" ") for cell in row]
    if not any(cells):
        return {}
    if len(cells) < len(header) or any(cells[len(header) :]):
        return unreadable(f"{len(cells)} fields, where the header has {len(header)}")
    return dict(zip(header, cells, strict=False))


def _header(
    head: list[str], text_field: str, separators: str, stream: TextIO
) -> tuple[int, str, list[str]]:
    rows = [
        (at, separator, _names(line, separator))
        for at, line in enumerate(head)
        for separator in separators
    ]
    naming = [row for row in rows if text_field.lower() in map(str.lower, row[2])]
    if not naming:
        if problem := undecodable("".join(head), stream):
            raise BrokenFileError(problem.cause)
        first = next((at for at, _, names in rows if len(names) > 1), 0)
        widest = max((names for at, _, names in rows if at == first), key=len)
        raise MissingHeaderError(text_field, widest)
    at, separator, names = naming[0]
    if len(names) == 1:
        # A title may be just that word: then a wider row names it again, above its like.
        widths = {(line, by): len(cells) for line, by, cells in rows}
        wider = (
            row for row in naming if len(row[2]) > 1 and widths.get((row[0] + 1, row[1]), 0) > 1
        )
        at, separator, names = next(wider, naming[0])
    if [name.lower() for name in names].count(text_field.lower()) > 1:
        raise BrokenFileError(f"line {at + 1}: two columns are named `{text_field}`")
    return at, separator, names


def _names(line: str, separator: str) -> list[str]:
    row = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    names = [name.strip() for name in row]
    while names and not names[-1]:
        names.pop()
    return names


class MissingHeaderError(BrokenFileError):
    def __init__(self, text_field: str, columns: list[str]) -> None:
        super().__init__(f"none of the first {HEADER_WITHIN} lines names a `{text_field}` column")
        self.columns = columns
