"""Turns recipes into Dagster definitions: an asset, with its checks, for each step."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import dagster as dg

from corpus_assets.build.documents import DocumentsStep
from corpus_assets.build.step import PartitionStep, Step
from corpus_assets.core.errors import CorpusError
from corpus_assets.orchestration import patches
from corpus_assets.orchestration.abandoned import abandoned_runs
from corpus_assets.orchestration.events import UP_TO_DATE, UP_TO_DATE_ABOUT
from corpus_assets.orchestration.materializing import materialize
from corpus_assets.orchestration.metadata import standing_metadata
from corpus_assets.orchestration.names import asset_key, identifier, source_keys, update_job_name
from corpus_assets.orchestration.reruns import schedules_of, sensors_of
from corpus_assets.orchestration.resources import DEFAULTS
from corpus_assets.orchestration.session import Load
from corpus_assets.orchestration.update import RESOURCES, update_job
from corpus_assets.recipe.comparison import load_any
from corpus_assets.recipe.model import Recipe
from corpus_assets.report.step import pipeline_of


def build_definitions(
    recipes: Sequence[Recipe | str | Path], resources: Mapping[str, Any] | None = None
) -> dg.Definitions:
    """A recipe that is given by its path is read again by every run, sensor and schedule."""
    patches.sleep_while_waiting_for_a_slot()
    patches.print_only_warnings()
    loaded: dict[str, tuple[Recipe, Load]] = {}
    owners: dict[str, object] = {}
    steps: dict[dg.AssetKey, tuple[Load, Step]] = {}
    sources: dict[dg.AssetKey, dg.AssetSpec] = {}
    for given in recipes:
        recipe = given if isinstance(given, Recipe) else load_any(given)
        load: Load = partial(_itself if given is recipe else _from_disk, recipe)
        loaded[update_job_name(recipe)] = recipe, load
        pipeline = pipeline_of(recipe)
        for each in (workspace.recipe for workspace in pipeline.workspaces):
            if owners.setdefault(identifier(each.name), each.output) != each.output:
                raise CorpusError(f"Two recipes are named `{each.name}`. Change one's `name`.")
            sources |= {spec.key: spec for spec in _sources(each)}
        # A corpus may also be a mixture's component. Its assets are still defined only once.
        steps = {asset_key(step): (load, step) for step in pipeline.steps} | steps
    with warnings.catch_warnings():
        # Partitioned checks are a preview feature, which is why Dagster's version is pinned.
        warnings.simplefilter("ignore", dg.PreviewWarning)
        warnings.simplefilter("ignore", dg.BetaWarning)
        assets = [_asset(load, step) for load, step in steps.values()]
    return dg.Definitions(
        assets=[*assets, *sources.values()],
        jobs=[update_job(name, load) for name, (_, load) in loaded.items()],
        schedules=[schedule for each in loaded.values() for schedule in schedules_of(*each)],
        sensors=[
            abandoned_runs,
            *(sensor for each in loaded.values() for sensor in sensors_of(*each)),
        ],
        resources={**DEFAULTS, **(resources or {})},
        # Steps spread their own shards over the cores; a process for each would only cost time.
        executor=dg.in_process_executor,
    )


def _itself(recipe: Recipe) -> Recipe:
    return recipe


def _from_disk(recipe: Recipe) -> Recipe:
    return load_any(recipe.path)


def _sources(recipe: Recipe) -> Iterator[dg.AssetSpec]:
    for entry, key in source_keys(recipe).items():
        source = recipe.sources[entry]
        place = " ".join(filter(None, [source.hub_dataset, source.path])) or "the Internet Archive"
        about = {"from": dg.MetadataValue.text(place)}
        yield dg.AssetSpec(key, group_name=key.path[0], description="Source files.", metadata=about)


def _asset(load: Load, step: Step) -> dg.AssetsDefinition:
    key, recipe, partitions = asset_key(step), step.workspace.recipe, None
    if isinstance(step, PartitionStep):
        every = [each._asdict() for each in recipe.partitions]
        partitions = dg.MultiPartitionsDefinition(
            {
                name: dg.StaticPartitionsDefinition(
                    list(dict.fromkeys(each[name] for each in every))
                )
                for name in every[0]
            }
        )
    checks = [
        dg.AssetCheckSpec(
            name,
            asset=key,
            description=about,
            blocking=not about.startswith("Warns"),
            partitions_def=partitions,
        )
        for name, about in step.checks.items()
    ]
    sources = list(source_keys(recipe).values()) if isinstance(step, DocumentsStep) else []

    @dg.asset(  # type: ignore[call-overload]
        key=key,
        group_name=key.path[0],
        description=step.description,
        deps=[*map(asset_key, step.upstream), *sources],
        partitions_def=partitions,
        backfill_policy=dg.BackfillPolicy.single_run() if partitions else None,
        pool=step.pool,
        metadata=standing_metadata(step),
        check_specs=[
            dg.AssetCheckSpec(UP_TO_DATE, asset=key, description=UP_TO_DATE_ABOUT),
            *checks,
        ],
        required_resource_keys=RESOURCES,
        output_required=False,
        dagster_type=dg.Nothing,
    )
    def asset(context: dg.AssetExecutionContext) -> Iterator[Any]:
        yield from materialize(context.op_execution_context, load, step)

    return asset
