"""Finds the relatives of held-out documents: their rewrites, their originals, and the other
rewrites of those. Two documents are related if they descend from one text."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from corpus_assets.readers.exported import version_around
from corpus_assets.store.paths import read_whole
from corpus_assets.store.s3 import S3Path
from corpus_assets.store.versions import INDEX

if TYPE_CHECKING:
    from corpus_assets.build.mixture.layout import Part

LINKS = {"text_hash": pl.UInt64, "exported_hash": pl.UInt64, "validation": pl.Boolean}


def with_relatives(is_held: np.ndarray, parts: list["Part"]) -> np.ndarray:
    """`is_held` has a value for each document of the parts, in order. So has the result."""
    links = pl.concat([pl.DataFrame(schema=LINKS), *_links_of_versions(parts)])
    by_part = np.split(is_held, np.cumsum([part.shard.counts.rows_out for part in parts])[:-1])
    held = [links.filter("validation")["exported_hash"]]
    held += [
        part.read("ancestry")["ancestry"].filter(mine).explode()
        for part, mine in zip(parts, by_part, strict=False)
        if mine.any()
    ]
    if (hashes := pl.concat(held)).is_empty():
        return is_held
    for known, other in (("exported_hash", "text_hash"), ("text_hash", "exported_hash")):
        hashes = pl.concat([hashes, links.filter(pl.col(known).is_in(hashes.implode()))[other]])
    # A rewrite lists all that it descends from, so one step reaches every relative.
    related = [np.zeros(0, bool)]
    for part in parts:
        ancestry = part.read("ancestry")["ancestry"]
        sizes = ancestry.list.len().to_numpy().astype(np.int64)
        found = ancestry.explode().is_in(hashes.implode()).to_numpy()
        related.append(np.logical_or.reduceat(found, np.cumsum(sizes) - sizes))
    return np.concatenate(related)


def _links_of_versions(parts: list["Part"]) -> Iterator[pl.DataFrame]:
    """A version's files have only the cleaned texts, and its held-out ones are not read. Its index
    knows each text as it was before cleaning, and which were held out."""
    workspaces = {id(part.workspace): part.workspace for part in parts}.values()
    files = (file for each in workspaces for file in each.found.files if file.checksum)
    folders = {file.path.parent for file in files if isinstance(file.path, Path | S3Path)}
    versions = {found[0].folder for found in map(version_around, folders) if found}
    for folder in versions:
        index = pl.read_parquet(read_whole(folder / INDEX), columns=list(LINKS))
        yield index.filter(pl.col("validation") | (pl.col("text_hash") != pl.col("exported_hash")))
