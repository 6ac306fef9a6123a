"""Shows an edit as a short diff."""

import difflib
from collections.abc import Iterator

from rapidfuzz.distance import Prefix

# difflib's time is quadratic, and a book's first changes show what a stage does.
COMPARED_LINES = 400
AROUND, LONGEST_LINE = 60, 300


def changed_lines(before: str, after: str, most: int) -> list[tuple[str, str]]:
    """The changed lines, each marked `-` or `+`. A last one marked `…` says that there are more."""
    old, new = before.split("\n"), after.split("\n")
    same = Prefix.similarity(old, new)
    old, new = old[same:], new[same:]
    partial = max(len(old), len(new)) > COMPARED_LINES
    found = list(_marked(old[:COMPARED_LINES], new[:COMPARED_LINES], partial))
    return found[:most] + [("…", "and further changes")] * (partial or len(found) > most)


def _marked(old: list[str], new: list[str], partial: bool) -> Iterator[tuple[str, str]]:
    changes = difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    # If the texts were cut short, the last difference may come only from the cut, so it is skipped.
    for tag, a, b, c, d in changes[:-1] if partial and len(changes) > 1 else changes:
        if tag == "equal":
            continue
        gone, come = old[a:b], new[c:d]
        if gone and come:  # start a long line near its first change
            start = max(0, Prefix.similarity(gone[0], come[0]) - AROUND)
            gone[0], come[0] = ("…" * bool(start) + line[start:] for line in (gone[0], come[0]))
        for mark, lines in (("-", gone), ("+", come)):
            for line in lines:
                yield mark, line[:LONGEST_LINE] + "…" * (len(line) > LONGEST_LINE)
