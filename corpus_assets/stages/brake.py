"""The brake on every cleaner: a rule that would take far more of a document than furniture can be
takes nothing, and the document is flagged."""

from typing import NamedTuple

from corpus_assets.core.columns import Columns, tally
from corpus_assets.core.counts import Check, Counts
from corpus_assets.core.tables import AuditEntry

FLAGGED: Columns = {"flagged": tally("Documents in which a rule would have taken too much")}
CHECKS = {"none_flagged": "Warns if a rule left text alone because it would have taken too much."}


class Allowance(NamedTuple):
    """The most that a rule may take: a share of the document, or `chars` if that is more."""

    chars: int
    share: float

    def covers(self, taken: int, whole: int) -> bool:
        return taken <= max(self.chars, self.share * whole)


def flag(rule: str, line: int, text: str, taken: int, whole: int) -> AuditEntry:
    """`text` is the first line that the rule would have taken."""
    words = f"`{rule}` would take {taken:,} of {whole:,} characters, so they stay"
    return "flagged", line, text[:200], words


def none_flagged(counts: Counts) -> Check:
    flagged = counts.tallies.get("flagged", 0)
    message = f"{flagged:,} of {counts.rows_in:,} documents are flagged."
    if flagged:
        message += (
            " A rule would have taken too much of them, so that text stays. The audit's rows of "
            "the kind `flagged` say where."
        )
    return Check(name="none_flagged", passed=not flagged, blocking=False, message=message)
