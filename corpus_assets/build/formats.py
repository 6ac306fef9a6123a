"""The step of one export format, which passes the kept documents, in order, to its writer."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from corpus_assets.build import checks
from corpus_assets.build.runtime import Runtime
from corpus_assets.build.step import CorpusStep, Inputs, Step
from corpus_assets.build.workspace import Workspace
from corpus_assets.core.columns import carried
from corpus_assets.core.export import Export
from corpus_assets.core.keys import cache_key, code_identity, settings_identity
from corpus_assets.core.partitions import Partition
from corpus_assets.exports.files import rows_in
from corpus_assets.exports.shuffle import in_order, spread
from corpus_assets.store.carried import carried_types, with_typed
from corpus_assets.store.manifest import Manifest, Shard
from corpus_assets.store.paths import files_below
from corpus_assets.store.publishing import store_folder
from corpus_assets.store.shards import survivors
from corpus_assets.store.validation import validated
from corpus_assets.text.hashes import ranks
from corpus_assets.text.masking import masked_quotes


def export_identity(export: Export, folder: Path) -> Any:
    return code_identity(type(export)), settings_identity(export, folder)


def documents_for(workspace: Workspace, shard: Shard, export: Export) -> pl.DataFrame:
    """A shard's kept documents, with the columns that the export is promised."""
    reads = export.reads
    names = ["chars", "category", *reads, *map(carried, export.carried)]
    table = with_typed(survivors(workspace.store, shard, names), shard, export.carried)
    table = table.with_columns(
        dataset=pl.lit(shard.dataset),
        category_name=pl.lit(workspace.recipe.categories[table["category"][0]].name),
    )
    if workspace.store.masks and "verdict_reason" in table:
        table = table.with_columns(masked_quotes(table["verdict_reason"]))
    return table.with_columns(pl.lit(None, reads[c]).alias(c) for c in reads if c not in table)


