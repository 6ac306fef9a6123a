"""A recipe's steps in order: whether each is up to date, and the guard on running one."""

from concurrent.futures import Future
from contextlib import nullcontext
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Literal

from corpus_assets.errors import CorpusError
from corpus_assets.recipe.model import Recipe
from corpus_assets.recipe.partitions import Partition
from corpus_assets.recipe.places import shown
from corpus_assets.report.losses import DatasetFunnel, dataset_funnels
from corpus_assets.sources.readings import check_columns, check_datasets
from corpus_assets.steps.base import CorpusStep, Inputs, PartitionStep, Runtime, Site, Step
from corpus_assets.steps.checks import steady
from corpus_assets.steps.graph import steps_of
from corpus_assets.store.files import Store
from corpus_assets.store.locks import in_use
from corpus_assets.store.manifest import STEADY, Check, Manifest, fingerprint
from corpus_assets.store.schemas import SchemaError, pandera


@dataclass(frozen=True)
class State:
    kind: Literal["fresh", "stale", "missing", "failed"]
    why: str | None = None
    manifest: Manifest | None = None

    @property
    def done(self) -> bool:
        """Fresh, and with no document to try again."""
        return self.kind == "fresh" and self.why is None


def named(step: Step, partition: Partition | None) -> str:
    return f"`{step.name}` for {partition}" if partition else f"`{step.name}`"


