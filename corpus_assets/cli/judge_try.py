"""`corpus judge try`: asks about a few documents, and forecasts the cost of asking about all."""

import time
from collections import Counter
from dataclasses import replace
from pathlib import Path

import polars as pl

from corpus_assets.build.pipeline import Pipeline
from corpus_assets.build.workspace import Workspace
from corpus_assets.cli import display
from corpus_assets.cli.build import build_here, report_checks
from corpus_assets.cli.judging import asks_llm, judge_entry, shown_rows, tried
from corpus_assets.core.context import Context
from corpus_assets.core.errors import CorpusError
from corpus_assets.core.partitions import Scope
from corpus_assets.core.places import shown
from corpus_assets.core.traits import Trait
from corpus_assets.engine import Engine
from corpus_assets.llm.session import JudgeSession, StoredVerdicts
from corpus_assets.llm.settings import LlmSettings
from corpus_assets.models import guarantee
from corpus_assets.recipe.load import load_recipe
from corpus_assets.recipe.model import StageEntry
from corpus_assets.report.step import pipeline_of
from corpus_assets.stages.annotate.distilled import DistilledAnnotate
from corpus_assets.stages.asking import Asking
from corpus_assets.stages.judge import Judge
from corpus_assets.stages.judge.distilled import DistilledJudge
from corpus_assets.stages.rewrite import Rewrite
from corpus_assets.store.manifest import Shard
from corpus_assets.store.shards import survivors
from corpus_assets.text.hashes import ranks

READS = ["id", *Rewrite.reads]
Batch = tuple[Judge | Asking, pl.DataFrame, Context]


def run(recipe: Path, stage: str | None, documents: int, most: int, workers: int | None) -> int:
    pipeline = pipeline_of(load_recipe(recipe))
    workspace, entry = pipeline.workspace, judge_entry(pipeline.recipe, stage, (Judge, Asking))
    if (shards := _reaching(pipeline, entry, workers)) is None:
        return 1
    if not shards:
        raise CorpusError(f"No document reaches `{entry.name}`. `corpus status` says why.")
    with JudgeSession(display.console(stderr=True).print) as judges:
        batches: list[Batch] = []
        for scope, rows in _sample(workspace, shards, documents).items():
            judge = entry.by_scope[scope]
            assert isinstance(judge, Judge | Asking)
            batches.append((judge, rows, workspace.context(scope.partition, judges)))
        timed, seconds = _timed(batches)
    with StoredVerdicts() as stored:
        rows = pl.concat(
            part.hstack(tried(judge, part, replace(context, judges=stored)))
            for judge, part, context in batches
        ).sort("rank")
    for row in shown_rows(rows.head(most), workspace.store.masks):
        outcome = row["outcome"] or row["words"]  # a text kept unjudged has no grade
        print(display.printable(f"{row['id']} ({row['partition']}): {outcome}"))
        print(display.printable(f"  {row['text']}"))
    reasons = Counter(rows["reason"].drop_nulls()).most_common()
    dropped = "".join(f"; {reason} {count:,}" for reason, count in reasons)
    print(f"\nKept {rows['reason'].null_count():,} of {len(rows):,}{dropped}.")
    reaching: Counter[Scope] = Counter()
    for scope, shard in shards:
        reaching[scope] += shard.counts.rows_out
    print(*_forecast(entry, reaching, rows, timed, seconds), sep="\n")
    return 0


def _reaching(
    pipeline: Pipeline, entry: StageEntry, workers: int | None
) -> list[tuple[Scope, Shard]] | None:
    """Builds the stages before the judge, as a full build would have to, and returns the shards
    that reach the judge. Returns None if a check blocks."""
    steps = pipeline.steps[: pipeline.steps.index(pipeline.step(entry.step_names[0]))]
    asking = [(r, each) for r in pipeline.recipe.lineage for each in r.stages if asks_llm(each)]
    for recipe, earlier in asking:
        step = pipeline.step(earlier.name, recipe.name)
        if step in steps and not all(pipeline.state(step, each).done for each in step.partitions):
            raise CorpusError(
                f"`{earlier.name}` comes first, and asks an LLM about every document. Run: "
                f"corpus build {shown(recipe.path)} --until {earlier.name}"
            )
    build_here(pipeline, steps, workers)
    if report_checks(pipeline, steps, lambda _: True):
        return None
    return [
        (entry.scope_of(partition, shard.dataset), shard)
        for partition, manifest in pipeline.current(steps[-1]).items()
        for shard in manifest.shards
        if partition and shard.counts.rows_out and entry.stage_for(partition, shard.dataset)
    ]


