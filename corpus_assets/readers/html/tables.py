"""Writes a table of data as a pipe table, and a table that only lays out a page as paragraphs."""

from typing import NamedTuple

from corpus_assets.readers.html.spacing import HARD_LINE, PARAGRAPH, one_line
from corpus_assets.readers.html.tree import Node

MAX_COLUMNS = 100
# A cell with more text than this holds a part of the page, not a value.
MAX_CELL_CHARACTERS = 1000
# A cell that spans rows is repeated in each, so that a row can be read alone, unless it is long.
MAX_REPEATED_CHARACTERS = 60
# Spans and padding may make a table this many times larger. Beyond that, spans are ignored.
MAX_GROWTH = 10
# The attribute in which a cell keeps the texts of its pictures.
ALT = "data-alt-of-pictures"


class Cell(NamedTuple):
    text: str
    columns: int
    rows: int
    # What its pictures stand for, such as "yes" for a tick.
    alt: str = ""


def span(value: str | None) -> int:
    digits = (value or "").strip()[:6]
    return max(1, int(digits)) if digits.isdecimal() else 1


def note_pictures_in_cells(root: Node) -> None:
    for table in root.iter("table"):
        if next(table.iterancestors("table"), None) is not None:
            continue
        for image in table.iter("img"):
            cell = next(image.iterancestors("td", "th"), None)
            if cell is not None and (alt := image.get("alt", "").strip()).isprintable():
                cell.set(ALT, f"{cell.get(ALT, '')[:200]} {alt}".strip())


def _grid(rows: list[list[Cell]]) -> list[dict[int, str]] | None:
    """The text in each row, by column. None if the spans would make the table too large."""
    budget = 100 + MAX_GROWTH * sum(map(len, rows))
    grid: list[dict[int, str]] = [{} for _ in rows]
    for number, row in enumerate(rows):
        column = 0
        for cell in row:
            while column in grid[number]:
                column += 1
            width = min(cell.columns, MAX_COLUMNS)
            covered = grid[number : number + cell.rows]
            budget -= width * len(covered)
            if budget < 0:
                return None
            for line in covered:
                line.update(dict.fromkeys(range(column, column + width), ""))
                if len(cell.text) <= MAX_REPEATED_CHARACTERS:
                    line[column] = cell.text
            grid[number][column] = cell.text
    return grid


def _is_layout(rows: list[list[Cell]]) -> bool:
    filled = [sum(bool(cell.text) for cell in row) for row in rows]
    if sum(map(bool, filled)) < 2 or max(filled) < 2:
        return True
    return any(
        len(cell.text) > MAX_CELL_CHARACTERS
        # These begin a table, a heading and a block of code inside the cell.
        or f"{HARD_LINE}| ---" in cell.text
        or f"{PARAGRAPH}#" in cell.text
        or f"{HARD_LINE}```" in cell.text
        for row in rows
        for cell in row
    )


def table_of(rows: list[list[Cell]], layout: bool) -> str:
    plain = PARAGRAPH.join(cell.text for row in rows for cell in row)
    # With fewer rows of text, the pictures are logos and buttons.
    if sum(any(cell.text for cell in row) for row in rows) > 1:
        rows = [[c if c.text else c._replace(text=c.alt) for c in row] for row in rows]
    if layout or _is_layout(rows):
        return plain
    rows = [
        [Cell(one_line(cell.text).replace("|", "\\|"), cell.columns, cell.rows) for cell in row]
        for row in rows
    ]
    grid = _grid(rows) or [dict(enumerate(cell.text for cell in row)) for row in rows]
    grid = [line for line in grid if any(line.values())]
    columns = sorted({column for line in grid for column, text in line.items() if text})
    if len(columns) > MAX_COLUMNS:
        # Padding every row to the widest could multiply the size of the text.
        lines = [[line[column] for column in sorted(line)] for line in grid]
    else:
        lines = [[line.get(column, "") for column in columns] for line in grid]
    lines.insert(1, ["---"] * len(lines[0]))
    return HARD_LINE.join(f"| {' | '.join(line)} |" for line in lines)
