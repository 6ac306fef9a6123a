"""The last steps: each format and the ledger are built in the store, then published together."""

import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

import polars as pl
from filelock import FileLock

from corpus_assets.exports.base import Export
from corpus_assets.exports.files import write_parquet
from corpus_assets.exports.shuffle import shuffled
from corpus_assets.report.card import documents_of
from corpus_assets.report.facts import Facts
from corpus_assets.steps import checks
from corpus_assets.steps.base import CorpusStep, Inputs, Runtime, Site, Step
from corpus_assets.store.files import Store
from corpus_assets.store.ledger import LEDGER, ledger_of
from corpus_assets.store.manifest import Check, Counts, File, Manifest, Shard, fingerprint
from corpus_assets.store.schemas import dtypes, validated
from corpus_assets.store.shards import survivors

LEDGER_FILE_BYTES = 256 * 2**20


def _shards(step: Step, inputs: Inputs) -> list[Shard]:
    return [shard for each in step.partitions for shard in inputs[step.name, each].shards]


def _total(step: Step, inputs: Inputs) -> Counts:
    return Counts.total(inputs[step.name, each].counts for each in step.partitions)


def _staged(store: Store, folder: str, write: Callable[[Path], None]) -> list[File]:
    """Writes a folder of the export into the store, in place of the one that was there."""
    staged = store.root / "staged" / folder
    with store.scratch() as scratch:
        (scratch / "new").mkdir()
        write(scratch / "new")
        staged.parent.mkdir(exist_ok=True)
        with FileLock(store.root / ".publish.lock"):
            _swap(scratch / "new", staged, scratch / "old")
            return [store.describe(path) for path in sorted(staged.rglob("*")) if path.is_file()]


def _swap(new: Path, current: Path, old: Path) -> None:
    if current.exists():
        current.rename(old)
    new.rename(current)


class FormatStep(CorpusStep):
    def __init__(self, site: Site, export: Export, last: Step) -> None:
        names = checks.COUNTED
        super().__init__(site, export.kind, export.describe(), export.columns, names, [last])
        self.export = export

    def made_from(self, inputs: Inputs) -> dict[str, str]:
        recipe = self.site.recipe
        names = {slug: category.name for slug, category in recipe.categories.items()}
        settings = self.export.version, self.export, recipe.seed, names, self.site.datasets
        return {"its settings": fingerprint(settings)}

    def run(self, inputs: Inputs, runtime: Runtime) -> Manifest:
        store, export = self.site.store, self.export
        shards = [shard for shard in _shards(self.upstream[0], inputs) if shard.counts.rows_out]
        counts = _total(self.upstream[0], inputs).passed_on()
        counts.rows_out = counts.chars_out = 0

        def documents() -> Iterator[pl.DataFrame]:
            for done, shard in enumerate(shards):
                runtime.progress(self.name, done, len(shards))
                table = self._documents(shard)
                counts.chars_out += int(table["chars"].sum())
                yield validated(export.rows(table), export.columns).with_columns(table["key"])

        def counted(frames: Iterator[pl.DataFrame]) -> Iterator[pl.DataFrame]:
            for frame in frames:
                counts.rows_out += len(frame)
                yield frame

        with store.scratch() as scratch:
            size = 3 * counts.chars_in + 200 * counts.rows_in
            rows = counted(shuffled(documents(), size, self.site.recipe.seed, scratch))
            files = _staged(store, export.folder, lambda folder: export.write(rows, folder))
        return Manifest(
            files=files, counts=counts, checks=[checks.SCHEMA_HOLDS, checks.adds_up(counts)]
        )

    def _documents(self, shard: Shard) -> pl.DataFrame:
        reads = self.export.reads
        table = survivors(self.site.store, shard, ["chars", "category", "source_file", *reads])
        # A shard has one category and few files, so these look-ups stay small.
        datasets = {file: self.site.datasets[file] for file in table["source_file"].unique()}
        table = table.with_columns(
            dataset=pl.col("source_file").replace_strict(datasets),
            category_name=pl.lit(self.site.recipe.categories[table["category"][0]].name),
        )
        return table.with_columns(pl.lit(None, reads[c]).alias(c) for c in reads if c not in table)


