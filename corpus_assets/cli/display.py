"""Tables and messages for the terminal. Nothing that is printed is read as markup."""

import re
from collections.abc import Iterable

from rich import box
from rich.console import Console
from rich.table import Table

from corpus_assets.store.manifest import Counts


def console(stderr: bool = False) -> Console:
    made = Console(stderr=stderr, markup=False, highlight=False, emoji=False, soft_wrap=True)
    if not made.is_terminal:
        made.width = 240
    return made


def printable(text: str) -> str:
    """Messages quote users' files, whose control characters would drive the terminal."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", text)


def show_table(headers: list[str], rows: Iterable[list[str]], numbers: set[str]) -> None:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for header in headers:
        numeric = header in numbers
        table.add_column(
            header, justify="right" if numeric else "left", no_wrap=numeric, overflow="fold"
        )
    for row in rows:
        table.add_row(*map(printable, row))
    console().print(table, soft_wrap=False)


def reasons(counts: Counts) -> str:
    changed = [f"{counts.changed:,} edited"] if counts.changed else []
    return ", ".join([f"{reason} {rows:,}" for reason, rows in counts.reasons.items()] + changed)
