"""The steps of a recipe, in an order in which they can run."""

from corpus_assets.build.accounts import AuditStep, LedgerStep
from corpus_assets.build.comparison.budget import BudgetStep
from corpus_assets.build.comparison.evaluation import EvaluationStep
from corpus_assets.build.comparison.sample import SampleStep
from corpus_assets.build.comparison.trials import TrialsStep, UntrainedStep
from corpus_assets.build.documents import DocumentsStep
from corpus_assets.build.formats import FormatStep
from corpus_assets.build.handover import HandoverStep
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
from corpus_assets.recipe.comparison import Comparison
from corpus_assets.recipe.mixture import Mixture
from corpus_assets.recipe.model import Recipe

# Each corpus's steps, by its output. A corpus comes after those that it reads.
Corpora = dict[object, list[Step]]


def steps_of(workspace: Workspace) -> list[Step]:
    recipe = workspace.recipe
    if isinstance(recipe, Comparison):
        return _comparison_steps(workspace, recipe)
    if isinstance(recipe, Mixture):
        return _mixture_steps(workspace, recipe)
    corpora: Corpora = {}
    stages = _cleaning_steps(workspace, corpora)
    documents = next(step for step in stages if isinstance(step, DocumentsStep))
    if recipe.tokens:
        stages += stage_steps(workspace, recipe.tokens, stages[-1])
    folders: list[Step] = [FormatStep(workspace, *each, stages) for each in recipe.exports.items()]
    folders.append(LedgerStep(workspace, documents, stages[-1]))
    if any(keeps_audit(each) for entry in recipe.stages for each in entry.by_scope.values()):
        folders.append(AuditStep(workspace, stages[-1]))
    earlier = [step for steps in corpora.values() for step in steps]
    return [*earlier, *stages, *folders, PublishStep(workspace, folders, stages)]


def _cleaning_steps(workspace: Workspace, corpora: Corpora) -> list[Step]:
    """The recipe's own steps. Those of the recipes that it reads are added to `corpora`."""
    recipe = workspace.recipe
    harvests = any(source.internet_archive for source in recipe.sources)
    steps: list[Step] = [HarvestStep(workspace)] if harvests else []
    steps += [
        HandoverStep(workspace, _shared(each, corpora)[-1]) for each in recipe.upstream.values()
    ]
    steps.append(DocumentsStep(workspace, steps.copy()))
    for entry in recipe.stages:
        steps += stage_steps(workspace, entry, steps[-1])
    return steps


def _shared(recipe: Recipe, corpora: Corpora) -> list[Step]:
    """A corpus has one list of steps, however many recipes and components name it."""
    if recipe.output not in corpora:
        corpora[recipe.output] = _cleaning_steps(Workspace.of(recipe), corpora)
    return corpora[recipe.output]


def _plan_steps(workspace: Workspace, mixture: Mixture, corpora: Corpora) -> list[Cleaning]:
    """Adds the mixture's steps up to its plan to `corpora`, after those of its components."""
    counted: list[list[Step]] = []
    cleanings = []
    for component in mixture.components:
        own = _shared(component.recipe, corpora)
        counted.append(component_steps(mixture, workspace, component, own[-1]))
        cut = cut_of(component)
        cleanings.append(Cleaning(component, own + counted[-1][: len(cut)], cut))
    plan = PlanStep(workspace, mixture, [steps[-1] for steps in counted])
    corpora[mixture.output] = [*(step for steps in counted for step in steps), plan]
    return cleanings


def _mixture_steps(workspace: Workspace, mixture: Mixture) -> list[Step]:
    corpora: Corpora = {}
    cleanings = _plan_steps(workspace, mixture, corpora)
    *earlier, plan = (step for steps in corpora.values() for step in steps)
    assert isinstance(plan, PlanStep)
    folders: list[Step] = [
        *(PhaseStep(name, plan) for name in mixture.phases),
        MixtureLedgerStep(plan),
    ]
    return [*earlier, plan, *folders, MixturePublishStep(plan, folders, cleanings)]


def _comparison_steps(workspace: Workspace, comparison: Comparison) -> list[Step]:
    """All but the last, which draws the result. An arm's stages after its own are left out."""
    corpora: Corpora = {}
    evaluation, samples = EvaluationStep(workspace, comparison), []
    for arm in comparison.arms:
        if isinstance(arm.recipe, Mixture):
            if arm.recipe.output not in corpora:
                _plan_steps(Workspace.of(arm.recipe), arm.recipe, corpora)
            last = corpora[arm.recipe.output][-1]
        else:
            last = next(step for step in _shared(arm.recipe, corpora) if step.name == arm.part)
        samples.append(SampleStep(workspace, comparison, arm, [last, evaluation]))
    budget = BudgetStep(workspace, comparison, samples)
    own: list[Step] = [*samples, budget, TrialsStep(budget, evaluation)]
    own += [UntrainedStep(budget, evaluation)] if comparison.training.model else []
    for step in reversed([step for steps in corpora.values() for step in steps]):
        if any(step in later.upstream for later in own):
            own.insert(0, step)
    # First, so that a fault in an evaluation file shows before any long work.
    return [evaluation, *own]