class LedgerStep(CorpusStep):
    def __init__(self, site: Site, first: Step, last: Step) -> None:
        description = "What became of every record: kept, or the stage and reason that dropped it."
        upstream = list(dict.fromkeys([first, last]))
        names = checks.SCHEMA | {"complete": "There is one row for every record read."}
        super().__init__(site, "ledger", description, LEDGER, names, upstream)

    def made_from(self, inputs: Inputs) -> dict[str, str]:
        return {"its columns": fingerprint(list(LEDGER))}

    def run(self, inputs: Inputs, runtime: Runtime) -> Manifest:
        store, shards = self.site.store, _shards(self.upstream[-1], inputs)
        records, kept = (
            _total(self.upstream[0], inputs).rows_in,
            _total(self.upstream[-1], inputs).rows_out,
        )
        written = [0, 0]

        def frames() -> Iterator[pl.DataFrame]:
            for done, shard in enumerate(shards):
                runtime.progress(self.name, done, len(shards))
                yield (frame := ledger_of(store, shard))
                written[0] += len(frame)
                written[1] += int(frame["kept"].sum())

        files = _staged(
            store,
            "ledger",
            lambda folder: write_parquet(
                frames(), dtypes(LEDGER), folder, "ledger", LEDGER_FILE_BYTES
            ),
        )
        message = f"{written[0]:,} rows for {records:,} records; {written[1]:,} of {kept:,} kept."
        complete = Check(
            name="complete", passed=written == [records, kept], blocking=True, message=message
        )
        counts = Counts(rows_in=records, rows_out=written[0])
        return Manifest(files=files, counts=counts, checks=[checks.SCHEMA_HOLDS, complete])


class PublishStep(CorpusStep):
    def __init__(self, site: Site, folders: list[Step], earlier: list[Step]) -> None:
        description = "The `export/` folder: every format, the ledger, the card and the figures."
        names = {"not_empty": "Warns if no document is left."}
        super().__init__(site, "export", description, {}, names, folders)
        self.earlier = earlier

    def needs(self, partition: object) -> list:
        # The card reports on every stage, though the graph shows only what is published.
        return [(step, each) for step in self.earlier + self.upstream for each in step.partitions]

    def made_from(self, inputs: Inputs) -> dict[str, str]:
        recipe = self.site.recipe
        told = [(manifest.made_from, manifest.checks) for manifest in inputs.values()]
        described = [[s.describe() for s in each.by_partition.values()] for each in recipe.stages]
        return {
            "the recipe": fingerprint(recipe.name, recipe.categories, recipe.seed, described, told)
        }

    def run(self, inputs: Inputs, runtime: Runtime) -> Manifest:
        store, last = self.site.store, self.earlier[-1]
        kept = (survivors(store, s, ["quality", "source_file"]) for s in _shards(last, inputs))
        documents = documents_of(Facts.gather(self.site.recipe, self.site.datasets, inputs, kept))
        staged = [file for step in self.upstream for file in inputs[step.name, None].files]
        export, files = store.output / "export", []
        with store.scratch() as scratch, FileLock(store.root / ".publish.lock"):
            (new := scratch / "new").mkdir()
            for file in staged:
                below = (store.output / file.path).relative_to(store.root / "staged")
                _link(store.output / file.path, new / below)
                files.append(file.model_copy(update={"path": f"export/{below.as_posix()}"}))
            for name, text in documents.items():
                (new / name).write_text(text, encoding="utf-8", newline="\n")
            _swap(new, export, scratch / "old")
            files += [store.describe(export / name) for name in documents]
        counts = _total(last, inputs).passed_on()
        message = f"The corpus has {counts.rows_out:,} documents."
        not_empty = Check(
            name="not_empty", passed=counts.rows_out > 0, blocking=False, message=message
        )
        return Manifest(files=files, counts=counts, checks=[not_empty])


def _link(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        target.hardlink_to(source)
    except OSError:  # a file system without hard links
        shutil.copyfile(source, target)
