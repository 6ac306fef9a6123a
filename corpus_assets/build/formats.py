"""The step of one export format, which passes the kept documents, in order, to its writer."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.parquet as pq

from corpus_assets.build import checks, sorting
from corpus_assets.build.export_rows import ExportRows
from corpus_assets.build.numbered import write_numbered
from corpus_assets.build.runtime import Runtime
from corpus_assets.build.step import CorpusStep, Inputs, Step
from corpus_assets.build.workspace import Workspace
from corpus_assets.core.context import Context
from corpus_assets.core.counts import Counts
from corpus_assets.core.export import Export, ManyFiles, Rows
from corpus_assets.core.keys import cache_key, code_identity, settings_identity
from corpus_assets.core.partitions import Partition
from corpus_assets.store.carried import carried_types
from corpus_assets.store.exchange import WEIGHT, Mail, Spread, exchanging
from corpus_assets.store.files import Store
from corpus_assets.store.manifest import Manifest
from corpus_assets.store.paths import files_below
from corpus_assets.store.publishing import exported_name, store_folder

# The training rows' slices, under False, and the validation rows' if there is a split.
Sides = dict[bool, list[Mail]]


def export_identity(export: Export, folder: Path) -> Any:
    return code_identity(type(export)), settings_identity(export, folder)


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
        store, recipe = self.workspace.store, self.workspace.recipe
        came, every = self.upstream[0].total(inputs), self.upstream[0].shards(inputs)
        export = self.export.carrying(carried_types(every))
        shards = [shard for shard in every if shard.counts.rows_out]
        sizes = [
            export.size_of(shard.counts, each.language)
            for each in recipe.partitions
            for shard in inputs[self.upstream[0].name, each].shards
            if shard.counts.rows_out
        ]
        figures = self._figures(inputs) if export.reports_figures else {}
        context = replace(self.workspace.context(), figures=figures)
        if export.shuffled:
            order, edges = None, sorting.even_edges(sum(sizes))
        else:
            order = self.workspace.source_order
            [edges] = sorting.source_edges(store, order, [shards], 3, runtime.spreading(shards))
        deal = ExportRows(store, recipe.categories, export, context, edges, order)
        each = len(edges) + 1
        with exchanging(store, runtime.engine.is_remote) as exchange:
            slices, counted = sorting.dealt(
                exchange,
                runtime.spreading(shards, (0, 0.5)),
                deal,
                shards,
                sizes,
                each * (1 + recipe.has_split),
            )
            sides = {False: slices[:each]} | ({True: slices[each:]} if recipe.has_split else {})
            spread = runtime.spreading(shards, (0.5, 1))
            if isinstance(export, ManyFiles):
                manifest = _in_many_tasks(store, export, sides, spread)
            else:
                [manifest] = spread(partial(_in_one_task, store, export, context), [sides])
        manifest.details = [span | {"seed": recipe.seed} for span in manifest.details]
        out = {"rows_out": manifest.counts.rows_out, "chars_out": counted["chars"]}
        manifest.counts = came.passed_on().model_copy(update=out)
        if export.only_validation:
            manifest.counts.reasons = {"train": counted["train"]}
        manifest.checks = [checks.SCHEMA_HOLDS, checks.adds_up(manifest.counts)]
        return manifest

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


def _span(path: str, validation: bool, first: int, last: int) -> dict[str, Any]:
    """A file's first and last rank, from which `corpus why` tells where a document is."""
    return {"path": path, "validation": validation, "first": first, "last": last}


def _in_many_tasks(store: Store, export: ManyFiles, sides: Sides, spread: Spread) -> Manifest:
    manifest = Manifest(counts=Counts())
    for validation, slices in sides.items():
        folder = export.folder + "/validation" * validation
        made = write_numbered(store, folder, slices, export.file_bytes, export.write_after, spread)
        manifest.files += made.files
        manifest.counts.rows_out += made.documents
        manifest.details += [
            _span(exported_name(file.path), validation, *span)
            for file, span in zip(made.files, made.spans, strict=False)
        ]
    return manifest


def _in_one_task(store: Store, export: Export, context: Context, sides: Sides) -> Manifest:
    """For a format whose writer has to see all the rows in turn."""
    manifest = Manifest(counts=Counts())

    def rows(validation: bool, order: Path) -> Rows:
        for frame in sorting.in_order(sides[validation]):
            manifest.counts.rows_out += frame["rank"].n_unique()  # pieces share their rank
            with order.open("ab") as file:
                file.write(frame["rank"].to_numpy().tobytes())
            yield frame.drop("rank", WEIGHT)

    def write(folder: Path) -> None:
        with store.scratch() as scratch:
            orders = {side: scratch / str(side) for side in sides}
            held_out = rows(True, orders[True]) if True in sides else None
            export.write_all(rows(False, orders[False]), held_out, folder, context)
            manifest.figures = dict(export.figures_of(folder, True in sides))
            for side in (side for side in sides if orders[side].exists()):
                order = np.memmap(orders[side], np.uint64, "r")
                manifest.details += _spans(
                    export.as_written([manifest.figures]), side, order, folder
                )

    manifest.files = store_folder(store, export.folder, write)
    return manifest


def _spans(export: Export, validation: bool, order: np.ndarray, folder: Path) -> Iterator[dict]:
    """A format that names several files in `files_of` has to write Parquet."""
    mine, start = export.files_of(list(files_below(folder)), validation), 0
    for name in mine:
        first, last = 0, 2**64 - 1
        if len(mine) > 1:
            if not (rows := pq.read_metadata(folder / name).num_rows):
                continue
            first, last, start = int(order[start]), int(order[start + rows - 1]), start + rows
        yield _span(f"{export.folder}/{name}", validation, first, last)
