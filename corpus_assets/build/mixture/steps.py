"""The steps that lead to a mixture's plan: each component's tokens and pieces, then the plan."""

from dataclasses import replace

from corpus_assets.build import checks
from corpus_assets.build.mixture.layout import PLAN, Layout, Part, lay_out, ways_of
from corpus_assets.build.mixture.pieces import Pieces, splittings
from corpus_assets.build.runtime import Runtime
from corpus_assets.build.stage import stage_steps
from corpus_assets.build.step import CorpusStep, Inputs, Step
from corpus_assets.build.workspace import Workspace
from corpus_assets.core.counts import Counts
from corpus_assets.core.keys import cache_key
from corpus_assets.core.partitions import Partition
from corpus_assets.core.stage import Stage
from corpus_assets.mixture.figures import PlanFigures
from corpus_assets.recipe.mixture import Component, Mixture
from corpus_assets.recipe.model import StageEntry
from corpus_assets.stages.tokens import Tokens
from corpus_assets.stages.truncate import Truncate
from corpus_assets.store.manifest import Manifest
from corpus_assets.store.validation import validated

VERSION = 4


def component_steps(
    mixture: Mixture, workspace: Workspace, component: Component, last: Step
) -> list[Step]:
    """The steps that count a component's tokens and pieces. They write to the component's store, so
    mixtures with the same tokenizer share the results."""
    recipe = replace(
        component.recipe,
        name=mixture.name,
        tokenizer=workspace.tokenizer.location,
        framing=mixture.framing,
    )
    shared = Workspace(
        recipe, last.workspace.store, f"manifests/{mixture.name}.mixture", last.workspace
    )
    steps = [last]
    for entry in [
        *cut_of(component),
        _entry(component, "tokens", Tokens()),
        _entry(component, "pieces", Pieces(ways=splittings(mixture.exports))),
    ]:
        steps += stage_steps(shared, entry, steps[-1])
    return steps[1:]


def cut_of(component: Component) -> list[StageEntry]:
    """The stage that applies the component's `max_chars`, if it has one."""
    limit = component.max_chars
    return [_entry(component, "cut", Truncate(max_chars=limit))] if limit else []


def _entry(component: Component, kind: str, stage: Stage) -> StageEntry:
    return StageEntry.everywhere(f"{component.name}_{kind}", stage, component.partitions)


class PlanStep(CorpusStep):
    def __init__(self, workspace: Workspace, mixture: Mixture, components: list[Step]) -> None:
        description = "What is held out, and the order of each phase's documents."
        description += counted_in(mixture)
        super().__init__(workspace, "plan", description, PLAN, checks.SCHEMA, components)
        self.mixture = mixture

    def needs(self, partition: Partition | None) -> list[tuple[Step, Partition | None]]:
        pairs = zip(self.upstream, self.mixture.components, strict=True)
        return [(step, each) for step, component in pairs for each in component.partitions]

    def made_from(self, inputs: Inputs) -> dict[str, str]:
        mixture = self.mixture
        epochs = [(each.name, each.max_epochs) for each in mixture.components]
        exports = list(mixture.exports.items())
        settings = VERSION, epochs, mixture.phases, mixture.validation, mixture.seed, exports
        return {"its settings": cache_key(settings)}

    def parts(self, inputs: Inputs, with_empty: bool = False) -> list[Part]:
        return [
            Part(self.upstream.index(step), step.workspace, partition, shard)
            for step, partition in self.needs(None)
            for shard in inputs[step.name, partition].shards
            if partition and (shard.counts.rows_out or with_empty)
        ]

    def layouts(self, inputs: Inputs) -> list[Layout]:
        return lay_out(self.mixture, self.parts(inputs, with_empty=True))

    def run(self, inputs: Inputs, runtime: Runtime) -> Manifest:
        """The manifest's files are a table for each phase of the first layout, then of the next."""
        layouts = self.layouts(inputs)
        tables = (layout.table(phase) for layout in layouts for phase in self.mixture.phases)
        documents = sum(part.shard.counts.rows_out for part in self.parts(inputs))
        plans = [layout.figures for layout in layouts]
        figures: dict[str, float] = {}
        for plan in plans:
            figures |= of_plan({"tokens": plan.tokens}, plan, plans)
        return Manifest(
            files=[self.workspace.store.write_table(validated(table, PLAN)) for table in tables],
            counts=Counts(
                rows_in=documents,
                chars_in=sum(part.shard.counts.chars_out for part in self.parts(inputs)),
                rows_out=sum(p.documents for p in plans[0].phases.values()),
            ),
            checks=[checks.SCHEMA_HOLDS],
            figures=figures,
            details=[plan.model_dump() for plan in plans],
        )


def of_plan(
    figures: dict[str, float], plan: PlanFigures, plans: list[PlanFigures]
) -> dict[str, float]:
    """Where the exports have several plans, each figure's name says which exports it is of."""
    suffix = f" ({plan.label})" if len(plans) > 1 else ""
    return {name + suffix: value for name, value in figures.items()}


def counted_in(mixture: Mixture) -> str:
    """Ends an asset's description. Dagster has one row count for it, however many plans it has."""
    first = next(iter(mixture.exports))
    return f" Rows and characters are counted in `{first}`." if len(ways_of(mixture)) > 1 else ""


def figures_of(plan: Manifest) -> list[PlanFigures]:
    return [PlanFigures.model_validate(each) for each in plan.details]
