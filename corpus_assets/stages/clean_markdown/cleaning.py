"""Cleans one text, and accounts for all that it removes."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from typing import NamedTuple

from corpus_assets.core.tables import AuditEntry
from corpus_assets.stages import brake
from corpus_assets.stages.clean_markdown import shield
from corpus_assets.stages.clean_markdown.headers import headers
from corpus_assets.stages.clean_markdown.layout import Furniture, Page, layout
from corpus_assets.stages.clean_markdown.leftovers import (
    dot_leaders,
    empty_fences,
    pictures_and_anchors,
)
from corpus_assets.stages.clean_markdown.markup import without_markup
from corpus_assets.stages.clean_markdown.page_numbers import page_numbers
from corpus_assets.text.markers import MARKER
from corpus_assets.text.protected import Protected, Span

CONTEXT = 30
_REST_OF_LINE = re.compile(r"[ \t\r]*+(?:\n|\Z)")
_LEADING_BLANKS = re.compile(r"(?:[ \t\r]*+\n)*+")
_SURPLUS_BLANKS = re.compile(r"(\n[ \t\r]*+\n)((?:[ \t\r]*+\n)++)")


HEADERS = brake.Allowance(1000, 0.3)


class Cleaned(NamedTuple):
    text: str
    furniture: list[Furniture]
    counts: Counter[str]
    audit: list[AuditEntry]
    code: list[str]  # the input's code and formulas, in order


def clean(text: str) -> Cleaned:
    protected = Protected(text, leaving_out=["table", "figures"])
    if protected.is_program:
        return Cleaned(text, [], Counter(), [], [text])
    pages, comments = layout(text, protected.touching)
    paged = len(pages) > 1 or bool(comments) or MARKER in text
    code = shield.code_of(text, protected.blocks, paged)
    edges, flags = _at_edges(text, pages)
    found = sorted([*comments, *edges])
    fences = list(empty_fences(text, found, paged))
    code = _without(text, code, sorted([*comments, *fences]), edges)
    furniture = _apart(code, [*found, *fences, *pictures_and_anchors(text), *dot_leaders(text)])
    audit = _entries(text, furniture) + flags
    # A captioned picture's link is in two parts, and only the first starts like a link.
    counts = Counter(k for start, _, k in furniture if k != "picture_links" or text[start] in "!<")
    counts["flagged"] = len(flags)
    stripped = without_markup(_cut(shield.hidden(text, code), furniture), backticks=paged)
    cleaned, blanks = _without_blanks(stripped.text)
    for kind, count, removed in (
        ("tags", len(stripped.tags), "".join(stripped.tags)),
        ("backticks", stripped.backticks, "`" * stripped.backticks),
        ("blank_lines", blanks.count("\n"), blanks),
    ):
        if count:
            counts[kind] = count
            audit.append((kind, 0, removed, ""))
    cleaned = shield.shown(cleaned) if code else cleaned
    return Cleaned(cleaned, furniture, counts, audit, [text[start:end] for start, end, _ in code])


def _at_edges(text: str, pages: list[Page]) -> tuple[list[Furniture], list[AuditEntry]]:
    """The headers and page numbers, and a flag if the headers would be too much of the text."""
    running, flags = headers(text, pages), []
    if not HEADERS.covers(taken := sum(len(words) for _, words in running), len(text)):
        start, words = min(running)
        flags = [brake.flag("headers", text.count("\n", 0, start) + 1, words, taken, len(text))]
        running = set()
    kinds = {"headers": running, "page_numbers": set(page_numbers(pages, running))}
    found = [Furniture(at, at + len(words), k) for k, lines in kinds.items() for at, words in lines]
    return sorted(found), flags


def _without(
    text: str, code: list[Span], breaks: list[Furniture], edges: list[Furniture]
) -> list[Span]:
    """Where a page ends inside a listing, or a fence is empty, this takes that furniture out of it.
    Any other listing stays whole, whatever its lines resemble."""
    parts = []
    for span in code:
        if not (inside := _within(breaks, span)):
            parts.append(span)
            continue
        inside = sorted(inside + _within(edges, span))
        starts = [span.start, *(each.end for each in inside)]
        for start, end in zip(starts, [*(each.start for each in inside), span.end], strict=True):
            if words := text[start:end].strip():
                first = text.index(words, start)
                parts.append(Span(first, first + len(words), span.kind))
    return parts


def _within(furniture: list[Furniture], span: Span) -> list[Furniture]:
    return furniture[bisect_left(furniture, (span.start,)) : bisect_left(furniture, (span.end,))]


def _apart(code: list[Span], furniture: list[Furniture]) -> list[Furniture]:
    """The furniture in order, without any that overlaps code or an earlier piece."""
    ends, kept = [span.end for span in code], list[Furniture]()
    for each in sorted(furniture, key=lambda each: (each.start, -each.end)):
        at = bisect_right(ends, each.start)
        in_code = at < len(code) and code[at].start < each.end
        if not (in_code or (kept and each.start < kept[-1].end)):
            kept.append(each)
    return kept


def _entries(text: str, furniture: list[Furniture]) -> list[AuditEntry]:
    entries = []
    line, counted = 1, 0
    for start, end, kind in furniture:
        line += text.count("\n", counted, start)
        counted = start
        around = ""
        if kind in ("headers", "page_numbers", "dot_leaders"):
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
            before += "" if apart or (bare != before or text[end : end + 1] == " ") else " "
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
