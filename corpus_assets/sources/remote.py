"""Matches a source's pattern against a listing: of an S3 prefix, or of data sets on a hub."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import PurePosixPath

from corpus_assets.readers.patterns import WILDCARD, Match, Pattern
from corpus_assets.sources import industry_corpus
from corpus_assets.sources.hubs import hub_files
from corpus_assets.sources.settings import Source
from corpus_assets.sources.source_list import SourceList
from corpus_assets.store.files import Store
from corpus_assets.store.s3 import S3Path


def remote_pattern(source: Source, meanings: Mapping[str, Mapping[str, str]]) -> Pattern:
    """Its fixed folder starts with the bucket or the data set's owner."""
    whole = (source.path or "**").removeprefix("s3://")
    return Pattern.in_listing(str(PurePosixPath(source.hub_dataset or "", whole)), meanings)


def remote_matches(recipe: SourceList, source: Source, pattern: Pattern) -> list[Match]:
    if source.hub and source.hub_dataset:
        files = {
            f"{dataset}/{file.path}": file
            for dataset in _datasets(source.hub_dataset, recipe)
            for file in hub_files(Store(recipe.output), source.hub, dataset, source.revision)
        }
        prefix = f"{pattern.fixed}/"
        return pattern.among(
            {n.removeprefix(prefix): f for n, f in files.items() if n.startswith(prefix)}
        )
    top = S3Path.parse(str(pattern.fixed))
    # A last part without wildcards names an object or a folder, and nothing beside it is listed.
    if len(pattern.parts) == 1 and not WILDCARD.search(name := pattern.parts[0]):
        named = top / name
        listing = {f"{name}/{below}": stat for below, stat in named.listing().items()}
        listing = listing or ({name: named.stat()} if named.exists() else {})
    else:
        listing = top.listing()
    found = {name: replace(top / name, listed=stat) for name, stat in listing.items()}
    output = f"{recipe.output}/"
    return pattern.among(
        {name: path for name, path in found.items() if not str(path).startswith(output)}
    )


def _datasets(name: str, recipe: SourceList) -> list[str]:
    """One for each category with a topic, if the name has `{category}`."""
    suffixes = {slug: suffix for suffix, slug in industry_corpus.SUFFIXES.items()}
    spelt = suffixes if industry_corpus.PREFIX in name else {}
    slugs = [slug for slug, category in recipe.categories.items() if category.description]
    return (
        [name.replace("{category}", spelt.get(slug, slug)) for slug in slugs]
        if "{category}" in name
        else [name]
    )
