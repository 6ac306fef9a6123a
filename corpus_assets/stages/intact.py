"""The check `content_intact`, from a cleaner's tallies: NAME_in, NAME and `damaged`."""

from corpus_assets.core.counts import Check, Counts


def content_intact(counts: Counts, names: tuple[str, ...]) -> Check:
    def told(name: str) -> str:
        before, after = (counts.tallies.get(each, 0) for each in (f"{name}_in", name))
        count = f"{after:,}" if before == after else f"{before:,} → {after:,}"
        return f"{count} {name.replace('_', ' ')}"

    figures = ", ".join(map(told, names))
    message = f"The same after as before: {figures}."
    if damaged := counts.tallies.get("damaged", 0):
        message = (
            f"Cleaning changed the content of {damaged:,} of {counts.rows_in:,} documents "
            f"({figures}). The stage's `damaged` column marks them."
        )
    return Check(name="content_intact", passed=not damaged, blocking=True, message=message)
