"""A phase's step: writes its documents in the plan's order in every format, and checks them."""

import math
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from corpus_assets.build import checks
from corpus_assets.build.card.charts import share_chart
from corpus_assets.build.formats import documents_for, export_identity
from corpus_assets.build.mixture.dominance import no_dominant_document
from corpus_assets.build.mixture.layout import Part, ways_of
from corpus_assets.build.mixture.pieces import splitting_of
from corpus_assets.build.mixture.steps import PlanStep, figures_of
from corpus_assets.build.runtime import Runtime
from corpus_assets.build.step import CorpusStep, Inputs, Step
from corpus_assets.core.context import Context
from corpus_assets.core.counts import Check, Counts
from corpus_assets.core.export import Export
from corpus_assets.core.keys import cache_key
from corpus_assets.core.partitions import Partition
from corpus_assets.exports.shuffle import in_order, spread
from corpus_assets.mixture.figures import worst_prefix
from corpus_assets.store.carried import carried_types
from corpus_assets.store.manifest import Manifest
from corpus_assets.store.publishing import store_folder
from corpus_assets.store.validation import validated

VERSION = 2
# A share further than this from its target is worth a warning, whatever the documents' length.
NOTABLE_MISS = 0.01
NOTED = ["shard", "component", "key", "start", "tokens", "chars"]
USES = {"component": pl.UInt16, "times": pl.UInt32}
CHECKS = checks.COUNTED | {
    "shares": "Warns if a component's share of the tokens is over one point from its target.",
    "worst_prefix": "On every prefix, each component is within one document of its share.",
    "no_dominant_document": "Warns if one long document is much of a component's tokens.",
    "epochs": "No component has gone beyond its `max_epochs`, earlier phases included.",
}


class PhaseStep(CorpusStep):
    def __init__(self, name: str, plan: PlanStep) -> None:
        phase = plan.mixture.phases[name]
        shares = ", ".join(f"{share:.1%} {component}" for component, share in phase.shares.items())
        super().__init__(
            plan.workspace, name, f"{phase.tokens:,} tokens: {shares}.", {}, CHECKS, [plan]
        )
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
        phase = layouts[0].phases[self.name]
        figures: dict[str, float] = phase.model_dump(
            include={"first_token", "tokens", "worst_prefix"}
        )
        for name, part in phase.components.items():
            figures |= {
                f"{name}_share": round(part.share, 5),
                f"{name}_epochs": round(part.epochs_so_far, 3),
            }
        found = [
            checks.SCHEMA_HOLDS,
            checks.adds_up(counts),
            *self._share_checks(written),
            self._epochs(inputs, by_way),
            no_dominant_document(mixture, parts, written),
        ]
        chars = int(written[0]["chars"].cast(pl.Int64).sum()) if written else 0
        return Manifest(
            files=files,
            counts=Counts(rows_out=phase.documents, chars_out=chars).passed_on(),
            checks=found,
            figures=figures,
            details=[of_files],
            picture=share_chart({self.name: phase}),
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
                found = documents_for(parts[number].workspace, parts[number].shard, export)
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

    def _share_checks(self, written: list[pl.DataFrame]) -> list[Check]:
        phase, names = (
            self.mixture.phases[self.name],
            [each.name for each in self.mixture.components],
        )
        targets = np.array([phase.share_of(name) for name in names])
        misses, prefixes = [(0.0, "Nothing is trained on.")], [(0.0, 0, 0)]
        for table in filter(len, written):
            which, tokens = table["component"].to_numpy(), table["tokens"].to_numpy()
            achieved = np.bincount(which, tokens, len(names)) / tokens.sum(dtype=np.int64)
            pairs = zip(names, achieved, targets, strict=True)
            words = ", ".join(
                f"{name} {got:.2%} (target {target:.2%})" for name, got, target in pairs
            )
            misses.append((np.abs(achieved - targets).max() + 1e-12, words))
            worst = worst_prefix(which, tokens, targets)
            prefixes.append((worst / tokens.max() + 1e-12, worst, tokens.max()))
        (miss, words), (_, worst, longest) = max(misses), max(prefixes)
        if miss > NOTABLE_MISS:
            words += ". Its documents are long for a phase of this size."
        prefix = f"At worst {worst:,} tokens from a share; the longest document has {longest:,}."
        return [
            Check(name="shares", passed=miss <= NOTABLE_MISS, blocking=False, message=words),
            Check(name="worst_prefix", passed=worst <= longest, blocking=True, message=prefix),
        ]

    def _epochs(self, inputs: Inputs, written: dict[int, pl.DataFrame]) -> Check:
        """Counts how often each row was written, in this phase and in the plans of earlier ones.
        `written` has the rows of this phase for each way of splitting."""
        mixture, uses = self.mixture, [pl.DataFrame(schema=USES)]
        for way, rows in written.items():
            first = way * len(mixture.phases)
            files = inputs["plan", None].files[first:][: list(mixture.phases).index(self.name)]
            tables = (self.workspace.store.read_table(f).filter(validation=False) for f in files)
            every = pl.concat([rows, *(table.select(rows.columns) for table in tables)])
            times = every.group_by("component", "key", "start").len()
            uses.append(times.group_by("component").agg(times=pl.max("len")).cast(USES))  # type: ignore[arg-type]
        most = dict(pl.concat(uses).group_by("component").max().iter_rows())
        phases = [layout.phases[self.name] for layout in figures_of(inputs["plan", None])]
        passed, words = True, []
        for number, each in enumerate(mixture.components):
            planned = max(phase.components[each.name].epochs_so_far for phase in phases)
            times = most.get(number, 0)
            passed &= planned <= each.max_epochs + 1e-9 and times <= math.ceil(each.max_epochs)
            words.append(f"{each.name} {planned:.2f} of {each.max_epochs:g}, none over {times}×")
        return Check(name="epochs", passed=passed, blocking=True, message="; ".join(words))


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
