"""Opens a version. It holds an export and no store, so its files are made into shards first, in a
temporary folder. They have every document's fate, and the text of those that were kept."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from corpus_assets.browser.library import Library
from corpus_assets.build.snapshot import Snapshot
from corpus_assets.build.standing import Built, built_of
from corpus_assets.build.workspace import Workspace
from corpus_assets.core.columns import carried
from corpus_assets.core.counts import Counts
from corpus_assets.core.errors import CorpusError
from corpus_assets.core.partitions import Partition
from corpus_assets.readers.exported import Exported, version_around
from corpus_assets.readers.fields import Wanted
from corpus_assets.readers.frames import column_names, read_frames
from corpus_assets.readers.registry import format_of
from corpus_assets.recipe.model import Recipe
from corpus_assets.store.files import ReadOnlyStore, Store
from corpus_assets.store.journal import journal_of
from corpus_assets.store.manifest import Manifest, Shard
from corpus_assets.store.paths import read_whole
from corpus_assets.store.versions import INDEX, Version, version_named
from corpus_assets.text.hashes import hashes_of

SHARD_BYTES = 32 * 2**20
FATE = ["source_file", "line", "pages", "stage", "reason", "detail", "duplicate_of"]
OURS = ("id", "text", "category", "language", "slug", "meta")


def version_library(recipe: Recipe, name: str, scratch: Path) -> Library:
    store = ReadOnlyStore(recipe.output)
    version = version_named(store, name)
    version_around(version.folder)
    published = journal_of(store).finished
    if published and all(file in version.record.files for file in published.files):
        built = built_of(recipe)
        if all(each.snapshot.export for each in built):  # the store still has all of it
            return Library(recipe, built)
    recipes = (f.path for f in version.record.files if f.path.startswith("recipe."))
    masks = recipe.masks or any(b"redact" in read_whole(version.folder / path) for path in recipes)
    workspace = Workspace(recipe, Store(scratch, masks))
    by_partition = defaultdict(list)
    for table in _tables(version, recipe):
        for (dataset, *partition), rows in table.group_by(
            "dataset", "category", "language", maintain_order=True
        ):
            home = Partition(*(str(each or "unknown") for each in partition))
            by_partition[home].append(_shard(workspace.store, rows, dataset))
    chains = {each: {"documents": Manifest(shards=shards)} for each, shards in by_partition.items()}
    return Library(recipe, [Built(workspace, Snapshot(chains, ["documents"], Manifest()))], version)


def _tables(version: Version, recipe: Recipe) -> Iterator[pl.DataFrame]:
    """The kept documents, and then the others."""
    if not (exported := Exported.at(version.folder, recipe.output)):
        raise CorpusError(f"The version `{version.record.name}` has no card, so it is not whole.")
    files = [name for name in exported.listing if name.startswith("ledger/")]
    ledger = pl.concat(pl.read_parquet(read_whole(exported.path(name))) for name in files)
    keys = pl.col("key", "duplicate_of_key").str.to_integer(base=16, dtype=pl.UInt64)
    ledger = ledger.with_columns(keys).sort("kept", descending=True, maintain_order=True)
    ledger = ledger.unique(["key", "id"], keep="first", maintain_order=True)
    contents = pl.read_parquet(read_whole(version.folder / INDEX))
    kept = contents.join(ledger.select("key", "id", "duplicate_of_key", *FATE), on=["key", "id"])
    done = set[int]()
    for texts in _texts(exported):
        texts = texts.with_columns(exported_hash=hashes_of(texts["text"])).unique(
            ["id", "exported_hash"], maintain_order=True
        )
        table = texts.join(kept, on=["id", "exported_hash"], maintain_order="left")
        # A mixture may have a document in several phases.
        table = table.filter(pl.Series([key not in done for key in table["key"]], dtype=pl.Boolean))
        done.update(table["key"] if exported.is_mixture else [])
        yield table
    datasets = kept.select("source_file", "dataset").unique("source_file", keep="first")
    rest = ledger.filter(
        ~pl.col("kept")
        | (
            exported.is_mixture
            & ~pl.col("key").is_in(pl.Series(list(done), dtype=pl.UInt64).implode())
        )
    )
    rest = rest.join(datasets, on="source_file", how="left", maintain_order="left")
    yield rest.with_columns(text=pl.lit(None, pl.String), chars=pl.lit(None, pl.Int64))


def _texts(exported: Exported) -> Iterator[pl.DataFrame]:
    try:
        layout, names = exported.documents()
    except CorpusError:
        return  # a mixture of tokens alone
    for name in names:
        path, wanted = exported.path(name), Wanted("text", (layout.id,), ())
        format = format_of(path) or "parquet"
        columns = [n for n in column_names(path, format, "utf-8", wanted, 1) or [] if n not in OURS]
        wanted, held = Wanted("text", (layout.id,), tuple(columns)), []
        for frame in read_frames(path, name, format, "utf-8", wanted):
            held.append(frame.select("id", "text", *map(carried, columns)))
            if sum(each.estimated_size() for each in held) > SHARD_BYTES:
                yield pl.concat(held)
                held = []
        yield from [pl.concat(held)] if held else []


def _shard(store: Store, rows: pl.DataFrame, dataset: str | None) -> Shard:
    own = [name for name in rows.columns if name.startswith(carried("")) and rows[name].count()]
    names = ["key", "id", "chars", "category", "language", "duplicate_of_key", *FATE, *own]
    return Shard(
        documents=store.write_table(rows.select(names)),
        texts=store.write_table(rows.select("key", "text"), level=1),
        counts=Counts(),
        dataset=dataset,
        carried={name.removeprefix(carried("")): "string" for name in own},
    )
