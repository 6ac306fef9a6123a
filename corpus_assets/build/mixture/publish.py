"""A mixture's ledger, and the step that writes its card and publishes it."""

import json
from collections.abc import Iterator
from itertools import groupby, islice

import polars as pl

from corpus_assets.build import checks
from corpus_assets.build.accounts import FILE_BYTES
from corpus_assets.build.card import of_tokenizer, templates
from corpus_assets.build.card.charts import share_chart
from corpus_assets.build.contents import CONTENTS, contents_of
from corpus_assets.build.ledger import LEDGER, ledger_of
from corpus_assets.build.mixture.cleaning import Cleaning, full_name
from corpus_assets.build.mixture.layout import documents_of
from corpus_assets.build.mixture.relatives import with_relatives
from corpus_assets.build.mixture.steps import PlanStep, counted_in, figures_of
from corpus_assets.build.ordering import in_source_order
from corpus_assets.build.runtime import Runtime
from corpus_assets.build.step import CorpusStep, Inputs, Step
from corpus_assets.core.columns import COUNT, Column, dtypes
from corpus_assets.core.counts import Check, Counts
from corpus_assets.core.keys import cache_key
from corpus_assets.core.partitions import Partition
from corpus_assets.exports.files import write_parquet
from corpus_assets.store.journal import PUBLISHED, published_key
from corpus_assets.store.manifest import Manifest
from corpus_assets.store.publishing import exported_name, publish, store_folder
from corpus_assets.store.validation import validated
from corpus_assets.text.hashes import hexadecimal

MIXTURE_LEDGER = {
    **LEDGER,
    "component": Column(pl.String, "The component that the record came through"),
    "times": Column(pl.Int64, "How often it is trained on", between=COUNT),
}
# What the plan can do with a document that its component kept: two sides, and three reasons.
FATES = ("train", "validation", "in_another_component", "related_to_validation", "not_drawn")


class MixtureLedgerStep(CorpusStep):
    def __init__(self, plan: PlanStep) -> None:
        first = next(iter(plan.mixture.exports))
        description = f"What became of every record of every component, in `{first}`."
        super().__init__(
            plan.workspace, "ledger", description, MIXTURE_LEDGER, checks.SCHEMA, [plan]
        )
        self.plan = plan

    def needs(self, partition: Partition | None) -> list[tuple[Step, Partition | None]]:
        return [(self.plan, None), *self.plan.needs(None)]

    def made_from(self, inputs: Inputs) -> dict[str, str]:
        return {"its columns": cache_key(list(self.columns), FATES)}

    def run(self, inputs: Inputs, runtime: Runtime) -> Manifest:
        store, counts = self.workspace.store, Counts()
        fates = {each.name: dict.fromkeys(FATES, 0) for each in self.plan.mixture.components}

        def frames() -> Iterator[pl.DataFrame]:
            for frame in self._frames(inputs):
                counts.rows_in += len(frame)
                counts.rows_out += len(frame)
                cleaned = frame.filter(pl.col("kept") | (pl.col("stage") == "plan"))
                by_fate = cleaned.group_by("component", pl.coalesce("reason", "split")).len()
                for component, fate, documents in by_fate.iter_rows():
                    fates[component][fate] += documents
                yield validated(frame, MIXTURE_LEDGER)

        types = dtypes(MIXTURE_LEDGER)
        files = store_folder(
            store, "ledger", lambda to: write_parquet(frames(), types, to, "ledger", FILE_BYTES)
        )
        return Manifest(files=files, counts=counts, checks=[checks.SCHEMA_HOLDS], details=[fates])

    def _frames(self, inputs: Inputs) -> Iterator[pl.DataFrame]:
        parts, tables = self.plan.parts(inputs, with_empty=True), self._tables(inputs)
        for _, group in groupby(parts, lambda part: (part.component, part.partition)):
            mine = list(group)
            shards, places = [part.shard for part in mine], mine[0].workspace.places
            yield from in_source_order(shards, islice(tables, len(mine)), places)

    def _tables(self, inputs: Inputs) -> Iterator[pl.DataFrame]:
        mixture, parts = self.plan.mixture, self.plan.parts(inputs)
        names = [component.name for component in mixture.components]
        files = inputs["plan", None].files[: len(mixture.phases)]
        uses = pl.concat(
            self.workspace.store.read_table(f, ["shard", "key", "start", "validation"])
            for f in files
        )
        uses = uses.group_by("shard", "key", "start").agg(
            held=pl.col("validation").any(), times=pl.len()
        )
        uses = uses.group_by("shard", "key").agg(pl.col("held").any(), pl.col("times").max())
        fates = documents_of(parts).join(
            uses, on=["shard", "key"], how="left", maintain_order="left"
        )
        held = fates.filter("held")["digest"]
        is_held = (fates["marked"] | fates["digest"].is_in(held.implode())).to_numpy()
        fates = fates.with_columns(related=with_relatives(is_held, parts) & ~is_held)
        by_shard = fates.partition_by("shard", as_dict=True)
        number, used = 0, pl.col("times").is_not_null()
        elsewhere = pl.col("first_in") != pl.col("component")
        for part in self.plan.parts(inputs, with_empty=True):
            ledger = ledger_of(part.workspace.store, part.shard).with_columns(
                times=pl.lit(0, pl.Int64)
            )
            if part.shard.counts.rows_out:
                mine, number = by_shard[number,], number + 1
                first = pl.col("first_in").replace_strict(dict(enumerate(names)))
                changes = mine.select(
                    hexadecimal(mine["key"]),
                    kept=used,
                    stage=pl.when(~used).then(pl.lit("plan")),
                    reason=pl.when(elsewhere)
                    .then(pl.lit("in_another_component"))
                    .when(~used & pl.col("related"))
                    .then(pl.lit("related_to_validation"))
                    .when(~used)
                    .then(pl.lit("not_drawn")),
                    detail=pl.when(elsewhere).then(pl.format("it counts in {}", first)),
                    split=pl.when("held")
                    .then(pl.lit("validation"))
                    .when(used)
                    .then(pl.lit("train")),
                    times=pl.when(~pl.col("held")).then("times").cast(pl.Int64),
                )
                ledger = ledger.update(changes, on="key", maintain_order="left")
            yield ledger.with_columns(component=pl.lit(names[part.component]))


