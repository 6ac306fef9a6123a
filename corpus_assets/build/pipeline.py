"""A recipe's steps in order: tells which are up to date, and runs a step if its inputs are."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel

from corpus_assets.build.card.losses import DatasetFunnel, dataset_funnels
from corpus_assets.build.graph import steps_of
from corpus_assets.build.owner import claim, require_owner
from corpus_assets.build.runtime import Runtime
from corpus_assets.build.step import CorpusStep, Inputs, PartitionStep, Step
from corpus_assets.build.workspace import Workspace
from corpus_assets.core.counts import Check
from corpus_assets.core.errors import CorpusError
from corpus_assets.core.keys import cache_key
from corpus_assets.core.partitions import Partition
from corpus_assets.core.places import shown
from corpus_assets.recipe.against_files import check_columns, check_datasets
from corpus_assets.store.files import Store
from corpus_assets.store.locks import confirm_locks, in_use
from corpus_assets.store.manifest import Manifest
from corpus_assets.store.validation import SchemaError, pandera
from corpus_assets.text.masking import masked_error


@dataclass(frozen=True)
class State:
    kind: Literal["fresh", "stale", "missing", "failed"]
    why: str | None = None
    manifest: Manifest | None = None

    @property
    def done(self) -> bool:
        """Fresh, and with no document to try again."""
        return self.kind == "fresh" and self.why is None


class _Error(BaseModel):
    made_from: dict[str, str]
    message: str


def named(step: Step, partition: Partition | None) -> str:
    return f"`{step.name}` for {partition}" if partition else f"`{step.name}`"


class Pipeline:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace, self.recipe = workspace, workspace.recipe
        self.steps = steps_of(self.workspace)
        self._states: dict[tuple[Step, Partition | None], State] = {}
        self._lock = threading.RLock()  # partitions run in threads
        self._claimed = False
        self._made: set[tuple[Step, Partition | None]] = set()

    def step(self, name: str, recipe: str | None = None) -> Step:
        return next(step for step in self.steps if step.key == (recipe or self.recipe.name, name))

    def title(self, step: Step) -> str:
        return step.name if step.key[0] == self.recipe.name else "/".join(step.key)

    @property
    def workspaces(self) -> list[Workspace]:
        """The recipe's own workspace, then those of the recipes and components that it reads."""
        every = [
            self.workspace,
            *(step.workspace for step in self.steps if step.workspace.origin is None),
        ]
        return list({id(workspace): workspace for workspace in every}.values())

    @property
    def stages(self) -> list[Step]:
        """The steps of the funnel: `documents`, and the step in which each stage decides."""
        own = (step for step in self.steps if step.workspace.origin is None)
        return [
            step
            for step in own
            if step.name in ("documents", *(each.name for each in step.workspace.recipe.entries))
        ]

    @property
    def _owned(self) -> list[Workspace]:
        """All but the components of plain files, whose stores lie inside the mixture's."""
        own, *others = self.workspaces
        return [own, *(each for each in others if each.recipe.path != self.recipe.path)]

    def check(self) -> None:
        """Refuses a recipe that does not fit its files or its output folder."""
        for workspace in self.workspaces:
            workspace.store.check()
        for workspace in self._owned:
            require_owner(workspace.store, workspace.recipe, to_write=False)
        for workspace in self.workspaces:
            workspace.last_seen.require_volumes(workspace.found)
            check_datasets(workspace.recipe, workspace.found.files)
            check_columns(workspace.recipe, workspace.found.files)

    def create_stores(self) -> None:
        # Outer ones first, since a store is not made in a folder that already holds another.
        for workspace in sorted(self.workspaces, key=lambda each: str(each.store.output)):
            workspace.store.create()

    def claim_stores(self) -> None:
        """Creates the stores, and records in each which recipe it belongs to."""
        if not self._claimed:
            self.create_stores()
            for workspace in self._owned:
                require_owner(workspace.store, workspace.recipe)
                claim(workspace.store, workspace.recipe)
            self._claimed = True

    def take_over(self) -> None:
        """Makes the output this recipe's, whichever it belonged to."""
        self.workspace.store.create()
        claim(self.workspace.store, self.recipe)

    def prepare(self) -> None:
        self.claim_stores()
        for step in self.steps:
            step.prepare()

    def state(self, step: Step, partition: Partition | None) -> State:
        with self._lock:
            if (step, partition) not in self._states:
                self._states[step, partition] = self._find_state(step, partition)
            return self._states[step, partition]

    def note_error(self, step: Step, partition: Partition | None, message: str) -> None:
        """Keeps the error for `corpus status` and the UI, until the step's inputs change."""
        with suppress(CorpusError, OSError):
            error = _Error(made_from=self._made_from(step, partition), message=message)
            step.workspace.store.write_json(f"errors/{_manifest_name(step, partition)}", error)

    def error_of(self, step: Step, partition: Partition | None) -> str | None:
        """The error that stopped the last attempt, if the next would be given the same."""
        if self.state(step, partition).done or self.held_up_by(step, partition):
            return None
        error = step.workspace.store.read_json(f"errors/{_manifest_name(step, partition)}", _Error)
        return (
            error.message if error and error.made_from == self._made_from(step, partition) else None
        )

    def export_is_fresh(self) -> bool:
        with suppress(CorpusError):  # its sources may be gone
            return self.state(self.step("export"), None).kind == "fresh"
        return False

    def held_up_by(
        self, step: Step, partition: Partition | None
    ) -> list[tuple[Step, Partition | None]]:
        return [need for need in step.needs(partition) if self.state(*need).kind != "fresh"]

    def _find_state(self, step: Step, partition: Partition | None) -> State:
        name = _manifest_name(step, partition)
        if (manifest := step.workspace.store.read_json(name, Manifest)) is None:
            return State("missing", "it has not been built")
        if waiting := self.held_up_by(step, partition):
            return State(
                "stale", f"{named(*waiting[0])} is {self.state(*waiting[0]).kind}", manifest
            )
        now = self._made_from(step, partition)
        if changed := [what for what in now if manifest.made_from.get(what) != now[what]]:
            return State("stale", f"{changed[0]} changed", manifest)
        if manifest.unsettled and (step, partition) not in self._made:
            return State("stale", "a file that it uses changed while it ran", manifest)
        # On S3, checking the files that were just written would cost a request for each.
        files = [] if (step, partition) in self._made else manifest.all_files
        if damaged := step.workspace.store.damaged(name, files, step.workspace.table_stats):
            return State("stale", f"{damaged.path} is missing or damaged", manifest)
        if failed := [check for check in manifest.checks if check.blocks]:
            return State("failed", f"check `{failed[0].name}`: {failed[0].message}", manifest)
        pending = manifest.counts.pending
        return State(
            "fresh", f"{pending:,} documents will be tried again" if pending else None, manifest
        )

    def inputs(self, step: Step, partition: Partition | None) -> Inputs:
        found = {
            (step.input_name(need), each): self.state(need, each).manifest
            for need, each in step.needs(partition)
        }
        return {name: manifest for name, manifest in found.items() if manifest}

    def _made_from(self, step: Step, partition: Partition | None) -> dict[str, str]:
        inputs = self.inputs(step, partition)
        versions = [(name, manifest.version) for name, manifest in inputs.items()]
        common = {"its input": cache_key(versions), "its masking": str(step.workspace.store.masks)}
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

    def funnels(self, workspace: Workspace, partitions: list[Partition]) -> list[DatasetFunnel]:
        """Each data set's counts, up to the last stage that is current in all these partitions."""
        shards = {}
        for name in ["documents", *(entry.name for entry in workspace.recipe.stages)]:
            # A comparison has no step for a stage that comes after its arms'.
            steps = (step for step in self.steps if step.key == (workspace.recipe.name, name))
            current = next(map(self.current, steps), {})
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
        self.claim_stores()
        store = step.workspace.store
        # Taken before the work, so that an input which changes meanwhile makes the result stale.
        made_from = self._made_from(step, partition)
        with in_use(store.root), self._changing(step, partition):
            manifest = self._run(step, partition, runtime)
            if all(check.passed for check in manifest.checks if check.name == "schema"):
                manifest.checks += step.compared(partition, manifest, state.manifest)
            manifest.made_from = made_from | manifest.made_from
            confirm_locks()
            store.write_json(_manifest_name(step, partition), manifest)
            self._made.add((step, partition))
        return manifest

    def _run(self, step: Step, partition: Partition | None, runtime: Runtime) -> Manifest:
        pandera()
        try:
            return step.compute(partition, self.inputs(step, partition), runtime)
        except SchemaError as error:
            message = masked_error(str(error)) if step.workspace.store.masks else str(error)
            return Manifest(
                checks=[Check(name="schema", passed=False, blocking=True, message=message)]
            )
        except CorpusError as error:
            # Dagster would log the error that this one replaced, which may quote a document.
            error.__context__ = None
            raise

    def has_made(self, step: Step, partition: Partition | None) -> bool:
        """Whether this build ran the step, and did not just find its result."""
        return (step, partition) in self._made

    def manifest_names(self, store: Store) -> set[str]:
        mine = (step for step in self.steps if step.workspace.store.output == store.output)
        return {_manifest_name(step, partition) for step in mine for partition in step.partitions}

    def forget(self) -> None:
        self._states.clear()
        for workspace in (each for each in self.workspaces if each.recipe.upstream):
            workspace.look_again()

    @contextmanager
    def _changing(self, step: Step, partition: Partition | None) -> Iterator[None]:
        """Afterwards, clears the cached states that running this step may have changed."""
        try:
            yield
        finally:
            with self._lock:
                past_barrier = False
                for later in self.steps[self.steps.index(step) :]:
                    past_barrier |= (
                        later.partitions == [None] or later.workspace is not step.workspace
                    )
                    for each in later.partitions if past_barrier else [partition]:
                        self._states.pop((later, each), None)

    def _mend(self, step: Step, partition: Partition | None) -> str:
        while earlier := self.held_up_by(step, partition):
            step, partition = earlier[0]
        state = self.state(step, partition)
        only = (
            f" --category {partition.category} --language {partition.language}"
            if partition and step.workspace is self.workspace
            else ""
        )
        return (
            f"{named(step, partition)} is {state.kind}: {(state.why or '').rstrip('.')}. "
            f"{'Mend that, then materialize' if state.kind == 'failed' else 'Materialize'} it, or "
            f"run: corpus build {shown(self.recipe.path)}{only}"
        )


def _manifest_name(step: Step, partition: Partition | None) -> str:
    return f"{step.workspace.manifests}/{step.name}/{partition or 'corpus'}"
