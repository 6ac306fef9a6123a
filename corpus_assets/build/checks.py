"""The checks that every stage gets."""

from collections.abc import Callable, Mapping

from corpus_assets.core.counts import Check, Counts
from corpus_assets.core.settings import KeepRate
from corpus_assets.store.manifest import STEADY, Manifest

# Losing all of a partition this large is taken for a mistake.
SIZEABLE = 30
SHARP_MOVE = 0.15

SCHEMA = {"schema": "Each table passes its pandera schema before it is published."}
COUNTED = SCHEMA | {"counts_add_up": "The documents that came in are those kept and those dropped."}
DECIDED = COUNTED | {
    "keep_rate": "The share kept is within bounds. Emptying a sizeable partition blocks.",
    STEADY: "Warns if the share kept has moved by over 15 points since the stage ran before.",
}

SCHEMA_HOLDS = Check(name="schema", passed=True, blocking=True, message="Every table is valid.")


def adds_up(counts: Counts) -> Check:
    passed = counts.rows_in == counts.rows_out + counts.dropped
    message = f"{counts.rows_in:,} in, {counts.rows_out:,} kept, {counts.dropped:,} dropped."
    return Check(name="counts_add_up", passed=passed, blocking=True, message=message)


def keep_rate(
    counts: Counts, bounds: KeepRate, remedy: Callable[[str], str], may_empty: bool = False
) -> Check:
    if not counts.rows_in:
        return Check(name="keep_rate", passed=True, blocking=False, message="No documents came in.")
    rate = counts.rows_out / counts.rows_in
    passed = bounds.min <= rate <= bounds.max
    emptied = not (passed or may_empty or counts.rows_out) and counts.rows_in >= SIZEABLE
    message = (
        f"Kept {rate:.1%} of {counts.rows_in:,}; expected {bounds.min:.0%} to {bounds.max:.0%}."
    )
    if not counts.rows_out:
        message = f"All {counts.rows_in:,} documents were rejected."
    if rate < bounds.min and counts.reasons:
        reason = next(iter(counts.reasons))
        message += f" The main reason is `{reason}`. If the text is good, {remedy(reason)}."
    if emptied:
        message += " If none of it is worth keeping, `keep_rate: {min: 0}` lets the build go on."
    return Check(
        name="keep_rate", passed=passed, blocking=bounds.blocking or emptied, message=message
    )


def worst(by_dataset: Mapping[str | None, list[Check]]) -> list[Check]:
    """Where data sets of a partition have their own settings, each is checked separately. This
    picks the worst result of each check."""
    found = []
    for alike in zip(*by_dataset.values(), strict=True):
        pairs = zip(by_dataset, alike, strict=True)
        dataset, check = min(pairs, key=lambda pair: (not pair[1].blocks, pair[1].passed))
        message = f"In `{dataset}`: {check.message}" if dataset else check.message
        found.append(check.model_copy(update={"message": message}))
    return found


def steady(counts: Counts, previous: Manifest | None) -> Check:
    if not previous or min(counts.rows_in, previous.counts.rows_in) < SIZEABLE:
        return Check(name=STEADY, passed=True, blocking=False, message="Nothing to compare with.")
    now, then = (each.rows_out / each.rows_in for each in (counts, previous.counts))
    message = f"Kept {now:.1%} when it last ran, and {then:.1%} the time before."
    return Check(name=STEADY, passed=abs(now - then) <= SHARP_MOVE, blocking=False, message=message)
