"""Cleans one book, by running the rules in order."""

from collections import Counter
from typing import Any

import polars as pl

from corpus_assets.stages.brake import Allowance
from corpus_assets.stages.clean_book import gutenberg, libraries, notes, pages, scanners
from corpus_assets.stages.clean_book.artefacts import artefact_share
from corpus_assets.stages.clean_book.front_matter import remove_front_matter
from corpus_assets.stages.clean_book.lines import Kind, Lines
from corpus_assets.stages.clean_book.reflow import joined

CUES = (gutenberg.CUES, libraries.CUES, notes.CUES, pages.MARKER, pages.CUES, scanners.CUES)
TALLIES = {
    "boilerplate_lines": (
        Kind.gutenberg,
        Kind.digitiser,
        Kind.library_stamp,
        Kind.transcriber_note,
        Kind.modern_header,
    ),
    "running_heads": (Kind.running_head,),
    "page_numbers": (Kind.page_number, Kind.page_marker),
    "front_matter_lines": (Kind.front_matter,),
}
COUNTS = ("lines_removed", *TALLIES, "hyphens_joined", "flagged")
# Whole blocks go first, so that a rule for single lines does not break one up. The rules for
# Project Gutenberg and front matter set their own limits.
RULES = {
    pages.remove_page_markers: ("page_marker", Allowance(500, 0.2)),
    notes.remove_modern_header: ("modern_header", Allowance(1500, 0.02)),
    notes.remove_notes: ("transcriber_note", Allowance(2500, 0.1)),
    gutenberg.remove_gutenberg: ("gutenberg", Allowance(0, 1)),
    scanners.remove_scanners: ("digitiser", Allowance(4500, 0.25)),
    libraries.remove_library_marks: ("library_stamp", Allowance(700, 0.02)),
    remove_front_matter: ("front_matter", Allowance(0, 1)),
    pages.remove_heads_and_numbers: ("running_head", Allowance(500, 0.12)),
}


def clean(text: str, *, front_matter: bool, reflow: bool) -> dict[str, Any]:
    """Cleans a book, and returns its row of the stage's columns."""
    lines = Lines(text, CUES)
    if lines.is_program:
        return dict.fromkeys(COUNTS, 0) | {"audit": [], "artefact_share": 0.0, "empty": False}
    for rule, (name, allowance) in RULES.items():
        if front_matter or rule is not remove_front_matter:
            with lines.braked(name, allowance):
                rule(lines)

    parts, hyphens = joined(lines, reflow)
    counts = Counter(lines.kind[lines.kind > 0].tolist())
    row = {
        "audit": sorted([*lines.audit(), *lines.flags], key=lambda entry: entry[1]),
        "flagged": int(bool(lines.flags)),
        "lines_removed": counts.total(),
        **{name: sum(counts[kind] for kind in kinds) for name, kinds in TALLIES.items()},
        "hyphens_joined": hyphens,
        "artefact_share": artefact_share(lines),
        "empty": not parts,
    }
    # Frees the columns of a long book before its text is copied once more.
    del lines
    cleaned = pl.concat(parts).str.join("")[0] if parts else ""
    # If only the final line ends differ, the text counts as unchanged, which saves storing a copy.
    unchanged = cleaned and len(text) - len(cleaned) < 3 and text.rstrip("\n") == cleaned
    return row | {"text": text if unchanged else cleaned}
