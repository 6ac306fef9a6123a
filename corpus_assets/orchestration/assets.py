"""Turns recipes into Dagster definitions: an asset, with its checks, for each step."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import dagster as dg

from corpus_assets.build.step import PartitionStep, Step
from corpus_assets.core.errors import CorpusError, in_words
from corpus_assets.core.partitions import Partition
from corpus_assets.orchestration import resources as default
from corpus_assets.orchestration.abandoned import abandoned_runs
from corpus_assets.orchestration.metadata import check_result, metadata_of, standing_metadata
from corpus_assets.orchestration.reruns import rerun_definitions
from corpus_assets.recipe.load import load_recipe
from corpus_assets.recipe.model import Recipe
from corpus_assets.report.step import pipeline_of


def build_definitions(
    recipes: Sequence[Recipe | str | Path], resources: Mapping[str, Any] | None = None
) -> dg.Definitions:
    loaded = [each if isinstance(each, Recipe) else load_recipe(each) for each in recipes]
    owners: dict[str, object] = {}
    steps: dict[dg.AssetKey, tuple[Recipe, Step]] = {}
    for recipe in loaded:
        pipeline = pipeline_of(recipe)
        for each in (workspace.recipe for workspace in pipeline.workspaces):
            if owners.setdefault(_identifier(each.name), each.output) != each.output:
                raise CorpusError(f"Two recipes are named `{each.name}`. Change one's `name`.")
        # A corpus may also be a mixture's component. Its assets are still defined only once.
        steps = {asset_key(step): (recipe, step) for step in pipeline.steps} | steps
    with warnings.catch_warnings():
        # Partitioned checks are a preview feature, which is why Dagster's version is pinned.
        warnings.simplefilter("ignore", dg.PreviewWarning)
        assets = [_asset(recipe, step) for recipe, step in steps.values()]
        reruns = [
            rerun_definitions(recipe, name)
            for name, recipe in {_identifier(each.name): each for each in loaded}.items()
        ]
    return dg.Definitions(
        assets=assets,
        jobs=[job for each in reruns for job in each["jobs"]],
        schedules=[schedule for each in reruns for schedule in each["schedules"]],
        sensors=[abandoned_runs, *(sensor for each in reruns for sensor in each["sensors"])],
        resources={"runner": default.runner, "vllm": default.vllm, **(resources or {})},
        # Steps spread their own shards over the cores; a process for each would only cost time.
        executor=dg.in_process_executor,
    )


def _identifier(name: str) -> str:
    return name.replace("-", "_")


def asset_key(step: Step) -> dg.AssetKey:
    return dg.AssetKey([_identifier(name) for name in step.key])


def partition_key(partition: Partition | None) -> dg.MultiPartitionKey | None:
    return partition and dg.MultiPartitionKey(partition._asdict())


def _asset(recipe: Recipe, step: Step) -> dg.AssetsDefinition:
    key, partitions = asset_key(step), None
    if isinstance(step, PartitionStep):
        partitions = dg.MultiPartitionsDefinition(
            {
                "category": dg.StaticPartitionsDefinition(list(step.workspace.recipe.categories)),
                "language": dg.StaticPartitionsDefinition(step.workspace.recipe.languages),
            }
        )

    @dg.asset(
        key=key,
        group_name=key.path[0],
        description=step.description,
        deps=[asset_key(each) for each in step.upstream],
        partitions_def=partitions,
        pool=step.pool,
        metadata=standing_metadata(step),
        # A check blocks only where its result has the severity of an error.
        check_specs=[
            dg.AssetCheckSpec(
                name, asset=key, description=about, blocking=True, partitions_def=partitions
            )
            for name, about in step.checks.items()
        ],
        required_resource_keys={"runner"},
    )
    def asset(context: dg.AssetExecutionContext) -> Iterator[Any]:
        yield from _materialize(context, recipe, *step.key)

    return asset


def _materialize(
    context: dg.AssetExecutionContext, recipe: Recipe, owner: str, name: str
) -> Iterator[Any]:
    opener: default.Opener = context.resources.runner
    try:
        pipeline, runtime = opener(recipe)
        step, partition = pipeline.step(name, owner), None
        if isinstance(step, PartitionStep):
            partition = Partition(**context.multi_partition_key.keys_by_dimension)
        manifest = pipeline.materialize(step, partition, runtime)
    except (CorpusError, OSError) as error:
        raise dg.Failure(in_words(error), allow_retries=False) from error
    results = [check_result(check) for check in manifest.checks]
    if len(results) < len(step.checks):  # the schema failed, so nothing was published
        yield from results
        raise dg.Failure(manifest.checks[0].message, allow_retries=False)
    yield dg.MaterializeResult(
        metadata=metadata_of(manifest, partition is not None),
        data_version=dg.DataVersion(manifest.version),
        check_results=results,
    )
