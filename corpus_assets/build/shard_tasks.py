"""What a stage does to one shard: measure what has not been measured, then decide."""

from dataclasses import dataclass

import polars as pl
from pydantic import BaseModel

from corpus_assets.build.stage_calls import checked, explained, for_measuring
from corpus_assets.core.columns import (
    DECISIONS,
    DERIVED_FROM,
    KEY,
    Columns,
    carried,
    carried_columns,
    dtypes,
    stored_name,
)
from corpus_assets.core.context import Context
from corpus_assets.core.corpus_stage import CorpusStage
from corpus_assets.core.counts import Counts
from corpus_assets.core.keys import cache_key, is_from_another_package, noting_files
from corpus_assets.core.stage import Stage, measuring_key
from corpus_assets.core.traits import Trait
from corpus_assets.store.carried import with_typed
from corpus_assets.store.files import Store
from corpus_assets.store.manifest import Bound, File, Layer, Shard
from corpus_assets.store.shards import survivors


@dataclass(frozen=True)
class Task:
    store: Store
    shard: Shard
    name: str
    stage: Stage
    context: Context
    # The cache keys of the stage's settings, taken before any shard was begun.
    measuring_key: str
    deciding_key: str
    fitted: File | None = None  # for the second pass of a corpus-wide stage

    @property
    def measuring(self) -> str:
        added = [each.measuring for each in self.shard.layers if each.adds.keys() & self.carried]
        return cache_key(self.shard.text_version, self.measuring_key, self.carried, *added)

    @property
    def carried(self) -> dict[str, str]:
        if Trait.READS_CARRIED not in self.stage.traits:
            return {}
        if Trait.EDITS_CARRIED not in self.stage.traits:
            return self.shard.columns
        # A score or a hash holds no personal detail, however like a phone number its digits are.
        return {
            name: type
            for name, type in self.shard.columns.items()
            if name != DERIVED_FROM and (type == "string" or name in self.shard.carried)
        }

    @property
    def columns(self) -> Columns:
        """The columns that `measure` returns, with any carried columns that it edits."""
        edited = list(self.carried) if Trait.EDITS_CARRIED in self.stage.traits else []
        return {**self.stage.columns, **carried_columns(edited)}


class Receipt(BaseModel):
    layer: Layer
    counts: Counts


def measure_and_decide(task: Task) -> Shard:
    made_from = cache_key(task.shard.version, task.name, task.measuring, task.deciding_key)
    name = f"receipts/{made_from}"
    stored = task.store.read_intact(name, Receipt, lambda receipt: receipt.layer.files)
    if stored and not stored.counts.pending:
        return task.shard.with_layer(stored.layer, stored.counts)
    before = _state_of_files(task)
    shard = decide(task.store, _measured(task, before), task.stage, task.context)
    if shard.layers[-1].unsettled or _have_changed(task, before):
        shard.layers[-1].unsettled = True
    else:
        task.store.write_json(name, Receipt(layer=shard.layers[-1], counts=shard.counts))
    return shard


def measure(task: Task) -> Shard:
    """Returns the shard with a new layer, which has measurements but no decisions yet."""
    return _measured(task, _state_of_files(task))


def _measured(task: Task, before: tuple) -> Shard:
    store, stage, measuring = task.store, task.stage, task.measuring
    file, known, stored = known_measurements(task)
    if len(_unknown(store, task.shard, [], known)):
        new = _unknown(store, task.shard, [*stage.reads, *map(carried, task.carried)], known)
        new = with_typed(new, task.shard, task.carried)
        with explained(stage, "measure", store.masks):
            measured = for_measuring(stage).measure(new, task.context)
        known = pl.concat([known, checked(measured, new, task.columns, stage, "measure")])
    if file is None or len(known) > stored:
        file = store.write_table(known)
        if _have_changed(task, before):
            # The key no longer says what made these measurements, so they go by their content.
            measuring = cache_key(measuring, file.checksum)
        else:
            store.write_json(f"receipts/{measuring}", file)
    layer = Layer(stage=task.name, measuring=measuring, measurements=file, columns=[*task.columns])
    layer.adds = added_among(stage, task.columns)
    layer.unsettled = measuring != task.measuring
    return task.shard.with_layer(layer, task.shard.counts.passed_on())


