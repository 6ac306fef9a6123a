"""Links from Dagster's pages to the documents that they count, in the browser."""

import os
from urllib.parse import urlencode

import dagster as dg

from corpus_assets.build.card import as_text
from corpus_assets.build.step import Step
from corpus_assets.core.counts import Counts
from corpus_assets.core.partitions import Partition
from corpus_assets.core.stage import edits_text

# The address under which each recipe's browser is served, if one is. `corpus ui` sets it.
BROWSER_URL = "CORPUS_BROWSER_URL"
# Dagster's history keeps a link for ever, also one that `corpus build` wrote. So `corpus ui` always
# tries this port first.
USUAL_PORT = 3101
MOST_REASONS = 25
ABOUT_DROPS = ("keep_rate", "steady_keep_rate", "no_dominant_rule", "counts_add_up")


def address_of(step: Step, page: str = "", **filters: object) -> str:
    base = os.environ.get(BROWSER_URL) or f"http://127.0.0.1:{USUAL_PORT}"
    query = urlencode({name: value for name, value in filters.items() if value})
    return f"{base}/{step.workspace.recipe.name}/{page}{'?' * bool(query)}{query}"


def _deciding(step: Step) -> str | None:
    """The stage whose documents the step is about, if it is one of a stage's."""
    stages = {name: e.name for e in step.workspace.recipe.stages for name in e.step_names}
    return (stages | {"documents": "documents"}).get(step.name)


def documents(step: Step, partition: Partition | None, check: str = "") -> dg.UrlMetadataValue:
    """What the stage dropped or edited. For a later step, what is kept."""
    stage, where = _deciding(step), partition._asdict() if partition else {}
    entries = (each for each in step.workspace.recipe.stages if each.name == stage)
    if any(edits_text(each.base) for each in entries) and check not in ABOUT_DROPS:
        return dg.MetadataValue.url(address_of(step, edited=stage, **where))
    fate = {"ledger": None, "plan": None}.get(step.name, "kept")
    fate = "dropped" if stage or check == "characters_kept" else fate
    return dg.MetadataValue.url(
        address_of(step, fate=None if stage else fate, stage=stage, **where)
    )


def reasons(step: Step, partition: Partition | None, counts: Counts) -> dg.MarkdownMetadataValue:
    where = partition._asdict() if partition else {}
    lines = []
    for reason, rows in list(counts.reasons.items())[:MOST_REASONS]:
        address = address_of(step, stage=step.name, reason=reason, **where)
        lines.append(f"- [{as_text(reason)}]({address}): {rows:,}")
    return dg.MetadataValue.md("\n".join(lines))
