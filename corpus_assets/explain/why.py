"""One document's way through every stage, in words."""

import re
from collections.abc import Iterator
from itertools import islice

import polars as pl

from corpus_assets.build.marks import Revisions
from corpus_assets.build.searching import holding, matching
from corpus_assets.build.story import Measurement, Story, Visit
from corpus_assets.build.workspace import Workspace
from corpus_assets.core.numerals import figure
from corpus_assets.recipe.mixture import Mixture
from corpus_assets.recipe.model import Recipe
from corpus_assets.store.files import Store
from corpus_assets.store.manifest import Manifest, Shard
from corpus_assets.text.hashes import ranks

OPENING, DIFF_LINES, LONGEST_LINE = 200, 30, 900


def find(
    store: Store, shards: list[Shard], id: str | None, phrase: str | None
) -> Iterator[tuple[Shard, int]]:
    """Yields the shard and key of each document with this id or key. Given a phrase, it yields the
    documents that contain it, either as they were read or after any stage's edit."""
    key = int(id, 16) if id and re.fullmatch("[0-9a-f]{16}", id) else None
    for shard in shards:
        table = store.read_table(shard.documents, ["key", "id"])
        if phrase is None:
            named = matching(store, table["id"], lambda ids: ids == id)
            keys = table.filter(named | (pl.col("key") == pl.lit(key, pl.UInt64)))["key"]
        else:
            keys = table["key"].filter(table["key"].is_in(holding(store, shard, phrase).implode()))
        yield from ((shard, each) for each in keys)


def account(
    workspace: Workspace, shards: list[Shard], shard: Shard, key: int, exported: bool
) -> Iterator[str]:
    story = Story(workspace.store, shard, key)
    place = story.place
    pages = f", pages {place['pages']}" if place["pages"] else ""
    yield f"{place['id']}  (key {key:016x}, {place['category']}/{place['language']})"
    yield f"  source: {place['source_file']}, line {place['line']}{pages}"
    yield from [f"  data set: {story.dataset}"] if shard.dataset else []
    yield from (f"  column {name}: {value[:OPENING]}" for name, value in story.columns.items())
    if not story.revisions:
        yield f"  documents: {_outcome(story.visits[0])}"
        return
    opening = story.revisions.between(0, 0).marked(0, min(OPENING, place["chars"]))
    yield f"  text: {' '.join(''.join(mark.text for mark in opening).split())}"
    for visit in story.visits[1:]:
        yield f"  {visit.stage}: {_outcome(visit)}"
        yield from (f"    {_in_words(each)}" for each in visit.measurements)
        if edit := story.edit_by(visit.stage):
            yield f"    {visit.chars:,} characters became {visit.chars_after:,}"
            lines = list(islice(changed_lines(edit), DIFF_LINES + 1))
            yield from (f"    {line}" for line in lines[:DIFF_LINES])
            yield from ["    … and further changes"] * (len(lines) > DIFF_LINES)
    if (last := story.visits[-1]).reason:
        yield from _survivor(workspace.store, shards, last)
    elif exported:
        sides = [m.value for visit in story.visits for m in visit.measurements if m.name == "split"]
        yield from _exported_in(workspace, key, "validation" in sides)


def changed_lines(edit: Revisions) -> Iterator[str]:
    """Each changed passage as it was, after `-`, and as it is, after `+`."""
    for marks in edit.passages():
        if gap := next((mark for mark in marks if mark.kind == "gap"), None):
            marks.remove(gap)
        for sign, without, own in (("-", "added", "removed"), ("+", "removed", "added")):
            # What is masked for showing alone belongs to no stage, and stands on both sides.
            side = [mark for mark in marks if mark.state != without or not mark.stage]
            lines = "".join(mark.text for mark in side).split("\n")
            if filled := [line for line in lines if line.strip()]:
                yield from (
                    f"{sign} {line[:LONGEST_LINE]}{'…' * (len(line) > LONGEST_LINE)}"
                    for line in filled
                )
            elif any(mark.state == own for mark in side):
                yield f"{sign} (white space)"
        yield from [gap.text] if gap else []


def _outcome(visit: Visit) -> str:
    if visit.reason:
        return f"DROPPED as {visit.reason}" + (f": {visit.detail}" if visit.detail else "")
    outcome = "kept" if visit.chars_after is None else "edited"
    return f"{outcome} ({visit.detail})" if visit.detail else outcome


def _in_words(measurement: Measurement) -> str:
    limits = [
        f"{bound.side} {figure(bound.value)}" + ", not met" * (not measurement.meets(bound))
        for bound in measurement.bounds
    ]
    words = "has no value" if measurement.value is None else figure(measurement.value)
    return f"{measurement.name} {words}" + (f"  ({'; '.join(limits)})" if limits else "")


def _survivor(store: Store, shards: list[Shard], visit: Visit) -> Iterator[str]:
    if (key := visit.duplicate_of_key) is None:
        if visit.duplicate_of:
            yield f"    the other corpus has it as: {visit.duplicate_of}"
        return
    for shard, found in find(store, shards, f"{key:016x}", None):
        if found == key:
            place = Story(store, shard, key).place
            where = f"key {key:016x}; {place['source_file']}, line {place['line']}"
            yield f"    the copy that survived: {visit.duplicate_of}  ({where})"


def uses_in(mixture: Mixture, corpus: Recipe, key: int) -> list[str]:
    # Keys are unique only within a recipe, so look only at the components made from this one.
    names = [each.name for each in mixture.components if each.recipe.output == corpus.output]
    store = Workspace.of(mixture).store
    ledger = store.read_json("manifests/ledger/corpus", Manifest)
    columns = ["key", "component", "reason", "split", "times"]
    tables = (store.read_table(file, columns) for file in (ledger.files if ledger else []))
    return [
        f"in {mixture.name}, as {row['component']}: "
        + (
            row["reason"]
            or ("held out" if row["split"] == "validation" else f"trained on {row['times']}×")
        )
        for table in tables
        for row in table.filter(key=f"{key:016x}").iter_rows(named=True)
        if row["component"] in names
    ]


def _exported_in(workspace: Workspace, key: int, validation: bool) -> Iterator[str]:
    for kind in workspace.recipe.exports:
        manifest = workspace.store.read_json(f"manifests/{kind}/corpus", Manifest)
        for span in manifest.details if manifest else []:
            rank = ranks(pl.Series([key], dtype=pl.UInt64), span["seed"], "shuffle")[0]
            if span["validation"] == validation and span["first"] <= rank <= span["last"]:
                yield f"  exported in: export/{span['path']}"
