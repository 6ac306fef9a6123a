"""What a build would change: the latest build, compared with a rehearsal of the next."""

import tempfile
from collections import Counter
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import polars as pl

from corpus_assets.build.history import latest_shards, texts_of
from corpus_assets.build.ledger import ledger_of
from corpus_assets.build.pipeline import Pipeline
from corpus_assets.build.runtime import Runtime
from corpus_assets.build.workspace import Workspace
from corpus_assets.core.corpus_stage import CorpusStage
from corpus_assets.core.errors import CorpusError
from corpus_assets.core.partitions import Partition
from corpus_assets.core.traits import Trait
from corpus_assets.engine import Engine
from corpus_assets.explain.pairing import paired
from corpus_assets.explain.rehearsal import DOCUMENT, Rehearsal, ScratchStore, documents_in
from corpus_assets.llm.session import StoredVerdicts
from corpus_assets.recipe.mixture import Mixture
from corpus_assets.recipe.model import Recipe
from corpus_assets.stages.rewrite import Rewrite
from corpus_assets.store.files import Store
from corpus_assets.store.manifest import Shard

SAMPLES, SAMPLE_CHARS = 3, 120
Range = tuple[int, int]


@dataclass
class Change:
    before: int
    gained: Range
    lost: Range
    # Each sample is (`gained` or `lost`, the document's id, why it was or will be dropped, text).
    samples: list[tuple[str, str, str, str]]


@dataclass
class DatasetChange:
    before: int
    gained: Range
    lost: Range
    chars_before: int
    # A kept document that is edited differently gains or loses the difference.
    chars_gained: Range
    chars_lost: Range


@dataclass
class Forecast:
    changes: dict[Partition, Change] = field(default_factory=dict)
    datasets: dict[str, DatasetChange] = field(default_factory=dict)
    unmeasured: dict[str, int] = field(default_factory=dict)
    most_llm_calls: int = 0
    # Unmeasured documents that reach a corpus-wide stage, where each may change another's fate.
    may_displace: int = 0
    failing: list[str] = field(default_factory=list)


def forecast(recipe: Recipe, measure: bool, workers: int | None) -> Forecast:
    """With `measure`, every stage but an LLM judge measures the documents that are new to it."""
    if isinstance(recipe, Mixture):
        raise CorpusError("For a mixture, `corpus plan` says what a build would deliver.")
    old = latest_shards(Workspace.of(recipe))
    with (
        tempfile.TemporaryDirectory() as scratch,
        closing(Engine(workers)) as engine,
        StoredVerdicts() as judges,
    ):
        store = ScratchStore(recipe.output, recipe.masks, Path(scratch))
        pipeline = Pipeline(Workspace(recipe, store))
        pipeline.check()
        rehearsal = Rehearsal(pipeline, Runtime(engine, judges), measure)
        last = pipeline.step(recipe.stages[-1].name if recipe.stages else "documents")
        new = rehearsal.through(last)
        unknown = pl.concat(
            [
                pl.DataFrame(schema=DOCUMENT | {"stage": pl.String, "pieces": pl.Int64}),
                *rehearsal.unknown,
            ]
        )
        result = Forecast(failing=rehearsal.failing)
        _compare(result, recipe, store, old, new, unknown)
    return result


def _keys(store: Store, shards: list[Shard]) -> pl.DataFrame:
    tables = (documents_in(store, each).with_columns(shard=n) for n, each in enumerate(shards))
    return pl.concat([pl.DataFrame(schema=DOCUMENT | {"shard": pl.Int32}), *tables])


class _Fates(NamedTuple):
    """Tables of documents. `may_go` (kept now) and `may_come` (not kept now) hold the unmeasured
    ones, which the next build may either keep or drop."""

    before: pl.DataFrame
    staying: pl.DataFrame  # with their next length in `chars_new`
    gained: pl.DataFrame
    lost: pl.DataFrame
    may_go: pl.DataFrame
    may_come: pl.DataFrame

    def within(self, **values: str) -> "_Fates":
        return _Fates(*(table.filter(**values) for table in self))

    def counted(self, displaced: int) -> tuple[int, Range, Range]:
        total, _, more, fewer, may_go, may_come = map(len, self)
        gained = max(0, more - displaced), more + may_come
        return total, gained, (fewer, min(total, fewer + may_go + displaced))

    def sized(self, displaced: int) -> DatasetChange:
        total, _, more, fewer, may_go, may_come = (int(table["chars"].sum()) for table in self)
        staying = self.staying
        growth = staying["chars_new"] - staying["chars"]
        more, fewer = more + int(growth.clip(0).sum()), fewer + int((-growth).clip(0).sum())
        # At worst, the displaced documents are the longest.
        ungained, unkept = (
            int(table["chars"].top_k(displaced).sum()) for table in (self.gained, staying)
        )
        return DatasetChange(
            *self.counted(displaced),
            chars_before=total,
            chars_gained=(more - ungained, more + may_come),
            chars_lost=(fewer, min(total, fewer + may_go + unkept)),
        )


def _compare(
    result: Forecast,
    recipe: Recipe,
    store: Store,
    old: list[Shard],
    new: list[Shard],
    unknown: pl.DataFrame,
) -> None:
    before, after = _keys(store, old), _keys(store, new)
    at = Counter(dict(unknown["stage"].value_counts().iter_rows()))
    result.unmeasured = {entry.name: at[entry.name] for entry in recipe.stages if at[entry.name]}
    waiting = unknown.clear()
    for entry in recipe.stages:
        waiting = pl.concat([waiting, unknown.filter(stage=entry.name)])
        scopes = waiting.group_by("category", "language", "dataset").agg(pl.len(), pl.sum("pieces"))
        for category, language, dataset, rows, pieces in scopes.iter_rows():
            stage = entry.stage_for(Partition(category, language), dataset)
            calls = pieces if isinstance(stage, Rewrite) else rows
            result.most_llm_calls += calls if stage and Trait.ASKS_LLM in stage.traits else 0
        if isinstance(entry.base, CorpusStage) and Trait.SPLITS not in entry.base.traits:
            result.may_displace += len(waiting)
    # The checks ran without the unmeasured documents, so their failures prove nothing.
    if len(unknown):
        result.failing = []
    # A document is known by its text as read, wherever it stands in the sources.
    same = ["text_hash", "category", "language"]
    unmoved, gone, come = paired(before, after, [*same, "key"])
    moved, gone, gained = paired(gone, come, same)
    were_in, lost, may_come = paired(gone, unknown, same)
    fates = _Fates(before, pl.concat([unmoved, moved]), gained, lost, were_in, may_come)
    for dataset in sorted({*before["dataset"], *after["dataset"], *unknown["dataset"]} - {None}):
        result.datasets[dataset] = fates.within(dataset=dataset).sized(result.may_displace)
    for category, language in (
        pl.concat([t.select(same[1:]) for t in (before, after, unknown)])
        .unique()
        .sort(pl.all())
        .rows()
    ):
        here = {"category": category, "language": language}
        samples = [
            *_samples("gained", gained.filter(**here), store, new, old),
            *_samples("lost", lost.filter(**here), store, old, new),
        ]
        counted = fates.within(**here).counted(result.may_displace)
        result.changes[Partition(category, language)] = Change(*counted, samples)


def _samples(
    word: str, rows: pl.DataFrame, store: Store, kept_in: list[Shard], dropped_in: list[Shard]
) -> list[tuple[str, str, str, str]]:
    """A few gained or lost documents, all from one shard so that few texts are read."""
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
