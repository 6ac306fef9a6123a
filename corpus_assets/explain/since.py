"""What the current export has gained, lost and changed since a version."""

from dataclasses import dataclass

import polars as pl

from corpus_assets.build.contents import exported_contents, hashes_as_read
from corpus_assets.build.history import texts_of
from corpus_assets.build.ledger import ledger_of
from corpus_assets.build.tagging import published
from corpus_assets.build.workspace import Workspace
from corpus_assets.core.errors import CorpusError
from corpus_assets.explain.pairing import paired
from corpus_assets.readers.exported import require_as_tagged
from corpus_assets.store.files import Store
from corpus_assets.store.manifest import Shard
from corpus_assets.store.paths import read_whole
from corpus_assets.store.versions import INDEX, version_named
from corpus_assets.text.hashes import hexadecimal

SAMPLES, SAMPLE_CHARS = 5, 120
FATES = ("gained", "lost", "changed")


@dataclass(frozen=True)
class Since:
    # A row for each document of either side: its `fate`, which is null if it is as it was, its
    # names, its `chars_before` and `chars_after`, and whether it `moved` to the other side of the
    # split.
    documents: pl.DataFrame
    samples: list[dict[str, str | None]]
    changed_files: list[str]
    # The version's files that are no longer as they were tagged.
    faults: list[str]

    def totals(self, *by: str) -> list[dict]:
        fate, growth = (
            pl.col("fate"),
            pl.col("chars_after").fill_null(0) - pl.col("chars_before").fill_null(0),
        )
        figures = {
            "before": pl.col("chars_before").count(),
            "after": pl.col("chars_after").count(),
            **{name: fate.eq_missing(name).sum() for name in FATES},
            "moved": pl.col("moved").sum(),
            "chars_gained": growth.clip(0).sum(),
            "chars_lost": (-growth).clip(0).sum(),
        }
        table = self.documents
        return (
            table.group_by(by).agg(**figures).sort(by) if by else table.select(**figures)
        ).to_dicts()


def since(workspace: Workspace, name: str) -> Since:
    store = workspace.store
    version = version_named(store, name)
    manifest, export = published(store, workspace.recipe)
    tagged = {file.path: file.checksum for file in version.record.files}
    require_as_tagged(version.folder / INDEX, tagged[INDEX])
    old, new = (
        pl.read_parquet(read_whole(version.folder / INDEX)),
        exported_contents(store, manifest),
    )
    if not all(map(len, (old, new))) and not manifest.shards:
        raise CorpusError(
            "Release 0.1.0 did not list a mixture's documents, so they cannot be compared."
        )
    documents = _fates(old, new)
    shown = documents.drop_nulls("fate").filter(pl.int_range(pl.len()).over("fate") < SAMPLES)
    return Since(
        documents,
        _samples(store, manifest.shards, shown),
        changed_files=[
            file.path for file in export.files if tagged.get(file.path) != file.checksum
        ],
        faults=[f"{path} {how}" for path, how in version.faults(thorough=False)],
    )


def _fates(old: pl.DataFrame, new: pl.DataFrame) -> pl.DataFrame:
    """A document is the same if its exported text is. It has changed if it has the same id in its
    data set, or the same text as read."""
    old, new = (
        each.with_columns(own_id=pl.when(pl.col("id") != hexadecimal(each["key"])).then("id"))
        for each in (old, new)
    )
    ways = [
        (None, ["exported_hash", "category", "language", "dataset", "own_id"]),
        (None, ["exported_hash", "category", "language"]),
        ("changed", ["text_hash"]),
        ("changed", ["own_id", "dataset"]),
    ]
    names, tables = ["key", "id", "dataset", "category", "language", "text_hash"], []
    for fate, on in ways:
        pairs, old, new = paired(old, new, on)
        tables.append(
            pairs.select(
                *(pl.col(f"{name}_new").alias(name) for name in names),
                fate=pl.lit(fate, pl.String),
                chars_before="chars",
                chars_after="chars_new",
                moved=pl.col("validation") != pl.col("validation_new"),
            )
        )
    tables.append(new.select(*names, fate=pl.lit("gained"), chars_after="chars"))
    tables.append(old.select(*names, fate=pl.lit("lost"), chars_before="chars"))
    return pl.concat(tables, how="diagonal")


def _samples(store: Store, shards: list[Shard], rows: pl.DataFrame) -> list[dict[str, str | None]]:
    """Looks each one up in the current build, by its text as read."""
    found: dict[int, tuple[str | None, str | None]] = {}
    for shard in shards if len(rows) else []:
        wanted = pl.col("text_hash").is_in(rows["text_hash"].implode())
        if (here := hashes_as_read(store, shard).filter(wanted).unique("text_hash")).is_empty():
            continue
        as_read = shard.model_copy(update={"layers": []})
        keys, ledger = here["key"].to_list(), ledger_of(store, shard)
        texts = texts_of(store, as_read, keys, SAMPLE_CHARS) | texts_of(
            store, shard, keys, SAMPLE_CHARS
        )
        for key, text_hash in here.iter_rows():
            fate = ledger.row(by_predicate=pl.col("key") == f"{key:016x}", named=True)
            why = fate["reason"] and f"{fate['stage']}: {fate['detail'] or fate['reason']}"
            found[text_hash] = why, " ".join(texts.get(key, "").split()) or None
    samples = []
    for fate, id, text_hash in rows.select("fate", "id", "text_hash").iter_rows():
        why, text = found.get(text_hash, ("no longer in the sources" if shards else None, None))
        samples.append(
            {"fate": fate, "id": id, "why": why if fate == "lost" else None, "text": text}
        )
    return sorted(samples, key=lambda sample: FATES.index(sample["fate"]))
