"""Removes the lines that a reprinter, a cataloguer or a digitiser added to an old text."""

import re
from typing import Any, ClassVar

import numpy as np
import polars as pl
from pydantic import NonNegativeInt

from corpus_assets.core.columns import AUDIT, EDITED, Columns, tally
from corpus_assets.core.context import Context
from corpus_assets.core.counts import Check, Counts
from corpus_assets.core.settings import Share
from corpus_assets.core.stage import WHOLE_CONTEXT, Stage
from corpus_assets.core.tables import AuditEntry, measured_rows
from corpus_assets.stages import brake
from corpus_assets.stages.addresses import Addresses
from corpus_assets.text.protected import Protected

# A match runs on to the end of its sentence, so that the whole sentence counts towards `min_cover`.
REST = r"[^.]*\.?"
OPENING = r"^[^\p{L}\d]*"
# These match set phrases, never single words, since a paragraph of an old book may say "reprinted"
# or "rights" and be as short as a footer.
PATTERNS = {
    "isbn": r"(?-u:\b)(?:e-?)?is[bs]n(?:-1[03])?:? ?[0-9][0-9 -]{6,16}[0-9x]",
    "url": (
        r"(?:https?|ftp) ?: ?//\S+|www\.[a-z0-9-]{2,}\.[a-z]{2}\S*"
        r"|[a-z0-9._-]+@[a-z0-9.-]+\.(?:com|org|net|edu|gov|uk)(?-u:\b)"
        r"|(?-u:\b[a-z0-9-]{3,}\.(?:com|org|net|edu|gov))/\S*"
    ),
    "digitisation": (
        r"(?:project gutenberg|internet archive|hathi ?trust|google(?: books?|-digiti[sz]ed)|jstor"
        r"|distributed proofread|(?:digiti[sz]ed|scanned|hosted) by (?:google|microsoft)"
        rf"|{OPENING}(?:digiti[sz]ed (?:by|for|from|in)|in [0-9]{{4}} with funding from"
        r"|this content downloaded|this is a digital copy|scanned from the collection)"
        rf"|this e-?(?:book|text) (?:is|was)|optical character recognition errors){REST}"
    ),
    "cataloguing": (
        r"(?:catalog(?:u?ing)[ -]in[ -]publication|library of congress (?:catalog(?:ue)? card"
        r"|control n|card n)|(?:cip )?catalog(?:ue)? record for this (?:book|title)"
        rf"|(?-u:\b)(?:lccn|oclc)[ :#]+[0-9]){REST}"
    ),
    "rights": (
        r"(?:all rights reserved(?:[.,;)\]_*]|\s*$| (?:under|including|by the publisher))"
        rf"|{OPENING}copyright(?:ed)?[ ,.]*(?:(?:©|\(c\)) *|by [^.]*)?[12][0-9]{{3}}"
        r"|(?:©|copyright \(c\)) ?(?:19|20)[0-9]{2}|copyright ?©"
        rf"|{OPENING}\(c\) ?(?:19|20)[0-9]{{2}}"
        r"|no part of this (?:book|publication|work) (?:may|shall|can) be "
        r"(?:reproduced|used|copied)"
        r"|this (?:book|work) is (?:in the public domain|licensed under)|creative commons"
        rf"|{OPENING}entered,? according to (?:the )?act of congress){REST}"
    ),
    "reprint": (
        rf"(?:{OPENING}(?:reprinted,? (?:(?:by|with) (?:kind |the )?permission"
        r"|from (?:the )?(?-i:[A-Z_*\x22“])"
        r"|(?:in |by [^.]*|[a-z]+,? )?[12][0-9]{3})"
        r"|(?:facsimile )?reprint(?: edition| of the|,? [12][0-9]{3})"
        r"|first (?:published|printed|reprinted)[a-z ,]* [12][0-9]{3}"
        r"|originally published(?::| in [12][0-9]{3}| by)"
        r"|(?:first|second|third|[a-z]+th) (?:printing|impression),? (?:[a-z]+,? )?[12][0-9]{3}"
        r"|(?:printed|manufactured)(?: and bound)? in (?:the )?"
        r"(?:united states|u\. ?s\. ?a|great britain))"
        r"|this [a-z ]*edition,? (?:first published in|is an unabridged"
        r"|(?:was |is )?(?:re|first )?(?:printed|published|issued) in (?:19|20)[0-9]{2})"
        r"|unabridged (?:and [a-z]+ )?republication|printed on acid-free"
        r"|print(?:ed)?[ -]on[ -]demand"
        r"|kessinger publishing|forgotten books is|dover publications|nabu press|bibliolife"
        rf"|this is a reproduction of (?:a book|an original)){REST}"
    ),
}
ANY = "(?i)" + "|".join(PATTERNS.values())
# A quick first test: every match of `PATTERNS` holds one of these, which are far faster to find.
CUES = (
    r"(?i-u)is[bs]n|//|www\.|@|\.(?:com|org|net|edu|gov)/|gutenberg"
    r"|internet a|hathi|google"
    r"|jstor|proofread|digiti[sz]|microsoft|funding|download|digital|scanned|this e-?[bt]"
    r"|recognition e|catalog|library of c|lccn|oclc|rights res|copyright|(?u:©)|\(c\) ?[12]"
    r"|no part of|public domain|licensed|creative c|of congress|print|publi[sc]|impression"
    r"|manufactured|unabridged|forgotten b|nabu|bibliolife|reproduction of"
)
OTHER_THAN_ADDRESSES = "(?i)" + "|".join(v for k, v in PATTERNS.items() if k not in ("isbn", "url"))
OWN_LINE = r"\W*(?:copyright|©|\(c\)|all rights|digiti[sz]ed|(?:re)?printed|first published)"
CONTEXT = 60
LEAST_ALLOWED = 1000  # characters, however short the document


