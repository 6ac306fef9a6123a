"""How recipes, steps, partitions and sources are named in Dagster."""

import re

import dagster as dg

from corpus_assets.build.step import Step
from corpus_assets.core.partitions import Partition
from corpus_assets.recipe.model import Recipe


def identifier(name: str) -> str:
    return name.replace("-", "_")


def asset_key(step: Step) -> dg.AssetKey:
    return dg.AssetKey([identifier(name) for name in step.key])


def partition_key(partition: Partition | None) -> dg.MultiPartitionKey | None:
    return partition and dg.MultiPartitionKey(partition._asdict())


def partition_of(key: str) -> Partition:
    return Partition(*key.split("|"))


def update_job_name(recipe: Recipe) -> str:
    return f"{identifier(recipe.name)}_update"


def source_keys(recipe: Recipe) -> dict[int, dg.AssetKey]:
    """For each entry of `sources`, by its number, a key named after its data set or its path. An
    entry that names a recipe has none, since that recipe's own assets stand before it."""
    names: dict[int, str] = {}
    for entry, source in enumerate(recipe.sources):
        if source.recipe:
            continue
        given = source.dataset or source.hub_dataset or source.path or "internet_archive"
        words = re.findall(r"[A-Za-z0-9]+", re.sub(r"\{(category|language)\}|^s3://", "", given))
        name = "_".join(words[-3:]) or "files"
        names[entry] = f"{name}_{entry + 1}" if name in names.values() else name
    return {n: dg.AssetKey([identifier(recipe.name), "sources", name]) for n, name in names.items()}