def _sample(
    workspace: Workspace, shards: list[tuple[Scope, Shard]], size: int
) -> dict[Scope, pl.DataFrame]:
    """Picks the same documents each time, so that two rubrics can be compared."""

    def ranked(shard: Shard, columns: list[str]) -> pl.DataFrame:
        table = survivors(workspace.store, shard, columns)
        return table.with_columns(ranks(table["key"], workspace.recipe.seed, "try"))

    lowest = [ranked(shard, [])["rank"].bottom_k(size).sort() for _, shard in shards]
    highest = pl.concat(lowest).bottom_k(size).sort()[-1]
    found: dict[Scope, list[pl.DataFrame]] = {}
    for (scope, shard), own in zip(shards, lowest, strict=True):
        if own[0] <= highest:
            rows = ranked(shard, READS)
            rows = rows.filter(pl.col("rank") <= pl.lit(highest, pl.UInt64))
            # Copy the rows through Python, or they would keep their whole shard's text in memory.
            rows = pl.DataFrame(rows.to_dict(as_series=False), rows.schema)
            found.setdefault(scope, []).append(rows)
    return {
        scope: pl.concat(parts).with_columns(partition=pl.lit(str(scope.partition)))
        for scope, parts in found.items()
    }


def _timed(batches: list[Batch]) -> tuple[int, float]:
    """Judges the documents that have no stored verdict. Returns how many of them were timed, and
    the seconds that they took."""
    new: list[Batch] = []
    for judge, rows, context in batches:
        if Trait.ASKS_LLM in judge.traits:
            stored = tried(judge, rows, replace(context, judges=StoredVerdicts()))
            rows = rows.filter(stored["error"].is_not_null()).unique("text", maintain_order=True)
        new += [(judge, rows, context)] if len(rows) else []
    if not new:
        return 0, 0

    def ask(batch: Batch) -> pl.DataFrame:
        judge, rows, context = batch
        return tried(judge, rows, context).select("error")

    # The first document is not timed, since judging it may start a server or load a model.
    judge, rows, context = new[0]
    answers = [ask((judge, rows[:1], context))]
    new[0] = judge, rows[1:], context
    start = time.monotonic()
    answers += Engine(1).overlap(ask, [batch for batch in new if len(batch[1])])
    seconds = time.monotonic() - start
    if len(errors := pl.concat(answers)["error"].drop_nulls()):
        words = f"Warning: {len(errors):,} documents got no verdict: {errors[0]}"
        display.console(stderr=True).print(display.printable(words), style="yellow")
    return sum(map(len, answers)) - 1, seconds


def _forecast(
    entry: StageEntry, reaching: Counter[Scope], rows: pl.DataFrame, timed: int, seconds: float
) -> list[str]:
    total = reaching.total()
    requests = sum(
        size for each, size in reaching.items() if Trait.ASKS_LLM in entry.by_scope[each].traits
    )
    lines = [f"The whole run: {total:,} documents reach `{entry.name}`."]
    if requests:
        pieces = rows["requests"].to_numpy().mean() if "requests" in rows else 1
        lines.append(f"  requests: {requests * pieces:,.0f}, less copies and stored verdicts")
    costs = rows.select(pl.col("prompt_tokens", "reply_tokens").mean() * requests).row(0)
    if None not in costs:
        lines.append(f"  tokens: {costs[0]:,.0f} in prompts and {costs[1]:,.0f} in replies")
    if timed:
        hours = total * seconds / timed / 3600
        figure = f"{hours:,.1f}" if hours >= 1 else f"{hours:.4f}"
        lines.append(
            f"  hours: {figure}, at the {timed / seconds:,.1f} "
            f"documents a second measured on {timed:,}"
        )
    else:
        lines.append("  hours: unknown, as too few verdicts were new. Raise --documents.")
    judge = entry.base
    at_once = judge.concurrency * max(1, len(judge.urls)) if isinstance(judge, LlmSettings) else 0
    if requests and 0 < timed < min(at_once, requests - 1):
        lines.append(
            f"A run sends {at_once:,} requests at once, and so is likely to be faster. "
            f"--documents {4 * at_once} measures that rate."
        )
    sizes: Counter[str] = Counter()
    for scope, size in reaching.items():
        sizes[scope.language] += size
    if isinstance(judge, DistilledAnnotate):
        least = sum(min(size, judge.distill.sample) for size in sizes.values())
        lines.append(
            f"With `distill`, only about {least:,} of those ({least / total:.0%}) are asked."
        )
    if isinstance(judge, DistilledJudge):
        least = sum(guarantee.sampled(size, judge.distill.agreement) for size in sizes.values())
        lines.append(
            f"That is the most. `distill` needs about {least:,} requests ({least / total:.0%}) "
            "for its samples, and then one for each document that its student is unsure of."
        )
    return lines