class FormatStep(CorpusStep):
    def __init__(self, workspace: Workspace, kind: str, export: Export, stages: list[Step]) -> None:
        about = export.describe()
        super().__init__(workspace, kind, about, export.columns, checks.COUNTED, stages[-1:])
        self.export, self.stages = export, stages

    def prepare(self) -> None:
        if self.export.needs_tokenizer:
            self.workspace.tokenizer.load()

    def is_native(self, partition: Partition | None) -> bool:
        return not self.export.needs_tokenizer

    def needs(self, partition: Partition | None) -> list[tuple[Step, Partition | None]]:
        steps = self.stages if self.export.reports_figures else self.upstream
        return [(step, each) for step in steps for each in step.partitions]

    def made_from(self, inputs: Inputs) -> dict[str, str]:
        recipe, export = self.workspace.recipe, self.export
        names = {slug: category.name for slug, category in recipe.categories.items()}
        tokenizer = export.needs_tokenizer and (
            recipe.tokenizer,
            recipe.framing,
            self.workspace.tokenizer.identity,
        )
        settings = (
            export_identity(export, recipe.folder),
            recipe.seed,
            names,
            self.workspace.datasets,
            tokenizer,
        )
        return {"its settings": cache_key(settings, recipe.has_split)}

    def run(self, inputs: Inputs, runtime: Runtime) -> Manifest:
        store, came = self.workspace.store, self.upstream[0].total(inputs)
        export = self.export.carrying(carried_types(self.upstream[0].shards(inputs)))
        shards = [shard for shard in self.upstream[0].shards(inputs) if shard.counts.rows_out]
        counts = came.passed_on().model_copy(update={"rows_out": 0, "chars_out": 0})
        figures = self._figures(inputs) if export.reports_figures else {}
        context = replace(self.workspace.context(), figures=figures)
        places = None if export.shuffled else self._source_order(shards)
        each = runtime.engine.in_threads
        written: dict[bool, list[np.ndarray]] = {False: [], True: []}

        def rows_of(validation: bool, index: int) -> tuple[pl.DataFrame, int] | None:
            """One shard's rows for training or validation, and their documents' total length."""
            if not (mine := self._side(shards[index], validation)).any():
                return None
            table = documents_for(self.workspace, shards[index], export)
            seed = self.workspace.recipe.seed
            order = ranks(table["key"], seed, "shuffle") if places is None else places[index]
            table = table.with_columns(rank=order).filter(mine)
            pieces = export.pieces(table, context)
            made = validated(export.rows(pieces), export.all_columns).with_columns(pieces["rank"])
            return made, int(table["chars"].sum())

        def rows(validation: bool) -> Iterator[pl.DataFrame]:
            made = each(partial(rows_of, validation), range(len(shards)))
            for done, (frame, chars) in enumerate(filter(None, made)):
                runtime.progress(done, len(shards))
                counts.chars_out += chars
                yield frame

        def ordered(validation: bool, scratch: Path) -> Iterator[pl.DataFrame]:
            size = export.size_of(came)
            for frame in in_order(rows(validation), size, scratch / str(validation)):
                counts.rows_out += frame["rank"].n_unique()  # a document's pieces share its rank
                written[validation].append(frame["rank"].to_numpy().copy())
                yield frame.drop("rank")

        spans: list[dict] = []
        found: dict[str, float] = {}

        def write(folder: Path) -> None:
            with store.scratch() as scratch:
                held_out = ordered(True, scratch) if self.workspace.recipe.has_split else None
                export.write_all(ordered(False, scratch), held_out, folder, context)
            found.update(export.figures_of(folder, self.workspace.recipe.has_split))
            for side in (side for side in written if written[side]):
                spans.extend(
                    self._spans(
                        export.as_written([found]),
                        side,
                        np.concatenate(written[side]),
                        folder,
                        runtime,
                    )
                )

        files = store_folder(store, export.folder, write, each)
        if export.only_validation:
            counts.reasons = {"train": sum(int(self._side(s, False).sum()) for s in shards)}
        passed = [checks.SCHEMA_HOLDS, checks.adds_up(counts)]
        return Manifest(files=files, counts=counts, checks=passed, figures=found, details=spans)

    def _spans(
        self, export: Export, validation: bool, order: np.ndarray, folder: Path, runtime: Runtime
    ) -> Iterator[dict]:
        """Each file's first and last rank, from which `corpus why` tells where a document is."""
        mine, start = export.files_of(list(files_below(folder)), validation), 0
        lengths = runtime.engine.in_threads(rows_in, [folder / name for name in mine])
        for name in mine:
            first, last = 0, 2**64 - 1
            if len(mine) > 1:
                rows = next(lengths)
                if not rows:
                    continue
                first, last, start = int(order[start]), int(order[start + rows - 1]), start + rows
            path = f"{self.export.folder}/{name}"
            span = {"first": first, "last": last, "seed": self.workspace.recipe.seed}
            yield {"path": path, "validation": validation} | span

    def _side(self, shard: Shard, validation: bool) -> pl.Series:
        table = survivors(self.workspace.store, shard, ["split"])
        held_out = pl.col("split").eq_missing("validation") if "split" in table else pl.lit(False)
        return table.with_columns(mine=held_out == validation)["mine"]

    def _source_order(self, shards: list[Shard]) -> list[np.ndarray]:
        """Ranks that keep the documents in source order, as an array for each shard. A rank is the
        number of characters up to the document, scaled to fill the 64-bit range."""
        if not shards:
            return []
        file = pl.col("source_file").cast(pl.Enum(list(self.workspace.datasets))).to_physical()
        columns = ["source_file", "position", "chars"]
        table = pl.concat(
            survivors(self.workspace.store, shard, columns).select(file, "position", "chars")
            for shard in shards
        )
        order = np.lexsort([table["position"].to_numpy(), table["source_file"].to_numpy()])
        places = np.empty(len(table), np.uint64)
        places[order] = spread(table["chars"].to_numpy()[order])
        return np.split(places, np.cumsum([shard.counts.rows_out for shard in shards])[:-1])

    def _figures(self, inputs: Inputs) -> dict[str, dict[str, float]]:
        found = {}
        for step in self.stages:
            if step.partitions == [None]:
                figures = inputs[step.name, None].figures
            else:
                counts = step.total(inputs)
                sizes = counts.model_dump(include={"rows_in", "rows_out", "chars_in", "chars_out"})
                figures = sizes | counts.tallies | counts.reasons
            found[step.name] = figures
        return found
