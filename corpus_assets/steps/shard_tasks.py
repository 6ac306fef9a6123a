"""What a stage does to one shard: measure what has not been measured, then decide."""

from dataclasses import dataclass, replace

import polars as pl
from pydantic import BaseModel

from corpus_assets.stages.base import Context, CorpusStage, Stage
from corpus_assets.store.carried import with_typed
from corpus_assets.store.files import Store
from corpus_assets.store.manifest import Bound, Counts, File, Layer, Shard, fingerprint
from corpus_assets.store.schemas import (
    AUDIT,
    DECISIONS,
    EDITED,
    KEY,
    Columns,
    carried,
    carried_columns,
    dtypes,
    validated,
)
from corpus_assets.store.shards import survivors

UNMEASURED = "unmeasured"
BULKY = ("text", "audit", "ids")


@dataclass(frozen=True)
class Task:
    store: Store
    shard: Shard
    name: str
    stage: Stage
    context: Context

    @property
    def measuring(self) -> str:
        stage = self.stage
        settings = [stage.measuring(self.context), *self.carried.items()]
        return fingerprint(self.shard.text_version, stage.kind, stage.version, *settings)

    @property
    def carried(self) -> dict[str, str]:
        return self.shard.carried if self.stage.reads_carried else {}

    @property
    def columns(self) -> Columns:
        """What measuring returns."""
        edited = list(self.carried) if self.stage.edits_carried else []
        return {**self.stage.columns, **carried_columns(edited)}


class Receipt(BaseModel):
    layer: Layer
    counts: Counts


def measure_and_decide(task: Task) -> Shard:
    made_from = fingerprint(task.shard.version, task.name, task.measuring, task.stage.deciding())
    name = f"receipts/{made_from}"
    stored = task.store.read_intact(name, Receipt, lambda receipt: receipt.layer.files)
    if stored and not stored.counts.pending:
        return task.shard.with_layer(stored.layer, stored.counts)
    shard = decide(task.store, measure(task), task.stage, task.context)
    task.store.write_record(name, Receipt(layer=shard.layers[-1], counts=shard.counts))
    return shard


def measure(task: Task) -> Shard:
    """The shard with a new layer, as yet without decisions."""
    store, stage, measuring = task.store, task.stage, task.measuring
    columns = {**KEY, **task.columns}
    file, known, stored = _known(task)
    if len(_unknown(store, task.shard, [], known)):
        new = _unknown(store, task.shard, [*stage.reads, *map(carried, task.carried)], known)
        new = with_typed(new, task.shard, task.carried)
        new = stage.measure(new, task.context).with_columns(new["key"])
        known = pl.concat([known, validated(new, columns)])
    if file is None or len(known) > stored:
        file = store.write_table(known)
        store.write_record(f"receipts/{measuring}", file)
    layer = Layer(stage=task.name, measuring=measuring, measurements=file, columns=[*task.columns])
    return task.shard.with_layer(layer, task.shard.counts.passed_on())


def _known(task: Task) -> tuple[File | None, pl.DataFrame, int]:
    """The stored file, the measurements at hand, and how many of them are from that file."""
    store, stage, measuring = task.store, task.stage, task.measuring
    columns = {**KEY, **task.columns}
    file = store.read_intact(f"receipts/{measuring}", File, lambda file: [file])
    known = store.read_table(file) if file else pl.DataFrame(schema=dtypes(columns))
    if "error" in known:
        known = known.filter(pl.col("error").is_null())
    stored = len(known)
    if stage.borrows:
        lent = _unknown(store, task.shard.since_last_edit(), list(stage.columns), known)
        known = pl.concat([known, lent.drop_nulls()]) if lent.columns == known.columns else known
    return file, known, stored


def without_unmeasured(task: Task) -> Task:
    """For a forecast: a layer drops the documents that the stage would have to measure."""
    keys = survivors(task.store, task.shard, [])
    return _set_aside(task, keys, ~keys["key"].is_in(_known(task)[1]["key"].implode()))


