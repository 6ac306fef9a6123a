"""What a step reports: how many documents came and went, and whether its checks passed."""

from collections import Counter
from collections.abc import Iterable

from pydantic import BaseModel


class Counts(BaseModel):
    rows_in: int = 0
    rows_out: int = 0
    chars_in: int = 0
    chars_out: int = 0
    reasons: dict[str, int] = {}
    reason_chars: dict[str, int] = {}  # the characters dropped for each reason
    changed: int = 0
    # Documents that could not be measured. They count as dropped, and the next build retries them.
    pending: int = 0
    # The totals of the stage's `summed` columns, over the documents that came in.
    tallies: dict[str, int] = {}

    @property
    def dropped(self) -> int:
        return sum(self.reasons.values())

    def passed_on(self) -> "Counts":
        """The counts of a next step that changes nothing."""
        rows, chars = self.rows_out, self.chars_out
        return Counts(rows_in=rows, rows_out=rows, chars_in=chars, chars_out=chars)

    @classmethod
    def total(cls, parts: Iterable["Counts"]) -> "Counts":
        sums: Counter[str] = Counter()
        reasons: Counter[str] = Counter()
        reason_chars: Counter[str] = Counter()
        tallies: Counter[str] = Counter()
        for part in parts:
            sums.update(part.model_dump(exclude={"reasons", "reason_chars", "tallies"}))
            tallies.update(part.tallies)
            reasons.update(part.reasons)
            reason_chars.update(part.reason_chars)
        return cls(
            **sums,
            reasons=_largest_first(reasons),
            reason_chars=_largest_first(reason_chars),
            tallies=dict(tallies),
        )


def _largest_first(amounts: Counter[str]) -> dict[str, int]:
    return dict(sorted(amounts.items(), key=lambda item: (-item[1], item[0])))


class Check(BaseModel):
    name: str
    passed: bool
    blocking: bool
    message: str

    @property
    def blocks(self) -> bool:
        return self.blocking and not self.passed


def few_pending(name: str, counts: Counts, most: float, lacking: str) -> Check:
    """Blocks if over the share `most` of the documents still lack a model's reply."""
    message = f"{counts.pending:,} of {counts.rows_in:,} documents have no {lacking}."
    if counts.pending:
        message += " The samples say why. Build again to ask for just those."
    passed = counts.pending <= most * counts.rows_in
    return Check(name=name, passed=passed, blocking=True, message=message)
