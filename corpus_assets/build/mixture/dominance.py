"""The check that no single document makes up much of a component in a phase."""

import polars as pl

from corpus_assets.build.mixture.delivered import Delivered
from corpus_assets.build.mixture.layout import Part
from corpus_assets.core.counts import Check
from corpus_assets.recipe.mixture import Mixture

# A document dominates if it has over this share, and is this many times as long as a usual one.
# Among a few documents of one length, none does.
SHARE, TIMES_USUAL = 0.25, 4


def no_dominant_document(mixture: Mixture, parts: list[Part], delivered: list[Delivered]) -> Check:
    found = []
    for each in delivered:
        documents = each.rows.group_by("component", "shard", "key").agg(
            pl.col("tokens").cast(pl.Int64).sum()
        )
        for (number,), mine in sorted(documents.partition_by("component", as_dict=True).items()):
            _, shard, key, tokens = mine.sort("tokens", "key").row(-1)
            share = tokens / int(mine["tokens"].sum())
            if share > SHARE and tokens > TIMES_USUAL * _usual_tokens(parts, number):
                id = parts[shard].read("id").filter(key=key)["id"][0]
                name = mixture.components[number].name
                found.append(each.says(f"`{id}` is {share:.0%} of the tokens of `{name}`"))
    message = "No document dominates its component."
    if found:
        message = " ".join([*found, "To cut long documents, set the component's `max_chars`."])
    return Check(name="no_dominant_document", passed=not found, blocking=False, message=message)


def _usual_tokens(parts: list[Part], component: int) -> float:
    every = pl.concat(part.read("tokens") for part in parts if part.component == component)
    return float(every["tokens"].quantile(0.5, "lower") or 0)
