"""Strips a text's modern notes, and weighs the terms and dates in what is left."""

import io
from array import array
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from corpus_assets.core.tables import AuditEntry
from corpus_assets.stages import brake
from corpus_assets.stages.addresses import Addresses
from corpus_assets.stages.anachronisms import dates, notes, words
from corpus_assets.stages.anachronisms.notes import Span
from corpus_assets.stages.anachronisms.search import PIECE, Search, Target
from corpus_assets.text.protected import Protected

CONTEXT = 60
# Bounds the memory that one text's audit can take. The tallies still count every hit.
MOST_AUDITED_HITS = 200_000
MOST_NAMED = 12
# The most points that weak mentions of one year can earn, since a figure that only looks like a
# date is often repeated.
MOST_WEAK_POINTS = 2
STRIPPED = brake.Allowance(4500, 0.25)


@dataclass
class Evidence:
    terms: dict[str, int] = field(default_factory=dict)  # with the tier of each
    years: Counter[str] = field(default_factory=Counter)  # with the points of each
    weak: Counter[str] = field(default_factory=Counter)
    term_hits: int = 0
    date_hits: int = 0
    old_years: int = 0
    late_title_page: bool = False
    audit: list[AuditEntry] = field(default_factory=list)


def examine(text: str, search: Search) -> dict[str, Any]:
    """One document's row of the stage's columns. In place of `text` and `chars` it has `edit`: the
    new text as UTF-8 and its length, or two Nones if nothing was stripped."""
    # Matches are collected first and weighed later. Those inside a note do not count, and a note
    # such as a licence may not be recognised until its end.
    starts, ends, targets = array("I"), array("I"), list[Target]()
    signs, spans, hidden_to = list[tuple[int, str]](), list[Span](), 0
    for start, end, target in search.matches(text):
        if target.kind == "note":
            signs.append((start, target.term))
        elif end <= hidden_to or not _is_real(text, start, end, target):
            continue
        elif target.tier == 4:
            if not spans or end > spans[-1][1]:
                spans.append((*notes.marked(text, start, end), "tier_4"))
        else:
            # The longest match comes first, and hides those within it.
            hidden_to = end
            if target.kind != "allowed":
                starts.append(start)
                ends.append(end)
                targets.append(target)
    spans, flags = _furniture(text, list(notes.note_spans(text, signs)), spans)
    evidence = _weigh(text, zip(starts, ends, targets, strict=True), spans, search.cutoff)
    stripped, chars, removed = _strip(text, spans) if spans else (None, len(text), [])
    return {
        "edit": (stripped, chars if spans else None),
        "audit": sorted(removed + flags + evidence.audit, key=lambda entry: entry[1]),
        "anachronisms": _verdict(evidence, chars),
        "lines_removed": len(removed),
        "flagged": len(flags),
        "term_hits": evidence.term_hits,
        "date_hits": evidence.date_hits,
    }


def _furniture(
    text: str, noted: list[Span], marked: list[Span]
) -> tuple[list[Span], list[AuditEntry]]:
    """What is stripped of the notes and of the lines that tier 4 has `marked`, and any flag."""
    if not (noted or marked):
        return [], []
    protected = Protected(text, ["indented", "figures"])
    if protected.is_program:
        return [], []
    # The notes' rules saw only excerpts, in which a fence may have lacked its partner.
    noted = [
        s for s in noted if not ((block := protected.touching(*s[:2])) and block.kind == "code")
    ]
    ends = _merged(noted)
    marked = [s for s in marked if not (protected.touching(*s[:2]) or _is_inside(s, ends))]
    addresses = Addresses(text, [text[start:end] for start, end, _ in marked])
    marked = [
        (start, end, kind)
        for start, end, kind in marked
        if not text.endswith(("](", '="', "<"), 0, start)  # a link within a long line
        and addresses.is_notice(text[start:end], text[max(0, start - 200) : start].rstrip()[-60:])
    ]
    spans = _merged([*noted, *marked])
    # Project Gutenberg's rule has its own limit, and a licence may be longer than its book.
    others = [span for span in spans if span[2] != "gutenberg"]
    if STRIPPED.covers(taken := sum(end - start for start, end, _ in others), len(text)):
        return spans, []
    start, end, kind = others[0]
    flag = brake.flag(kind, text.count("\n", 0, start) + 1, text[start:end], taken, len(text))
    return [span for span in spans if span[2] == "gutenberg"], [flag]


def _is_inside(span: Span, spans: list[Span]) -> bool:
    at = bisect_right(spans, span[0], key=lambda each: each[0]) - 1
    return at >= 0 and spans[at][1] >= span[1]