def _set_aside(task: Task, keys: pl.DataFrame, new: pl.Series) -> Task:
    if not new.any():
        return task
    decided = keys.with_columns(
        reason=pl.when(new).then(pl.lit(UNMEASURED)), detail=pl.lit(None, pl.String)
    )
    file = task.store.write_table(decided)
    layer = Layer(
        stage=task.name, measuring=UNMEASURED, measurements=file, columns=[], decisions=file
    )
    counts = task.shard.counts.model_copy(update={"rows_out": int((~new).sum())})
    return replace(task, shard=task.shard.with_layer(layer, counts))


def _unknown(store: Store, shard: Shard, columns: list[str], known: pl.DataFrame) -> pl.DataFrame:
    table = survivors(store, shard, columns)
    return table.join(known.select("key"), on="key", how="anti", maintain_order="left")


def edit(store: Store, shard: Shard, stage: CorpusStage, fitted: pl.DataFrame) -> Shard:
    """Adds a layer with the texts that a corpus-wide stage changes."""
    documents = survivors(store, shard, ["text"])
    edits = stage.edit(documents, fitted).with_columns(documents["key"])
    file = store.write_table(validated(edits, {**KEY, **EDITED, **AUDIT}))
    name, columns = shard.layers[-1].stage, [*EDITED, *AUDIT]
    layer = Layer(stage=name, measuring=file.checksum, measurements=file, columns=columns)
    return shard.with_layer(layer, shard.counts)


def consult(task: Task, fitted: pl.DataFrame) -> Shard:
    """Adds a layer with what a corpus-wide stage measures once it has its fit."""
    store, stage = task.store, task.stage
    assert isinstance(stage, CorpusStage)
    documents = survivors(store, task.shard, ["category", "text"])
    found = stage.consult(documents, fitted, task.context).with_columns(documents["key"])
    if not task.context.may_ask and "error" in found:
        task = _set_aside(task, found.select("key"), found["error"].is_not_null())
    file = store.write_table(validated(found, {**KEY, **stage.consulted_columns}))
    columns = [*stage.consulted_columns]
    layer = Layer(stage=task.name, measuring=file.checksum, measurements=file, columns=columns)
    return task.shard.with_layer(layer, task.shard.counts)


def decide(
    store: Store, shard: Shard, stage: Stage, context: Context, fitted: pl.DataFrame | None = None
) -> Shard:
    """Completes the shard's last layer. It reads no text."""
    *earlier, layer = shard.layers
    before = shard.model_copy(update={"layers": earlier})
    table = survivors(store, before, ["chars", *map(carried, stage.source_columns())])
    own = store.read_table(
        layer.measurements, ["key", *(c for c in layer.columns if c not in BULKY)]
    )
    table = table.join(own, on="key", how="left", suffix="_after", maintain_order="left")
    columns: Columns = DECISIONS
    if isinstance(stage, CorpusStage) and fitted is not None:
        decided, columns = stage.apply(table, fitted, context), stage.applied_columns
    else:
        decided = stage.decide(table, context)
    decided = validated(decided.with_columns(table["key"]), {**KEY, **columns})
    counts = counts_of(table.with_columns(decided["reason"]), shard.counts)
    counts.tallies = stage.tallies(table)
    limits = stage.limits(context, fitted)
    completed = {
        "decisions": store.write_table(decided),
        "decided": [name for name in columns if name not in DECISIONS],
        "bounds": [Bound(column=name, side=side, value=value) for name, side, value in limits],
        "charted": list(stage.charted),
    }
    layer = layer.model_copy(update=completed)
    return before.with_layer(layer, counts)


def counts_of(table: pl.DataFrame, came: Counts) -> Counts:
    """What came in is the previous stage's count, so that `counts_add_up` compares two counts."""
    kept = table.filter(pl.col("reason").is_null())
    dropped = table.select("reason", "chars").drop_nulls("reason")
    by_reason = dropped.group_by("reason").agg(pl.len(), pl.sum("chars")).sort("reason")
    edited = kept.get_column("chars_after", default=pl.repeat(None, len(kept), eager=True))
    return Counts(
        rows_in=came.rows_out,
        chars_in=came.chars_out,
        rows_out=len(kept),
        chars_out=int(edited.cast(pl.Int64).fill_null(kept["chars"]).sum()),
        reasons=dict(by_reason.select("reason", "len").iter_rows()),
        reason_chars=dict(by_reason.select("reason", "chars").iter_rows()),
        changed=edited.count(),
        pending=table["error"].count() if "error" in table else 0,
    )
