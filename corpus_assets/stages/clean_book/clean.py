"""Cleans one book, by running the rules in order."""

from collections import Counter
from typing import Any

import polars as pl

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


def clean(text: str, *, front_matter: bool, reflow: bool) -> dict[str, Any]:
    """Cleans a book, and returns its row of the stage's columns."""
    lines = Lines(text, CUES)
    pages.remove_page_markers(lines)
    # Whole blocks go first, so that a rule for single lines does not break one up.
    notes.remove_modern_header(lines)
    notes.remove_notes(lines)
    gutenberg.remove_gutenberg(lines)
    scanners.remove_scanners(lines)
    libraries.remove_library_marks(lines)
    if front_matter:
        remove_front_matter(lines)
    pages.remove_heads_and_numbers(lines)

    parts, hyphens = joined(lines, reflow)
    counts = Counter(lines.kind[lines.kind > 0].tolist())
    row = {
        "audit": lines.audit(),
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