class StripFooters(Stage):
    ignores: ClassVar = WHOLE_CONTEXT
    columns: ClassVar[Columns] = {
        **EDITED,
        **AUDIT,
        "lines_removed": tally("Lines removed"),
        **brake.FLAGGED,
    }
    own_checks: ClassVar = brake.CHECKS
    version: ClassVar = 3

    max_line_chars: NonNegativeInt = 200
    min_cover: Share = 0.6
    max_line_share: Share = 0.3

    def describe(self) -> str:
        return (
            "Removes reprint, rights, ISBN, URL, cataloguing and digitisation lines that have at "
            f"most {self.max_line_chars:,} characters or are {self.min_cover:.0%} notice. A "
            f"document that would lose over {self.max_line_share:.0%} of itself is left whole and "
            "flagged. Code, formulas, tables and a text's own links stay."
        )

    def measure(self, documents: pl.DataFrame, context: Context) -> pl.DataFrame:
        # Passed as a Series of lines, since a Python string can take four bytes a character.
        return measured_rows(documents["text"].str.split("\n"), self._strip, self.columns)

    def checks(self, counts: Counts) -> list[Check]:
        return [brake.none_flagged(counts)]

    def _strip(self, lines: pl.Series) -> dict[str, Any]:
        unchanged = {"audit": [], "lines_removed": 0, "flagged": 0}
        places = lines.str.contains(CUES).arg_true()
        places = places.filter(lines.gather(places).str.contains(ANY))
        if places.is_empty():
            return unchanged
        table = pl.DataFrame({"line": lines.str.strip_chars()}).with_row_index("place")
        line = pl.col("line")
        length = line.str.len_chars()
        # Finding where matches lie is slow, and matters only in long lines.
        long = pl.when(length > self.max_line_chars).then(line)
        covered = long.str.extract_all(ANY).list.join("").str.len_chars()
        gone = table[places].filter(
            (length <= self.max_line_chars) | (covered / length >= self.min_cover)
        )
        filled = table.filter(line != "")
        if (gone := _unprotected(lines, gone, filled)).is_empty():
            return unchanged
        taken, whole = (int(each.select(length.sum()).item()) for each in (gone, filled))
        fits = brake.Allowance(LEAST_ALLOWED, self.max_line_share).covers(taken, whole)
        if not fits or len(gone) / len(filled) > self.max_line_share:
            entry = brake.flag("strip_footers", gone["place"][0] + 1, gone["line"][0], taken, whole)
            return unchanged | {"audit": [entry], "flagged": 1}
        return unchanged | {
            "text": lines.filter(_stays(table, gone["place"])).str.join("\n").cast(pl.Binary)[0],
            "audit": _audit(filled, gone["place"]),
            "lines_removed": len(gone),
        }


def _unprotected(lines: pl.Series, found: pl.DataFrame, filled: pl.DataFrame) -> pl.DataFrame:
    """The matching lines, without code, formulas and tables, and without the text's own links."""
    if found.is_empty():
        return found
    text, line = lines.str.join("\n")[0], pl.col("line")
    shielded = np.zeros(len(lines), np.bool_)
    for first, last, _ in Protected(text, ["indented", "figures"]).line_numbers(text):
        shielded[first - 1 : last] = True
    only_address = ~line.str.contains(OTHER_THAN_ADDRESSES)
    addresses = Addresses(text, found.filter(only_address)["line"].to_list())
    found = found.join(
        filled.select("place", before=line.shift(fill_value="")), on="place", maintain_order="left"
    )
    goes = [
        not shielded[place]
        and (
            addresses.is_notice(lines[place], before)
            if plain
            else not _is_mention(words, addresses)
        )
        for place, words, before, plain in found.with_columns(plain=only_address).iter_rows()
    ]
    return found.filter(pl.Series(goes, dtype=pl.Boolean)).drop("before")


def _is_mention(line: str, addresses: Addresses) -> bool:
    """A modern text may well speak of the Internet Archive, or of a licence."""
    return addresses.are_own and not re.match(OWN_LINE, line, re.I)


def _stays(table: pl.DataFrame, places: pl.Series) -> pl.Series:
    """Marks the lines to keep. If a footer stood between two blank lines, one of them goes too."""
    gone, blank = pl.col("place").is_in(places.implode()), pl.col("line") == ""
    opened = pl.when(~gone).then(blank).forward_fill().shift(fill_value=True).fill_null(True)
    spare = blank & gone.shift(fill_value=False) & opened
    return table.select(~gone & ~spare).to_series()


def _audit(filled: pl.DataFrame, places: pl.Series) -> list[AuditEntry]:
    line = pl.col("line")
    kind = pl.coalesce(
        pl.when(line.str.contains(f"(?i){pattern}")).then(pl.lit(name))
        for name, pattern in PATTERNS.items()
    )
    before = pl.col("before").str.tail(CONTEXT)
    context = pl.concat_str(before, pl.lit(" […] "), pl.col("after").str.head(CONTEXT))
    return (
        filled.with_columns(
            before=line.shift(1, fill_value=""), after=line.shift(-1, fill_value="")
        )
        .filter(pl.col("place").is_in(places.implode()))
        .select(kind.alias("kind"), pl.col("place") + 1, line, context.str.strip_chars())
        .rows()
    )
