"""The checks that every stage gets."""

from corpus_assets.recipe.settings import KeepRate
from corpus_assets.store.manifest import Check, Counts

# Losing all of a partition this large is taken for a mistake.
SIZEABLE = 30

SCHEMA = {"schema": "Each table passes its pandera schema before it is published."}
COUNTED = SCHEMA | {"counts_add_up": "The documents that came in are those kept and those dropped."}
DECIDED = COUNTED | {
    "keep_rate": "The share kept is within bounds. Emptying a sizeable partition blocks."
}

SCHEMA_HOLDS = Check(name="schema", passed=True, blocking=True, message="Every table is valid.")


def adds_up(counts: Counts) -> Check:
    passed = counts.rows_in == counts.rows_out + counts.dropped
    message = f"{counts.rows_in:,} in, {counts.rows_out:,} kept, {counts.dropped:,} dropped."
    return Check(name="counts_add_up", passed=passed, blocking=True, message=message)


def keep_rate(counts: Counts, bounds: KeepRate) -> Check:
    if not counts.rows_in:
        return Check(name="keep_rate", passed=True, blocking=False, message="No documents came in.")
    rate = counts.rows_out / counts.rows_in
    passed = bounds.min <= rate <= bounds.max
    emptied = not passed and not counts.rows_out and counts.rows_in >= SIZEABLE
    message = (
        f"Kept {rate:.1%} of {counts.rows_in:,}; expected {bounds.min:.0%} to {bounds.max:.0%}."
    )
    if not counts.rows_out:
        message = f"All {counts.rows_in:,} documents were rejected."
    if rate < bounds.min and counts.reasons:
        message += f" The main reason is `{next(iter(counts.reasons))}`."
    if emptied:
        message += " Loosen the settings, or allow this with `keep_rate: {min: 0}`."
    return Check(
        name="keep_rate", passed=passed, blocking=bounds.blocking or emptied, message=message
    )