class MixturePublishStep(CorpusStep):
    def __init__(self, plan: PlanStep, folders: list[Step], cleanings: list[Cleaning]) -> None:
        description = "The `export/` folder: a folder for each phase, the ledger and the card."
        description += counted_in(plan.mixture)
        names = {"validation": "Warns if the components could spare nothing for validation."}
        super().__init__(plan.workspace, "export", description, {}, names, folders)
        self.plan, self.cleanings = plan, cleanings

    def needs(self, partition: Partition | None) -> list[tuple[Step, Partition | None]]:
        own = ((step, None) for step in [self.plan, *self.upstream])
        # The card reports on the components' stages, so they are inputs too.
        stages = (need for each in self.cleanings for need in each.needs)
        return list(dict.fromkeys([*own, *self.plan.needs(None), *stages]))

    def input_name(self, need: Step) -> str:
        is_stage = any(need in each.steps for each in self.cleanings)
        return full_name(need) if is_stage else need.name

    def made_from(self, inputs: Inputs) -> dict[str, str]:
        made = [inputs[step.name, None].made_from for step in [self.plan, *self.upstream]]
        told = [(manifest.counts, manifest.checks) for manifest in inputs.values()]
        entries = (entry for each in self.cleanings for entry in each.recipe.stages)
        described = [[s.describe() for s in entry.by_scope.values()] for entry in entries]
        return {
            "the recipe": cache_key(self.plan.mixture.name, made, told, described),
            PUBLISHED: published_key(self.workspace.store),
        }

    def run(self, inputs: Inputs, runtime: Runtime) -> Manifest:
        mixture, plan = self.plan.mixture, inputs["plan", None]
        layouts = figures_of(plan)
        phases = layouts[0].phases
        held_out = any(c.validation_tokens for p in phases.values() for c in p.components.values())
        words, copy = of_tokenizer(mixture, self.workspace.tokenizer, counts_tokens=True)
        tokenizer, written = words["tokenizer"], [inputs[name, None].details for name in phases]
        exports = {
            kind: export.as_written([each[0].get(kind, {}) for each in written])
            for kind, export in mixture.exports.items()
        }
        cleaned = {each.component.name: each.facts(inputs) for each in self.cleanings}
        values = {
            "mixture": mixture,
            "synthetic": {name: facts for name, facts in cleaned.items() if facts.is_synthetic},
            "layouts": layouts,
            "exports": exports,
            **words,
            "held_out": held_out,
        }
        brief = {"phases": {"__all__": {"positions": True, "components": {"__all__": {"curve"}}}}}
        plans = [layout.model_dump(exclude=brief) for layout in layouts]  # type: ignore[arg-type]
        info = {"name": mixture.name, "seed": mixture.seed, "tokenizer": tokenizer, "plans": plans}
        chart, pages = share_chart(layouts, list(phases)), templates()
        documents = copy | {
            "dataset_info.json": json.dumps(info, ensure_ascii=False, indent=2) + "\n",
            "README.md": pages.get_template("mixture/README.md.jinja").render(values),
            "DATA_CLEANING.md": pages.get_template("mixture/DATA_CLEANING.md.jinja").render(
                values,
                cleaned=cleaned,
                fates=inputs["ledger", None].details[0],
            ),
            "shares.svg": chart,
        }
        staged = [file for step in self.upstream for file in inputs[step.name, None].files]
        store, files = self.workspace.store, {exported_name(f.path): f for f in staged}
        # Stored now, since the components may have changed by the time that this is tagged.
        contents = store.write_table(self._contents(inputs))
        published = publish(store, files, documents, mixture.texts, runtime.say)
        message = "Validation is held out." if held_out else "Nothing is held out for validation."
        if not (passed := held_out or mixture.validation == 0):
            message += (
                " The phases use all of the components' text, so add text or lower a phase's "
                "`tokens`. If you want no validation, set `validation: 0`."
            )
        check = Check(name="validation", passed=passed, blocking=False, message=message)
        published.spare = [contents]
        published.counts = Counts.total(inputs[name, None].counts for name in mixture.phases)
        published.checks, published.picture = [check], chart
        return published

    def _contents(self, inputs: Inputs) -> pl.DataFrame:
        """The documents in use, each with its component in place of its data set."""
        mixture, store = self.plan.mixture, self.workspace.store
        files = inputs["plan", None].files[: len(mixture.phases)]
        uses = pl.concat(store.read_table(f, ["shard", "key", "validation"]) for f in files)
        by_shard = uses.unique(["shard", "key"]).partition_by("shard", as_dict=True)
        tables = [pl.DataFrame(schema=CONTENTS)]
        for number, part in enumerate(self.plan.parts(inputs)):
            if (used := by_shard.get((number,))) is not None:
                table = contents_of(part.workspace.store, part.shard).drop("validation")
                table = table.with_columns(dataset=pl.lit(mixture.components[part.component].name))
                tables.append(table.join(used, on="key", maintain_order="left").select(*CONTENTS))
        return pl.concat(tables)
