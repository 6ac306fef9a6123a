"""The steps of a recipe, in an order in which they can run."""

from corpus_assets.build.accounts import AuditStep, LedgerStep
from corpus_assets.build.documents import DocumentsStep
from corpus_assets.build.formats import FormatStep
from corpus_assets.build.harvest import HarvestStep
from corpus_assets.build.mixture.cleaning import Cleaning
from corpus_assets.build.mixture.phase import PhaseStep
from corpus_assets.build.mixture.publish import MixtureLedgerStep, MixturePublishStep
from corpus_assets.build.mixture.steps import PlanStep, component_steps, cut_of
from corpus_assets.build.publish import PublishStep
from corpus_assets.build.stage import stage_steps
from corpus_assets.build.step import Step
from corpus_assets.build.workspace import Workspace
from corpus_assets.core.stage import keeps_audit
from corpus_assets.recipe.mixture import Mixture


def steps_of(workspace: Workspace) -> list[Step]:
    recipe = workspace.recipe
    if isinstance(recipe, Mixture):
        return _mixture_steps(workspace, recipe)
    stages = _cleaning_steps(workspace)
    documents = next(step for step in stages if isinstance(step, DocumentsStep))
    if recipe.tokens:
        stages += stage_steps(workspace, recipe.tokens, stages[-1])
    folders: list[Step] = [FormatStep(workspace, *each, stages) for each in recipe.exports.items()]
    folders.append(LedgerStep(workspace, documents, stages[-1]))
    if any(keeps_audit(each) for entry in recipe.stages for each in entry.by_scope.values()):
        folders.append(AuditStep(workspace, stages[-1]))
    return [*stages, *folders, PublishStep(workspace, folders, stages)]


def _cleaning_steps(workspace: Workspace) -> list[Step]:
    harvests = any(source.internet_archive for source in workspace.recipe.sources)
    steps: list[Step] = [HarvestStep(workspace)] if harvests else []
    steps.append(DocumentsStep(workspace, steps.copy()))
    for entry in workspace.recipe.stages:
        steps += stage_steps(workspace, entry, steps[-1])
    return steps


def _mixture_steps(workspace: Workspace, mixture: Mixture) -> list[Step]:
    corpora: dict[object, list[Step]] = {}
    counted: list[list[Step]] = []
    cleanings = []
    for component in mixture.components:
        if (output := component.recipe.output) not in corpora:
            corpora[output] = _cleaning_steps(Workspace.of(component.recipe))
        counted.append(component_steps(mixture, workspace, component, corpora[output][-1]))
        cut = cut_of(component)
        cleanings.append(Cleaning(component, corpora[output] + counted[-1][: len(cut)], cut))
    plan = PlanStep(workspace, mixture, [steps[-1] for steps in counted])
    folders: list[Step] = [
        *(PhaseStep(name, plan) for name in mixture.phases),
        MixtureLedgerStep(plan),
    ]
    earlier = [step for steps in [*corpora.values(), *counted] for step in steps]
    return [*earlier, plan, *folders, MixturePublishStep(plan, folders, cleanings)]
