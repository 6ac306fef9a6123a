"""What a build would change. It runs the real steps, on a scratch layer over the store, and sets
aside the documents that a stage has not measured."""

import tempfile
from collections import Counter
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from corpus_assets.engine import Engine
from corpus_assets.errors import CorpusError
from corpus_assets.explain.built import latest_shards, texts_of
from corpus_assets.judge.session import JudgeSession
from corpus_assets.recipe.mixture import Mixture
from corpus_assets.recipe.model import Recipe
from corpus_assets.recipe.partitions import Partition
from corpus_assets.stages.base import CorpusStage
from corpus_assets.steps.base import Runtime, Site
from corpus_assets.steps.pipeline import Pipeline, named
from corpus_assets.steps.shard_tasks import UNMEASURED
from corpus_assets.store.files import Store
from corpus_assets.store.ledger import ledger_of
from corpus_assets.store.manifest import Shard
from corpus_assets.store.shards import survivors

SAMPLES, SAMPLE_CHARS = 3, 120
Range = tuple[int, int]


@dataclass
class Change:
    before: int
    gained: Range
    lost: Range
    # Each is `gained` or `lost`, the id, the reason that was or will be, and the text.
    samples: list[tuple[str, str, str, str]]


@dataclass
class Forecast:
    changes: dict[Partition, Change] = field(default_factory=dict)
    unmeasured: dict[str, int] = field(default_factory=dict)
    most_llm_calls: int = 0
    # Unmeasured documents that reach a corpus-wide stage, where each may change another's fate.
    may_displace: int = 0
    failing: list[str] = field(default_factory=list)


def forecast(recipe: Recipe, measure: bool, workers: int | None) -> Forecast:
    """With `measure`, every stage but an LLM judge measures what it has not."""
    if isinstance(recipe, Mixture):
        raise CorpusError("For a mixture, `corpus plan` says what a build would deliver.")
    Pipeline(recipe).check()
    old = latest_shards(Site(recipe))
    with (
        tempfile.TemporaryDirectory() as scratch,
        closing(Engine(workers)) as engine,
        JudgeSession() as judges,
    ):
        pipeline = Pipeline(recipe, trial=Path(scratch))
        last = pipeline.step(recipe.stages[-1].name if recipe.stages else "documents")
        runtime = Runtime(engine, judges, may_measure=lambda stage: measure and not stage.asks_llm)
        result = Forecast()
        for step in pipeline.steps[: pipeline.steps.index(last) + 1]:
            for partition in step.partitions:
                if step.name == "harvest" and not pipeline.state(step, partition).done:
                    raise CorpusError(
                        "The archive has to be searched first: corpus build --until harvest"
                    )
                checks = pipeline.materialize(step, partition, runtime).checks
                result.failing += [
                    f"{named(step, partition)}: {c.message}" for c in checks if c.blocks
                ]
        new = [
            shard
            for each in last.partitions
            for shard in pipeline.materialize(last, each, runtime).shards
        ]
        _compare(result, recipe, pipeline.site.store, old, new)
    return result


def _keys(store: Store, shards: list[Shard]) -> pl.DataFrame:
    schema = {"key": pl.UInt64, "category": pl.String, "language": pl.String, "shard": pl.Int32}
    tables = (
        survivors(store, each, ["category", "language"]).with_columns(shard=n)
        for n, each in enumerate(shards)
    )
    return pl.concat([pl.DataFrame(schema=schema), *tables])


def _set_aside(store: Store, shards: list[Shard]) -> pl.DataFrame:
    schema = {"key": pl.UInt64, "category": pl.String, "language": pl.String, "stage": pl.String}
    tables = [pl.DataFrame(schema=schema)]
    for shard in shards:
        for layer in (layer for layer in shard.layers if layer.measuring == UNMEASURED):
            keys = store.read_table(layer.files[-1]).filter(reason=UNMEASURED).select("key")
            places = store.read_table(shard.documents, ["key", "category", "language"])
            tables.append(keys.join(places, on="key").with_columns(stage=pl.lit(layer.stage)))
    return pl.concat(tables)


def _compare(
    result: Forecast, recipe: Recipe, store: Store, old: list[Shard], new: list[Shard]
) -> None:
    before, after, unknown = _keys(store, old), _keys(store, new), _set_aside(store, new)
    at = Counter(dict(unknown["stage"].value_counts().iter_rows()))
    result.unmeasured = {entry.name: at[entry.name] for entry in recipe.stages if at[entry.name]}
    waiting = unknown.clear()
    for entry in recipe.stages:
        waiting = pl.concat([waiting, unknown.filter(stage=entry.name)])
        for (category, language), rows in waiting.partition_by(
            "category", "language", as_dict=True
        ).items():
            stage = entry.by_partition.get(Partition(category, language))
            result.most_llm_calls += len(rows) if stage and stage.asks_llm else 0
        if isinstance(entry.base, CorpusStage) and entry.base.drops:
            result.may_displace += len(waiting)
    if len(unknown):  # the counts that they were made from are incomplete
        result.failing = []
    same = ["key", "category", "language"]
    gained = after.join(before, on=same, how="anti")
    lost = before.join(after, on=same, how="anti").join(unknown, on=same, how="anti")
    were_in = unknown.join(before, on=same, how="semi")
    for category, language in (
        pl.concat([t.select(same[1:]) for t in (before, after, unknown)])
        .unique()
        .sort(pl.all())
        .rows()
    ):
        here = {"category": category, "language": language}
        total, more, fewer, may_go, open_ = (
            len(t.filter(**here)) for t in (before, gained, lost, were_in, unknown)
        )
        samples = [
            *_samples("gained", gained.filter(**here), store, new, old),
            *_samples("lost", lost.filter(**here), store, old, new),
        ]
        result.changes[Partition(category, language)] = Change(
            before=total,
            gained=(max(0, more - result.may_displace), more + open_ - may_go),
            lost=(fewer, min(total, fewer + may_go + result.may_displace)),
            samples=samples,
        )


def _samples(
    word: str, rows: pl.DataFrame, store: Store, kept_in: list[Shard], dropped_in: list[Shard]
) -> list[tuple[str, str, str, str]]:
    """From one shard, so that few texts are read."""
    if rows.is_empty():
        return []
    shard = kept_in[number := rows["shard"].to_numpy().min()]
    keys = rows.filter(shard=number)["key"].sort()[:SAMPLES].to_list()
    texts = texts_of(store, shard, keys, SAMPLE_CHARS)
    twin = next((each for each in dropped_in if each.texts == shard.texts), shard)
    fates = ledger_of(store, twin).filter(pl.col("key").is_in([f"{key:016x}" for key in keys]))
    return [
        (
            word,
            id,
            f"{stage}: {detail or reason}" if reason else "its source changed",
            " ".join(texts[int(key, 16)].split()),
        )
        for key, id, stage, reason, detail in fates.select(
            "key", "id", "stage", "reason", "detail"
        ).rows()
    ]
