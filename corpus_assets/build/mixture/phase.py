"""A phase's step: writes its documents in the plan's order in every format, and checks them."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import polars as pl

from corpus_assets.build import checks
from corpus_assets.build.card.charts import share_chart
from corpus_assets.build.export_rows import documents_for
from corpus_assets.build.formats import export_identity
from corpus_assets.build.mixture.delivered import Delivered, epochs, prefixes, shares
from corpus_assets.build.mixture.dominance import no_dominant_document
from corpus_assets.build.mixture.layout import Part, ways_of
from corpus_assets.build.mixture.pieces import splitting_of
from corpus_assets.build.mixture.steps import PlanStep, counted_in, figures_of, of_plan
from corpus_assets.build.runtime import Runtime
from corpus_assets.build.step import CorpusStep, Inputs, Step
from corpus_assets.core.context import Context
from corpus_assets.core.counts import Counts
from corpus_assets.core.export import Export
from corpus_assets.core.keys import cache_key
from corpus_assets.core.partitions import Partition
from corpus_assets.exports.shuffle import in_order, spread
from corpus_assets.mixture.figures import PlanFigures
from corpus_assets.store.carried import carried_types
from corpus_assets.store.manifest import Manifest
from corpus_assets.store.publishing import store_folder
from corpus_assets.store.validation import validated

VERSION = 3
NOTED = ["shard", "component", "key", "start", "tokens", "chars"]
CHECKS = checks.COUNTED | {
    "shares": "Warns if a component's share of the tokens is over one point from its target.",
    "worst_prefix": "On every prefix, each component is within one document of its share.",
    "no_dominant_document": "Warns if one long document is much of a component's tokens.",
    "epochs": "No component has gone beyond its `max_epochs`, earlier phases included.",
}


class PhaseStep(CorpusStep):
    def __init__(self, name: str, plan: PlanStep) -> None:
        phase = plan.mixture.phases[name]
        targets = ", ".join(f"{share:.1%} {component}" for component, share in phase.shares.items())
        description = f"{phase.tokens:,} tokens: {targets}.{counted_in(plan.mixture)}"
        super().__init__(plan.workspace, name, description, {}, CHECKS, [plan])
        self.plan, self.mixture = plan, plan.mixture

    def needs(self, partition: Partition | None) -> list[tuple[Step, Partition | None]]:
        return [(self.plan, None), *self.plan.needs(None)]

    def made_from(self, inputs: Inputs) -> dict[str, str]:
        workspaces = [step.workspace for step in self.plan.upstream]
        named = [(workspace.datasets, workspace.recipe.categories) for workspace in workspaces]
        exports = [
            (kind, export_identity(each, self.mixture.folder))
            for kind, each in self.mixture.exports.items()
        ]
        return {
            "its settings": cache_key(
                VERSION, exports, named, self.mixture.tokenizer, inputs["plan", None].details
            )
        }

    def run(self, inputs: Inputs, runtime: Runtime) -> Manifest:
        mixture, store, plan = self.mixture, self.workspace.store, inputs["plan", None]
        parts, layouts = self.plan.parts(inputs), figures_of(plan)
        written: list[pl.DataFrame] = []
        by_way: dict[int, pl.DataFrame] = {}
        of_files: dict[str, dict[str, float]] = {}
        planned = 0

        def write(folder: Path) -> None:
            nonlocal planned
            for kind, export in mixture.exports.items():
                way = ways_of(mixture).index(splitting_of(export, mixture.exports))
                file = plan.files[way * len(mixture.phases) + list(mixture.phases).index(self.name)]
                table = store.read_table(file)
                (folder / export.folder).mkdir()
                figures = {
                    self.name: layouts[way]
                    .phases[self.name]
                    .model_dump(include={"tokens", "documents"})
                }
                trained = self._write(
                    export.carrying(carried_types(part.shard for part in parts)),
                    table,
                    parts,
                    folder / export.folder,
                    replace(self.workspace.context(), figures=figures),
                    runtime,
                )
                of_files[kind] = export.figures_of(
                    folder / export.folder, table["validation"].any()
                )
                if not export.only_validation:
                    written.append(trained)
                    by_way[way] = trained
                    planned += len(table) - int(table["validation"].sum())

        files = store_folder(store, self.name, write)
        counts = Counts(rows_in=planned, rows_out=sum(map(len, written)))
        delivered = [
            Delivered(layouts[way], self.name, rows, self._trained_before(plan, way))
            for way, rows in by_way.items()
        ]
        found = [
            checks.SCHEMA_HOLDS,
            checks.adds_up(counts),
            shares(delivered),
            prefixes(delivered, parts),
            epochs(mixture, delivered),
            no_dominant_document(mixture, parts, delivered),
        ]
        documents = layouts[0].phases[self.name].documents
        chars = int(by_way[0]["chars"].cast(pl.Int64).sum()) if 0 in by_way else 0
        return Manifest(
            files=files,
            counts=Counts(rows_out=documents, chars_out=chars).passed_on(),
            checks=found,
            figures=_figures(layouts, self.name),
            details=[of_files],
            picture=share_chart(layouts, [self.name]),
        )

    def _write(
        self,
        export: Export,
        table: pl.DataFrame,
        parts: list[Part],
        folder: Path,
        context: Context,
        runtime: Runtime,
    ) -> pl.DataFrame:
        """Returns the `NOTED` columns of each training row, as the writer took them."""
        names = pl.Series([component.name for component in self.mixture.components])
        taken = [table.select(NOTED).clear()]

        def rows(side: pl.DataFrame) -> Iterator[pl.DataFrame]:
            side = side.with_columns(rank=spread(side["tokens"].to_numpy()))
            for (number,), planned in side.partition_by("shard", as_dict=True).items():
                runtime.progress(number, len(parts))
                own, shard = parts[number].workspace, parts[number].shard
                found = documents_for(own.store, own.recipe.categories, shard, export)
                found = found.drop("tokens", "component", strict=False).rename({"chars": "whole"})
                if planned["start"].count():
                    found = _sliced(found, planned)
                else:
                    found = planned.join(found, on="key", maintain_order="left")
                    found = found.with_columns(chars=pl.col("whole").cast(pl.Int32))
                shaped = export.rows(found.with_columns(component=names.gather(found["component"])))
                noted = found.select("rank", pl.col(NOTED).name.prefix("noted."))
                yield validated(shaped, export.all_columns).hstack(noted)

        def ordered(validation: bool, scratch: Path) -> Iterator[pl.DataFrame]:
            side = table.filter(validation=validation)
            size = 6 * int(side["tokens"].cast(pl.Int64).sum()) + 200 * len(side)
            for frame in in_order(rows(side), size, scratch / str(validation)):
                if not validation:
                    taken.append(frame.select(pl.col(f"noted.{c}").alias(c) for c in NOTED))
                yield frame.drop("rank", *(f"noted.{name}" for name in NOTED))

        with self.workspace.store.scratch() as scratch:
            held_out = ordered(True, scratch) if table["validation"].any() else None
            export.write_all(ordered(False, scratch), held_out, folder, context)
        return pl.concat(taken)

    def _trained_before(self, plan: Manifest, way: int) -> list[pl.DataFrame]:
        """The training rows of the earlier phases, in one of the plans."""
        phases = list(self.mixture.phases)
        files = plan.files[way * len(phases) :][: phases.index(self.name)]
        return [self.workspace.store.read_table(f).filter(validation=False) for f in files]


def _figures(plans: list[PlanFigures], name: str) -> dict[str, float]:
    every: dict[str, float] = {}
    for plan in plans:
        phase = plan.phases[name]
        figures = phase.model_dump(include={"first_token", "tokens", "documents", "worst_prefix"})
        for component, part in phase.components.items():
            figures[f"{component}_share"] = round(part.share, 5)
            figures[f"{component}_epochs"] = round(part.epochs_so_far, 3)
        every |= of_plan(figures, plan, plans)
    return every


def _sliced(documents: pl.DataFrame, planned: pl.DataFrame) -> pl.DataFrame:
    """Cuts the planned pieces out of their documents. This is done in Python, since polars would
    scan a text from its start for every slice."""
    places = documents.select("key").with_row_index("row")
    planned = planned.join(places, on="key").sort("row", "rank")
    pieces, held, text = [], None, ""
    for row, start, chars in planned.select("row", "start", "chars").iter_rows():
        if row != held:
            held, text = row, documents["text"][row]
        pieces.append(text[start : start + chars])
    return planned.with_columns(text=pl.Series(pieces, dtype=pl.String))