def _is_real(text: str, start: int, end: int, target: Target) -> bool:
    if not target.spelling:
        return True
    if target.kind == "allowed":
        return words.is_written(text[start:end].lower(), target.spelling.lower(), False)
    if target.tier == 4:
        # OCR reads hatching as "www", so an address needs its punctuation.
        if target.term in ("www", "http", "https"):
            return bool(notes.ADDRESS.match(text, end, end + 20))
        return words.is_written(text[start:end], target.spelling, False)
    written = words.is_written(text[start:end], target.spelling, target.capitals)
    return written and not words.is_noise(text, start, end, target.spelling)


def _merged(spans: list[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end, kind in sorted(spans, key=lambda span: (span[0], -span[1])):
        if merged and start < merged[-1][1]:
            first, last, known = merged[-1]
            merged[-1] = first, max(end, last), kind if known == "tier_4" else known
        else:
            merged.append((start, end, kind))
    return merged


def _weigh(
    text: str, matches: Iterator[tuple[int, int, Target]], spans: list[Span], cutoff: int
) -> Evidence:
    evidence = Evidence()
    span, line, counted_to = 0, 1, 0
    for start, end, target in matches:
        while span < len(spans) and spans[span][1] <= start:
            span += 1
        if span < len(spans) and spans[span][0] < end:
            continue
        if target.kind == "old_year":
            evidence.old_years += 1
            continue
        if target.kind == "term":
            kind = f"tier_{target.tier}"
            evidence.terms[target.term] = target.tier
            evidence.term_hits += 1
        elif (points := dates.weigh(text, start, end, int(target.term), cutoff)) is None:
            continue
        elif points:
            kind = "date"
            (evidence.weak if points == dates.WEAK else evidence.years)[target.term] += points
            evidence.date_hits += 1
            evidence.late_title_page |= points == dates.IMPRINT and start < dates.TITLE_PAGES
        else:
            kind = "date_excused"
        if len(evidence.audit) < MOST_AUDITED_HITS:
            line += text.count("\n", counted_to, start)
            counted_to = start
            context = " ".join(text[max(0, start - CONTEXT) : end + CONTEXT].split())
            evidence.audit.append((kind, line, target.term, context))
    return evidence


def _verdict(evidence: Evidence, chars: int) -> str | None:
    """The terms and years found, in words, if they are enough to drop the text. Otherwise None."""
    tiers = evidence.terms
    # If the text has "nuclear power", then "nuclear" anywhere in it is not a second term.
    firsts = {term.lower().split()[0] for term, tier in tiers.items() if " " in term and tier == 2}
    distinct = sum(term.lower() not in firsts for term in tiers)
    years = evidence.years + Counter(
        {year: min(points, MOST_WEAK_POINTS) for year, points in evidence.weak.items()}
    )
    points, needed = years.total(), dates.needed(chars, evidence.old_years)
    if evidence.late_title_page:
        # A late date on a title page may be misread, so it needs one more sign, but only one,
        # however long the book is.
        needed = min(needed, dates.IMPRINT + dates.WEAK)
    corroborated = distinct > 1 or 2 * points >= needed
    if not (1 in tiers.values() or (2 in tiers.values() and corroborated) or points >= needed):
        return None
    named = [
        ", ".join(names[:MOST_NAMED])
        + (f" and {len(names) - MOST_NAMED} more" if len(names) > MOST_NAMED else "")
        for names in (sorted(tiers, key=lambda term: tiers[term]), sorted(years))
    ]
    return "; ".join(filter(None, [named[0], named[1] and f"dates in {named[1]}"]))


def _strip(text: str, spans: list[Span]) -> tuple[bytes, int, list[AuditEntry]]:
    # Written piece by piece as UTF-8, since a `str` can take four bytes a character, and joining
    # the pieces would copy them again.
    kept = io.BytesIO()

    def keep(start: int, end: int) -> None:
        kept.writelines(text[at : min(at + PIECE, end)].encode() for at in range(start, end, PIECE))

    removed: list[AuditEntry] = []
    line, done, chars = 1, 0, len(text)
    for start, end, kind in spans:
        first, last = notes.line_at(text, start)[0], notes.line_at(text, end)[1]
        before, after = text[first:start], text[end:last]
        # A line that is removed whole loses its line end too.
        if not (before + after).strip() and last - first < end - start + notes.LONGEST_LINE:
            start, end = first, min(len(text), last + 1)
            before = text[max(0, start - CONTEXT) : start]
            after = text[end : end + CONTEXT]
        start = max(start, done)
        keep(done, start)
        line += text.count("\n", done, start)
        context = " ".join(f"{before[-CONTEXT:]} […] {after[:CONTEXT]}".split())
        lines = text[start:end].split("\n")
        removed += [
            (kind, line + at, each.rstrip("\r"), context)
            for at, each in enumerate(lines)
            if each.strip()
        ]
        line += len(lines) - 1
        chars -= max(0, end - start)
        done = max(done, end)
    keep(done, len(text))
    return kept.getvalue(), chars, removed
