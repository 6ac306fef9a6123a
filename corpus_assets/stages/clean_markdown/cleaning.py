"""Cleans one text, and accounts for all that it removes."""

import re
from collections import Counter
from typing import NamedTuple

from corpus_assets.core.tables import AuditEntry
from corpus_assets.stages.clean_markdown.fences import empty_fences
from corpus_assets.stages.clean_markdown.headers import headers
from corpus_assets.stages.clean_markdown.layout import Furniture, layout
from corpus_assets.stages.clean_markdown.markup import without_markup
from corpus_assets.stages.clean_markdown.page_numbers import page_numbers
from corpus_assets.text.markers import MARKER

CONTEXT = 30
_REST_OF_LINE = re.compile(r"[ \t\r]*+(?:\n|\Z)")
_LEADING_BLANKS = re.compile(r"(?:[ \t\r]*+\n)*+")
_SURPLUS_BLANKS = re.compile(r"(\n[ \t\r]*+\n)((?:[ \t\r]*+\n)++)")


class Cleaned(NamedTuple):
    text: str
    furniture: list[Furniture]
    counts: Counter[str]
    audit: list[AuditEntry]


def clean(text: str) -> Cleaned:
    furniture = _furniture(text)
    audit = _entries(text, furniture)
    counts = Counter(each.kind for each in furniture)
    stripped = without_markup(_cut(text, furniture))
    cleaned, blanks = _without_blanks(stripped.text)
    for kind, count, removed in (
        ("tags", len(stripped.tags), "".join(stripped.tags)),
        ("backticks", stripped.backticks, "`" * stripped.backticks),
        ("blank_lines", blanks.count("\n"), blanks),
    ):
        if count:
            counts[kind] = count
            audit.append((kind, 0, removed, ""))
    return Cleaned(cleaned, furniture, counts, audit)


def _furniture(text: str) -> list[Furniture]:
    pages, found = layout(text)
    running = headers(text, pages)
    for kind, lines in (("headers", running), ("page_numbers", set(page_numbers(pages, running)))):
        found += [Furniture(start, start + len(words), kind) for start, words in lines]
    found.sort()
    return sorted([*found, *empty_fences(text, found)])


def _entries(text: str, furniture: list[Furniture]) -> list[AuditEntry]:
    entries = []
    line, counted = 1, 0
    for start, end, kind in furniture:
        line += text.count("\n", counted, start)
        counted = start
        around = ""
        if kind in ("headers", "page_numbers"):
            around = f"{text[max(start - CONTEXT, 0) : start]}…{text[end : end + CONTEXT]}"
        entries.append((kind, line, text[start:end], around))
    return entries


def _cut(text: str, furniture: list[Furniture]) -> str:
    """Removes the furniture from the text. If it stood alone on a line, the line goes too."""
    kept: list[str] = []
    done = 0
    for start, end, _ in furniture:
        before = text[done:start]
        bare = before.rstrip(" \t")
        opens_line = bare.endswith("\n") if bare else not kept or kept[-1].endswith("\n")
        rest = _REST_OF_LINE.match(text, end)
        if opens_line and rest:
            done, before = rest.end(), bare
            # The two parts of a table that a page broke must not run together.
            above = before or (kept[-1] if kept else "")
            if text.startswith("|", done) and above[-80:].rstrip(" \r\n").endswith("|"):
                before += "" if above.endswith("\n\n") else "\n"
        else:
            done = end
            apart = opens_line or rest or before.endswith(MARKER) or text.startswith(MARKER, end)
            before += "" if apart else " "
        if before:
            kept.append(before)
    return "".join([*kept, text[done:]])


def _without_blanks(text: str) -> tuple[str, str]:
    """Keeps only the first blank line of each run, and none at the start. Returns the new text, and
    what was removed."""
    leading = _LEADING_BLANKS.match(text)
    start = leading.end() if leading else 0
    parts = _SURPLUS_BLANKS.split(text[start:])
    removed = text[:start] + "".join(parts[2::3])
    del parts[2::3]
    return "".join(parts), removed