def added_among(stage: Stage, columns: Columns) -> dict[str, str]:
    return {name: type for name, type in stage.adds.items() if stored_name(name) in columns}


def _state_of_files(task: Task) -> tuple:
    """The stage's cache key as it is now, and the times of the files in it. The times show an edit
    that has been undone."""
    with noting_files() as stamps:
        return measuring_key(task.stage, task.context), stamps


def _have_changed(task: Task, before: tuple) -> bool:
    return before[0] != task.measuring_key or _state_of_files(task) != before


def known_measurements(task: Task) -> tuple[File | None, pl.DataFrame, int]:
    """Returns the stored file of measurements, if any; the measurements that need not be made
    again; and how many of these come from that file, and not from an earlier stage."""
    store, stage, measuring = task.store, task.stage, task.measuring
    columns = {**KEY, **task.columns}
    file = store.read_intact(f"receipts/{measuring}", File, lambda file: [file])
    known = store.read_table(file) if file else pl.DataFrame(schema=dtypes(columns))
    if "error" in known:
        known = known.filter(pl.col("error").is_null())
    stored = len(known)
    if Trait.BORROWS in stage.traits:
        lent = _unknown(store, task.shard.since_last_edit(), list(stage.columns), known)
        known = pl.concat([known, lent.drop_nulls()]) if lent.columns == known.columns else known
    return file, known, stored


def _unknown(store: Store, shard: Shard, columns: list[str], known: pl.DataFrame) -> pl.DataFrame:
    table = survivors(store, shard, columns)
    if known.is_empty():
        return table
    return table.join(known.select("key"), on="key", how="anti", maintain_order="left")


def to_decide_on(store: Store, shard: Shard, stage: Stage) -> pl.DataFrame:
    """What the stage of the shard's last layer is given to decide on."""
    *earlier, layer = shard.layers
    before = shard.model_copy(update={"layers": earlier})
    table = survivors(store, before, ["chars", *map(carried, stage.source_columns())])
    bulky = [name for name, column in stage.all_columns.items() if column.bulky]
    own = store.read_table(
        layer.measurements, ["key", *(c for c in layer.columns if c not in bulky)]
    )
    return table.join(own, on="key", how="left", suffix="_after", maintain_order="left")


def with_named(table: pl.DataFrame, stage: Stage) -> pl.DataFrame:
    """An added column is missing where `only` has left out the stage that adds it. It is null."""
    named = map(carried, stage.source_columns())
    return table.with_columns(pl.lit(None, pl.String).alias(n) for n in named if n not in table)


def decide(
    store: Store, shard: Shard, stage: Stage, context: Context, fitted: pl.DataFrame | None = None
) -> Shard:
    """Adds the stage's decisions to the shard's last layer. No text is read."""
    *earlier, layer = shard.layers
    before = shard.model_copy(update={"layers": earlier})
    table = with_named(to_decide_on(store, shard, stage), stage)
    columns: Columns = DECISIONS
    with explained(stage, method := "decide" if fitted is None else "apply", store.masks):
        if isinstance(stage, CorpusStage) and fitted is not None:
            decided, columns = stage.apply(table, fitted, context), stage.applied_columns
        else:
            decided = stage.decide(table, context)
    decided = checked(decided, table, columns, stage, method)
    counts = counts_of(table.with_columns(decided["reason"]), shard.counts)
    counts.tallies = stage.tallies(table)
    with explained(stage, "limits", store.masks):
        limits = stage.limits(context, fitted)
        bounds = [Bound(column=name, side=side, value=value) for name, side, value in limits]
        for bound in bounds if is_from_another_package(type(stage)) else []:
            if bound.side not in ("min", "max") or bound.column not in {*table.columns}:
                raise ValueError(f"({bound}) has to name a measured column, and `min` or `max`.")
    completed = {
        "decisions": store.write_table(decided),
        "decided": [name for name in columns if name not in DECISIONS],
        "bounds": bounds,
        "charted": [name for name, column in stage.all_columns.items() if column.charted],
    }
    layer = layer.model_copy(update=completed)
    return before.with_layer(layer, counts)


def counts_of(table: pl.DataFrame, came: Counts) -> Counts:
    """The input counts come from the previous stage and not from `table`, so that the
    `counts_add_up` check compares two independent counts."""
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
