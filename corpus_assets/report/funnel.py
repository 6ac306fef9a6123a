"""The documents, characters and tokens that are left after each stage."""

from typing import Any

from corpus_assets.build.snapshot import Snapshot
from corpus_assets.build.workspace import Workspace
from corpus_assets.core.counts import Counts
from corpus_assets.core.languages import LANGUAGES
from corpus_assets.core.partitions import Partition
from corpus_assets.store.manifest import Manifest
from corpus_assets.store.shards import survivors


def funnel(workspace: Workspace, snapshot: Snapshot) -> tuple[list[dict[str, Any]], str]:
    """Its rows, and how their tokens were found. Those that were not counted are estimated from
    characters, at each partition's own rate."""
    rates = {each: 1 / LANGUAGES[each.language].chars_per_token for each in snapshot.chains}
    about = "Tokens are estimated from characters, by a rule of thumb for each language."
    if counted := _counted(workspace, snapshot):
        rates |= {p: c.tallies["tokens"] / c.chars_out for p, c in counted.items() if c.chars_out}
        about = "Tokens with ≈ are estimated from the exact count, by characters."
    elif sampled := _sampled_rates(workspace, snapshot):
        rates |= sampled
        about = "Tokens are estimated from characters, at the tokenizer's rate on a sample."
    tallies = Counts.total(counted.values()).tallies
    rows = []
    for name, side in [("documents", "in"), *((name, "out") for name in snapshot.stages)]:
        counts = {each: snapshot.counts(name, [each]) for each in rates}
        chars = {each: getattr(mine, f"chars_{side}") for each, mine in counts.items()}
        rows.append(
            {
                "name": "read" if side == "in" else name,
                "documents": sum(getattr(mine, f"rows_{side}") for mine in counts.values()),
                "characters": sum(chars.values()),
                "tokens": round(sum(chars[each] * rates[each] for each in rates)),
                "exact": False,
            }
        )
    # The kept documents were counted as they are, and perhaps as they were before any edit.
    edits = [snapshot.counts(name).changed for name in snapshot.stages]
    for at, row in enumerate(rows):
        if counted and row["documents"] == rows[-1]["documents"]:
            if not any(edits[at:]):
                row |= {"tokens": tallies.get("tokens", 0), "exact": True}
            elif not any(edits[:at]) and "tokens_before" in tallies:
                row |= {"tokens": tallies["tokens_before"], "exact": True}
    if before := tallies.get("tokens_before"):
        about += (
            f" The kept documents had exactly {before:,} tokens as they were read, so editing took "
            f"{before - tallies['tokens']:,}."
        )
    return rows, about


def _counted(workspace: Workspace, snapshot: Snapshot) -> dict[Partition, Counts]:
    """Empty unless the tokens of these very documents have been counted."""
    found = {}
    for partition, shards in snapshot.by_partition.items():
        manifest = workspace.store.read_json(f"manifests/tokens/{partition}", Manifest)
        earlier = (
            [s.model_copy(update={"layers": s.layers[:-1]}) for s in manifest.shards]
            if manifest
            else []
        )
        if not manifest or [s.version for s in earlier] != [s.version for s in shards]:
            return {}
        found[partition] = manifest.counts
    return found if workspace.recipe.tokens else {}


def _sampled_rates(workspace: Workspace, snapshot: Snapshot) -> dict[Partition, float]:
    rates: dict[Partition, float] = {}
    # Loading a tokenizer stores a copy of it, which only a build may do.
    if not workspace.recipe.tokenizer or workspace.store.is_read_only:
        return rates
    for partition, shards in snapshot.by_partition.items():
        if shard := next((each for each in shards if each.counts.rows_out), None):
            table = survivors(workspace.store, shard, ["text"])
            texts = table.sort("key")["text"][:200].str.head(20_000)
            tokens = sum(len(ids) + 1 for ids in workspace.tokenizer.load().encode(texts.to_list()))
            rates[partition] = tokens / max(1, int(texts.str.len_chars().sum()))
    return rates
