"""The steps of a recipe, in an order in which they can run."""

from corpus_assets.mixture.phase import PhaseStep
from corpus_assets.mixture.publish import MixtureLedgerStep, MixturePublishStep
from corpus_assets.mixture.steps import PlanStep, component_steps
from corpus_assets.recipe.mixture import Mixture
from corpus_assets.steps.base import Site, Step
from corpus_assets.steps.documents import DocumentsStep
from corpus_assets.steps.formats import FormatStep
from corpus_assets.steps.harvest import HarvestStep
from corpus_assets.steps.publish import PublishStep
from corpus_assets.steps.records import AuditStep, LedgerStep
from corpus_assets.steps.report import ReportStep
from corpus_assets.steps.stage import stage_steps


def steps_of(site: Site) -> list[Step]:
    recipe = site.recipe
    if isinstance(recipe, Mixture):
        return _mixture_steps(site, recipe)
    stages = _cleaning_steps(site)
    documents = next(step for step in stages if isinstance(step, DocumentsStep))
    if recipe.tokens:
        stages += stage_steps(site, recipe.tokens, stages[-1])
    folders: list[Step] = [FormatStep(site, export, stages) for export in recipe.exports]
    folders.append(LedgerStep(site, documents, stages[-1]))
    if any(each.keeps_audit for entry in recipe.stages for each in entry.by_scope.values()):
        folders.append(AuditStep(site, stages[-1]))
    return [*stages, *folders, PublishStep(site, folders, stages), ReportStep(site, stages)]


def _cleaning_steps(site: Site) -> list[Step]:
    harvests = any(source.internet_archive for source in site.recipe.sources)
    steps: list[Step] = [HarvestStep(site)] if harvests else []
    steps.append(DocumentsStep(site, steps.copy()))
    for entry in site.recipe.stages:
        steps += stage_steps(site, entry, steps[-1])
    return steps


def _mixture_steps(site: Site, mixture: Mixture) -> list[Step]:
    corpora: dict[object, list[Step]] = {}
    counted: list[list[Step]] = []
    for component in mixture.components:
        if (output := component.recipe.output) not in corpora:
            corpora[output] = _cleaning_steps(Site(component.recipe))
        counted.append(component_steps(mixture, site, component, corpora[output][-1]))
    plan = PlanStep(site, mixture, [steps[-1] for steps in counted])
    folders: list[Step] = [
        *(PhaseStep(name, plan) for name in mixture.phases),
        MixtureLedgerStep(plan),
    ]
    earlier = [step for steps in [*corpora.values(), *counted] for step in steps]
    return [*earlier, plan, *folders, MixturePublishStep(plan, folders)]
