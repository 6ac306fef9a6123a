"""An arm's `sample` step: the passages that its trials draw from, without any evaluation text."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from corpus_assets.build import checks
from corpus_assets.build.comparison.holdings import Holding, holdings_of
from corpus_assets.build.mixture.steps import PlanStep
from corpus_assets.build.runtime import Runtime
from corpus_assets.build.step import CorpusStep, Inputs, Step
from corpus_assets.build.workspace import Workspace
from corpus_assets.core.columns import Column
from corpus_assets.core.counts import Counts
from corpus_assets.core.keys import cache_key
from corpus_assets.core.partitions import Partition
from corpus_assets.recipe.arms import Arm
from corpus_assets.recipe.comparison import Comparison
from corpus_assets.store.files import Store
from corpus_assets.store.manifest import File, Manifest
from corpus_assets.store.validation import validated
from corpus_assets.text.hashes import hashes_of, keys, ranks
from corpus_assets.training.passages import LONGEST_NOTED, cap_of, passages_of

if TYPE_CHECKING:
    from corpus_assets.training.overlap import Shingles

VERSION = 1
REMOVED = "evaluation_text"
# A document goes whole if this share of it is in passages with evaluation text. Any other loses
# only those, as a book loses the licence that it shares with another.
MOSTLY_COPIED = 0.3
TELLING_BYTES = 40
# The pool has more bytes than any tokenizer needs, and some to spare, so that seeds see other text.
BYTES_A_TOKEN, SPARE_A_TOKEN, MOST_SPARE = 6, 12, 64 * 10**6
TALLIES = ("shortened", "shortened_chars", "repeated_by_plan")
POOL = {
    "key": Column(pl.UInt64, "A hash of its text, and of which copy of that it is"),
    "text": Column(pl.String, "The passage"),
}


@dataclass(frozen=True)
class _Task:
    holding: Holding
    store: Store
    evaluation: File
    seed: int
    cap: float  # a larger document's passages are less likely, in proportion
    chance: float  # of any other passage


class SampleStep(CorpusStep):
    def __init__(
        self, workspace: Workspace, comparison: Comparison, arm: Arm, upstream: list[Step]
    ) -> None:
        description = "A random sample of the arm's passages, without any evaluation text."
        super().__init__(
            workspace, f"{arm.slug}_sample", description, POOL, checks.COUNTED, upstream
        )
        self.comparison, self.arm = comparison, arm
        self.last, self.evaluation = upstream

    def needs(self, partition: Partition | None) -> list[tuple[Step, Partition | None]]:
        components = self.last.needs(None) if isinstance(self.last, PlanStep) else []
        return [*super().needs(None), *components]

    def input_name(self, need: Step) -> str:
        return "/evaluation" if need is self.evaluation else need.name

    def made_from(self, inputs: Inputs) -> dict[str, str]:
        settings = VERSION, self.arm.part, self.comparison.training.tokens, self.comparison.seed
        return {"its settings": cache_key(settings)}

    def run(self, inputs: Inputs, runtime: Runtime) -> Manifest:
        store, holdings = self.workspace.store, holdings_of(self.last, self.arm.part, inputs)
        limits, came = self._limits(holdings)
        evaluation = inputs["/evaluation", None].files[0]
        tasks = [
            _Task(h, store, evaluation, self.comparison.seed, *limits[h.component])
            for h in holdings
        ]
        size = sum(each.shard.texts.size for each in holdings)
        pools, totals = [pl.DataFrame(schema={"text": pl.String})], Counter[str]()
        for pool, found in runtime.engine.map(_drawn, tasks, size, native=True):
            pools.append(pool)
            totals.update(found)
            runtime.progress(len(pools) - 1, len(tasks))
        # Keyed by their texts, so that arms pair up wherever their documents came from.
        pool = pl.concat(pools).with_columns(copy=pl.int_range(pl.len()).over("text"))
        pool = pool.select(keys(hashes_of(pool["text"]), pool["copy"]), "text").sort("key", "text")
        counts = Counts(
            rows_in=came.rows_out,
            chars_in=came.chars_out,
            rows_out=totals["documents"],
            chars_out=totals["chars"],
            reasons={REMOVED: totals["removed"]} if totals["removed"] else {},
            changed=totals["cut"],
            tallies={"passages": len(pool)} | {name: totals[name] for name in TALLIES},
        )
        found_checks = [checks.SCHEMA_HOLDS, checks.adds_up(counts)]
        return Manifest(
            files=[store.write_table(validated(pool, POOL))], counts=counts, checks=found_checks
        )

    def _limits(self, holdings: list[Holding]) -> tuple[dict[int, tuple[float, float]], Counts]:
        """Each component's cap and chance, and the arm's size. No text is read."""
        came, longest = Counts(), defaultdict[int, np.ndarray](lambda: np.zeros(0))
        totals, documents = defaultdict[int, float](float), Counter[int]()
        for holding in holdings:
            table, component = holding.read(), holding.component
            sizes = np.concatenate([longest[component], table["size"].to_numpy()])
            longest[component] = np.sort(sizes)[-LONGEST_NOTED:]
            totals[component] += table["size"].to_numpy().sum()
            documents[component] += len(table)
            came.rows_out += len(table)
            came.chars_out += int(table["chars"].sum())
        caps = {c: cap_of(longest[c], totals[c], documents[c]) for c in totals}
        left = {c: caps[c][1] / totals[c] if totals[c] else 1 for c in totals}
        # All components shrink as much as the one that the cap takes most from.
        least = min(left.values(), default=1)
        tokens = self.comparison.training.wanted_tokens
        wanted = BYTES_A_TOKEN * tokens + min(SPARE_A_TOKEN * tokens, MOST_SPARE)
        chance = min(1, wanted / max(1, least * sum(totals.values())))
        return {c: (caps[c][0], chance * least / left[c]) for c in totals}, came


@lru_cache(maxsize=1)
def _guarded(store: Store, evaluation: str) -> "Shingles":
    from corpus_assets.training import overlap

    table = store.read_table(File.model_validate_json(evaluation))
    asked = table.drop_nulls("question")
    # A short answer or question is a common phrase, so it is looked for only with the other.
    alone = pl.concat([asked["question"], asked["text"]])
    texts = [
        table.filter(pl.col("question").is_null())["text"],
        alone.filter(alone.str.len_bytes() >= TELLING_BYTES),
        asked["question"] + asked["text"],
        (asked["question"] + asked["choices"]).filter(asked["choices"] != ""),
    ]
    return overlap.shingles_of(pl.concat(texts))


def _drawn(task: _Task) -> tuple[pl.DataFrame, dict[str, int]]:
    from corpus_assets.training import overlap

    table = task.holding.read("text")
    rows = passages_of(table["text"])
    is_copy = overlap.are_copies(
        rows["text"], _guarded(task.store, task.evaluation.model_dump_json())
    )
    lengths = rows["text"].str.len_chars().to_numpy()
    copied = np.bincount(rows["row"].to_numpy(), lengths * is_copy, len(table))
    table = table.with_columns(
        copied=copied, is_out=copied >= MOSTLY_COPIED * table["chars"].to_numpy()
    )
    share, copies = (
        (task.cap / pl.col("size")).clip(upper_bound=1),
        pl.col("times").ceil().cast(pl.Int64),
    )
    chance = task.chance * share * pl.col("times") / copies
    documents = table.select("key", "is_out", chance=chance, copies=copies)
    rows = rows.hstack(documents[rows["row"]]).filter(~is_copy, ~pl.col("is_out"))
    rows = rows.with_columns(copy=pl.int_ranges("copies")).explode("copy")
    rows = rows.with_columns(keys(rows["key"], rows["number"] + rows["copy"] * 2**32))
    luck = ranks(rows["key"], task.seed, "pool").to_numpy() / 2**64
    kept = table.filter(~pl.col("is_out"))
    found = (
        kept.select(
            removed=pl.lit(len(table) - len(kept)),
            documents=pl.len(),
            chars=(pl.col("chars") - pl.col("copied")).sum(),
            cut=(pl.col("copied") > 0).sum(),
            shortened=(share < 1).sum(),
            shortened_chars=(pl.col("chars") * (1 - share)).sum(),
            repeated_by_plan=(pl.col("times") > 1).sum(),
        )
        .cast(pl.Int64)
        .row(0, named=True)
    )
    # Copied, or the passages would keep their whole shard's text in memory.
    chosen = rows.filter(luck < rows["chance"].to_numpy())
    return pl.DataFrame({"text": chosen["text"].to_list()}, {"text": pl.String}), found
