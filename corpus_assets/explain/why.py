"""One document's way through every stage, in words."""

import re
from collections.abc import Iterator
from typing import Any

import polars as pl

from corpus_assets.build.history import StageView, stage_views, texts_of
from corpus_assets.build.ledger import ledger_of
from corpus_assets.build.workspace import Workspace
from corpus_assets.core.columns import DECISIONS, DUPLICATE_OF, carried
from corpus_assets.store.files import Store
from corpus_assets.store.manifest import Bound, Manifest, Shard
from corpus_assets.store.shards import survivors
from corpus_assets.text.changes import changed_lines
from corpus_assets.text.hashes import ranks
from corpus_assets.text.masking import masked_quotes

OPENING, DIFF_LINES, WHOLE_TEXT = 200, 30, 2**21
NOT_MEASUREMENTS = ("key", "chars_after", "own_reason", "own_detail", *DECISIONS, *DUPLICATE_OF)


def find(
    store: Store, shards: list[Shard], id: str | None, phrase: str | None
) -> Iterator[tuple[Shard, int]]:
    """Yields the shard and key of each document with this id or key. Given a phrase, it yields the
    documents that contain it, either as they were read or after any stage's edit."""
    key = int(id, 16) if id and re.fullmatch("[0-9a-f]{16}", id) else None
    for shard in shards:
        if phrase is None:
            named = (pl.col("id") == id) | (pl.col("key") == pl.lit(key, pl.UInt64))
            keys = store.read_table(shard.documents, ["key", "id"]).filter(named)["key"]
        else:
            edits = [layer.measurements for layer in shard.layers if "text" in layer.columns]
            tables = (store.read_table(file, ["key", "text"]) for file in [shard.texts, *edits])
            holds = pl.col("text").str.contains(phrase, literal=True)
            keys = pl.concat([table.filter(holds)["key"] for table in tables]).unique(
                maintain_order=True
            )
        yield from ((shard, each) for each in keys)


def account(
    workspace: Workspace, shards: list[Shard], shard: Shard, key: int, exported: bool
) -> Iterator[str]:
    store = workspace.store
    fate = ledger_of(store, shard).row(by_predicate=pl.col("key") == f"{key:016x}", named=True)
    pages = f", pages {fate['pages']}" if fate["pages"] else ""
    yield f"{fate['id']}  (key {fate['key']}, {fate['category']}/{fate['language']})"
    yield f"  source: {fate['source_file']}, line {fate['line']}{pages}"
    yield from [f"  data set: {shard.dataset}"] if shard.dataset else []
    yield from _carried(store, shard, key)
    if fate["stage"] == "documents":
        yield f"  documents: {_outcome(fate)}"
        return
    as_read = shard.model_copy(update={"layers": []})
    yield f"  text: {' '.join(texts_of(store, as_read, [key], OPENING)[key].split())}"
    for view in stage_views(store, shard):
        row = view.table().row(by_predicate=pl.col("key") == pl.lit(key, pl.UInt64), named=True)
        last = fate["stage"] == view.name
        edited = row.get("chars_after") is not None
        outcome = _outcome(fate) if last else "edited" if edited else "kept"
        note = f" ({_quoted(store, row['detail'])})" if row["detail"] and not last else ""
        yield f"  {view.name}: {outcome}{note}"
        yield from (f"    {line}" for line in _measurements(view, row))
        if edited:
            yield f"    {row['chars']:,} characters became {row['chars_after']:,}"
            old, new = (
                texts_of(store, s, [key], WHOLE_TEXT)[key] for s in (view.before, view.after)
            )
            yield from (f"    {mark} {line}" for mark, line in changed_lines(old, new, DIFF_LINES))
        if last:
            yield from _survivor(store, shards, fate)
            return
    if exported:
        yield from _exported_in(workspace, key, fate["split"] == "validation")


def _carried(store: Store, shard: Shard, key: int) -> Iterator[str]:
    from corpus_assets.text.personal import KINDS, redacted_column

    table = store.read_table(shard.documents, ["key", *map(carried, shard.carried)])
    row = table.filter(pl.col("key") == pl.lit(key, pl.UInt64))
    for name in shard.carried:
        values = row[carried(name)]
        if store.masks:
            values = redacted_column(values, name, KINDS)["text"].fill_null(values)
        if values[0]:
            yield f"  column {name}: {values[0][:OPENING]}"


def _outcome(fate: dict[str, Any]) -> str:
    return f"DROPPED as {fate['reason']}" + (f": {fate['detail']}" if fate["detail"] else "")


def _quoted(store: Store, words: str) -> str:
    return masked_quotes(pl.Series([words]))[0] if store.masks else words


def _measurements(view: StageView, row: dict[str, Any]) -> Iterator[str]:
    bounds = view.layers[-1].bounds
    for name, value in row.items():
        mine = [bound for bound in bounds if bound.column == name]
        # An empty or zero value is not worth showing, unless a bound applies to it.
        silent = name == "chars" or value is None or (value in (0, []) and value is not False)
        if name in NOT_MEASUREMENTS or (silent and not mine):
            continue
        words = "has no value" if value is None else _quoted(view.store, str(value))
        if isinstance(value, int | float):
            words = f"{value:.6g}" if isinstance(value, float) else str(value)
        limits = [
            f"{bound.side} {bound.value:.6g}" + ", not met" * (not _met(bound, value))
            for bound in mine
        ]
        yield f"{name} {words}" + (f"  ({'; '.join(limits)})" if limits else "")


def _met(bound: Bound, value: float | None) -> bool:
    return value is None or bound.holds(value)


def _survivor(store: Store, shards: list[Shard], fate: dict[str, Any]) -> Iterator[str]:
    if not (key := fate["duplicate_of_key"]):
        if fate["duplicate_of"]:
            yield f"    the other corpus has it as: {fate['duplicate_of']}"
        return
    for shard, _ in find(store, shards, key, None):
        as_read = shard.model_copy(update={"layers": []})
        table = survivors(store, as_read, ["source_file", "line"])
        for _, file, line in table.filter(
            pl.col("key") == pl.lit(int(key, 16), pl.UInt64)
        ).iter_rows():
            place = f"key {key}; {file}, line {line}"
            yield f"    the copy that survived: {fate['duplicate_of']}  ({place})"
            return


def _exported_in(workspace: Workspace, key: int, validation: bool) -> Iterator[str]:
    for kind in workspace.recipe.exports:
        manifest = workspace.store.read_json(f"manifests/{kind}/corpus", Manifest)
        for span in manifest.details if manifest else []:
            rank = ranks(pl.Series([key], dtype=pl.UInt64), span["seed"], "shuffle")[0]
            if span["validation"] == validation and span["first"] <= rank <= span["last"]:
                yield f"  exported in: export/{span['path']}"