class Pipeline:
    def __init__(self, recipe: Recipe, trial: Path | None = None) -> None:
        self.recipe = recipe
        self.site = Site(recipe, trial=trial)
        self.steps = steps_of(self.site)
        self._states: dict[tuple[Step, Partition | None], State] = {}
        # For `computed_ahead`: its results, and the partition that is being waited for.
        self.ahead: dict[tuple[Step, Partition | None], Future[Manifest | None]] = {}
        self.awaited: Partition | None = None

    def step(self, name: str, recipe: str | None = None) -> Step:
        return next(step for step in self.steps if step.key == (recipe or self.recipe.name, name))

    def title(self, step: Step) -> str:
        return step.name if step.key[0] == self.recipe.name else "/".join(step.key)

    @property
    def sites(self) -> list[Site]:
        """The recipe's own, then those of a mixture's components."""
        every = [self.site, *(step.site for step in self.steps if step.site.origin is None)]
        return list({id(site): site for site in every}.values())

    @property
    def passes(self) -> list[list[Step]]:
        """Runs of partitioned steps, between the barriers that corpus-wide steps make."""
        runs = groupby(self.steps, lambda step: (id(step.site), step.partitions == [None]))
        return [list(steps) for _, steps in runs]

    def check(self) -> None:
        """Refuses a recipe that does not fit its files or its output folder."""
        for site in self.sites:
            site.store.check()
            check_datasets(site.recipe, site.found.files)
            check_columns(site.recipe, site.found.files)

    def create_stores(self) -> None:
        for site in self.sites:
            site.store.create()

    def prepare(self) -> None:
        self.create_stores()
        for step in self.steps:
            step.prepare()

    def state(self, step: Step, partition: Partition | None) -> State:
        if (step, partition) not in self._states:
            self._states[step, partition] = self._find_state(step, partition)
        return self._states[step, partition]

    def held_up_by(
        self, step: Step, partition: Partition | None
    ) -> list[tuple[Step, Partition | None]]:
        return [need for need in step.needs(partition) if self.state(*need).kind != "fresh"]

    def _find_state(self, step: Step, partition: Partition | None) -> State:
        record = _record(step, partition)
        if (manifest := step.site.store.read_record(record, Manifest)) is None:
            return State("missing", "it has not been built")
        if waiting := self.held_up_by(step, partition):
            return State(
                "stale", f"{named(*waiting[0])} is {self.state(*waiting[0]).kind}", manifest
            )
        now = self._made_from(step, partition)
        if changed := [what for what in now if manifest.made_from.get(what) != now[what]]:
            return State("stale", f"{changed[0]} changed", manifest)
        if damaged := step.site.store.damaged(record, manifest.all_files, step.site.table_stats):
            return State("stale", f"{damaged.path} is missing or damaged", manifest)
        if failed := [check for check in manifest.checks if check.blocks and not self.site.trial]:
            return State("failed", f"check `{failed[0].name}`: {failed[0].message}", manifest)
        pending = manifest.counts.pending
        return State(
            "fresh", f"{pending:,} documents will be tried again" if pending else None, manifest
        )

    def inputs(self, step: Step, partition: Partition | None) -> Inputs:
        found = {
            (need.name, each): self.state(need, each).manifest
            for need, each in step.needs(partition)
        }
        return {name: manifest for name, manifest in found.items() if manifest}

    def _made_from(self, step: Step, partition: Partition | None) -> dict[str, str]:
        inputs = self.inputs(step, partition)
        versions = [(name, manifest.version) for name, manifest in inputs.items()]
        common = {"its input": fingerprint(versions), "its masking": str(step.site.store.masks)}
        if isinstance(step, PartitionStep) and partition:
            return step.made_from(partition, inputs) | common
        assert isinstance(step, CorpusStep)
        return common | step.made_from(inputs)

    def current(self, step: Step) -> dict[Partition | None, Manifest]:
        """The step's results that are up to date, those that failed a check included."""
        states = {each: self.state(step, each) for each in step.partitions}
        return {
            each: state.manifest
            for each, state in states.items()
            if state.manifest and state.kind in ("fresh", "failed")
        }

    def funnels(self, site: Site, partitions: list[Partition]) -> list[DatasetFunnel]:
        """Through the last stage that is up to date in all these partitions."""
        shards = {}
        for name in ["documents", *(entry.name for entry in site.recipe.stages)]:
            current = self.current(self.step(name, site.recipe.name))
            if not current.keys() >= set(partitions):
                break
            shards[name] = [shard for each in partitions for shard in current[each].shards]
        return dataset_funnels(shards)

    def require_inputs(self, step: Step, partition: Partition | None) -> None:
        if waiting := self.held_up_by(step, partition):
            raise CorpusError(f"{named(step, partition)} cannot run. {self._mend(*waiting[0])}")

    @property
    def wanted(self) -> list[Step]:
        """What a build makes: all but the optional steps that have never been asked for."""
        return [s for s in self.steps if not s.optional or self.state(s, None).kind != "missing"]

    def materialize(self, step: Step, partition: Partition | None, runtime: Runtime) -> Manifest:
        """Runs the step unless it is done. Its inputs have to be fresh."""
        self.require_inputs(step, partition)
        if (state := self.state(step, partition)).done and state.manifest:
            return state.manifest
        self.create_stores()
        store = step.site.store
        with nullcontext() if store.trial else in_use(store.root):
            manifest = self._run(step, partition, runtime)
            if STEADY in step.checks and manifest.checks[0].passed:
                manifest.checks.append(steady(manifest.counts, state.manifest))
            manifest.made_from = self._made_from(step, partition)
            store.write_record(_record(step, partition), manifest)
        return manifest

    def _run(self, step: Step, partition: Partition | None, runtime: Runtime) -> Manifest:
        pandera()
        self.awaited = partition
        try:
            if (ahead := self.ahead.pop((step, partition), None)) and (made := ahead.result()):
                return made
            return step.compute(partition, self.inputs(step, partition), runtime)
        except SchemaError as error:
            return Manifest(
                checks=[Check(name="schema", passed=False, blocking=True, message=str(error))]
            )
        finally:
            self._forget(step, partition)

    def records_in(self, store: Store) -> set[str]:
        mine = (step for step in self.steps if step.site.store.output == store.output)
        return {_record(step, partition) for step in mine for partition in step.partitions}

    def forget(self) -> None:
        self._states.clear()

    def _forget(self, step: Step, partition: Partition | None) -> None:
        """Drops the states that running this step can have changed."""
        past_barrier = False
        for later in self.steps[self.steps.index(step) :]:
            past_barrier |= later.partitions == [None] or later.site is not step.site
            for each in later.partitions if past_barrier else [partition]:
                self._states.pop((later, each), None)

    def _mend(self, step: Step, partition: Partition | None) -> str:
        while earlier := self.held_up_by(step, partition):
            step, partition = earlier[0]
        state = self.state(step, partition)
        only = (
            f" --category {partition.category} --language {partition.language}"
            if partition and step.site is self.site
            else ""
        )
        return (
            f"{named(step, partition)} is {state.kind}: {(state.why or '').rstrip('.')}. "
            f"{'Mend that, then materialize' if state.kind == 'failed' else 'Materialize'} it, or "
            f"run: corpus build {shown(self.recipe.path)}{only}"
        )


def _record(step: Step, partition: Partition | None) -> str:
    return f"{step.site.records}/{step.name}/{partition or 'corpus'}"
