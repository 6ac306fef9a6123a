"""Finds the corpus's duplicates, with fingerprints and links in files rather than in memory."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from corpus_assets.errors import CorpusError
from corpus_assets.stages.base import Corpus, Fit
from corpus_assets.stages.dedup.visit import FIRST_BAND, ID, TEXT, link, visit
from corpus_assets.store.manifest import Check
from corpus_assets.text.hashes import as_matrix
from corpus_assets.text.minhash import PERMUTATIONS

QUALITIES = {"high": 0, "medium": 1, "low": 2}
# Texts less similar than this are not versions of one document.
UNRELATED = 0.2
MOST_DOCUMENTS = 2**31 - 1


@dataclass(frozen=True)
class Fingerprints:
    """Every array is in priority order."""

    keys: np.ndarray
    ids: np.ndarray
    digests: np.ndarray
    signatures: np.ndarray
    thresholds: np.ndarray
    # Whether each document takes part in matching by `id`, `text` and `near`; or is `blank`.
    flags: dict[str, np.ndarray]


def find_duplicates(corpus: Corpus, max_unrelated: float) -> Fit:
    if corpus.rows > MOST_DOCUMENTS:
        raise CorpusError(f"`dedup` takes at most {MOST_DOCUMENTS:,} documents. Split the recipe.")
    prints = _gather(corpus)
    survivor, matched, scores = visit(_links(prints, corpus), prints.signatures, prints.thresholds)
    rows = np.flatnonzero(survivor >= 0)
    same_text = (prints.digests[rows] == prints.digests[survivor[rows]]).all(axis=1)
    signed = prints.signatures[rows].any(axis=1)
    found = pl.DataFrame(
        {
            "key": prints.keys[rows],
            "duplicate_of_key": prints.keys[survivor[rows]],
            "matched": matched[rows],
            "score": np.where(same_text, 1, scores[rows] * signed).astype(float),
        }
    )
    found = found.join(_ids(corpus, found["duplicate_of_key"]), on="duplicate_of_key", how="left")
    similarity = pl.format("similarity {}", pl.col("score").round(2))
    table = found.select(
        "key",
        reason=pl.col("matched").replace_strict(
            {ID: "duplicate_id", TEXT: "duplicate_text", FIRST_BAND: "duplicate_near"},
            return_dtype=pl.String,
        ),
        detail=pl.when(matched=TEXT).then(pl.lit("the same text")).otherwise(similarity),
        duplicate_of="duplicate_of",
        duplicate_of_key="duplicate_of_key",
    )
    blank = pl.DataFrame({"key": prints.keys[prints.flags["blank"]]}).with_columns(
        reason=pl.lit("empty"), detail=pl.lit("nothing but white space")
    )
    checks = [
        _no_exact_duplicates(prints, (survivor < 0) & ~prints.flags["blank"]),
        _ids_match_text(found.filter(matched=ID), max_unrelated),
    ]
    return Fit(pl.concat([table, blank], how="diagonal").sort("key"), checks)


def _on_disk(corpus: Corpus, name: str, dtype: Any, *shape: int) -> np.ndarray:
    if 0 in shape:
        return np.zeros(shape, dtype)
    return np.asarray(np.memmap(corpus.scratch / name, dtype, "w+", shape=shape))


def _priorities(corpus: Corpus) -> np.ndarray:
    """The place of each scanned document in the order of quality, file and position."""
    files = pl.Enum(list(corpus.datasets))
    packed = [np.zeros(0, np.int64)]
    for _, part in corpus.scan(["quality", "source_file", "position"]):
        quality = pl.col("quality") if "quality" in part else pl.lit(None, pl.String)
        grade = quality.replace_strict(QUALITIES, default=3, return_dtype=pl.Int64)
        file = pl.col("source_file").cast(files).to_physical().cast(pl.Int64)
        order = grade * 2**61 + file * 2**34 + pl.col("position")
        packed.append(part.select(order).to_series().to_numpy())
    places = np.empty(corpus.rows, np.int32)
    places[np.argsort(np.concatenate(packed))] = np.arange(corpus.rows, dtype=np.int32)
    return places


def _gather(corpus: Corpus) -> Fingerprints:
    rows = corpus.rows
    prints = Fingerprints(
        keys=_on_disk(corpus, "keys", np.uint64, rows),
        ids=_on_disk(corpus, "ids", np.uint64, rows, 2),
        digests=_on_disk(corpus, "digests", np.uint64, rows, 2),
        signatures=_on_disk(corpus, "signatures", np.uint8, rows, PERMUTATIONS),
        thresholds=_on_disk(corpus, "thresholds", np.float64, rows),
        flags={name: np.zeros(rows, bool) for name in ("id", "text", "near", "blank")},
    )
    datasets = pl.DataFrame(list(corpus.datasets.items()), ["source_file", "scope"], orient="row")
    places, start = _priorities(corpus), 0
    for partition, part in corpus.scan(["id", "source_file", "digest", "signature"]):
        settings = corpus.settings[partition]
        at, start = places[start : start + len(part)], start + len(part)
        blank, signed = part["digest"].is_null().to_numpy(), part["signature"].is_not_null()
        prints.keys[at] = part["key"].to_numpy()
        digests = as_matrix(part["digest"].fill_null(bytes(20)), 20)
        prints.digests[at] = digests[:, :16].copy().view(np.uint64)
        if signed.any():
            signatures = part["signature"].fill_null(bytes(PERMUTATIONS))
            prints.signatures[at] = as_matrix(signatures, PERMUTATIONS)
        if "id" in settings.by:
            part = part.join(datasets, on="source_file", how="left", maintain_order="left")
            scoped = pl.struct(
                "id", scope="scope" if settings.id_scope == "dataset" else pl.lit("")
            )
            prints.ids[at] = part.select(a=scoped.hash(1), b=scoped.hash(2)).to_numpy()
        prints.thresholds[at] = settings.threshold
        prints.flags["blank"][at] = blank
        for way in settings.by:
            prints.flags[way][at] = signed.to_numpy() if way == "near" else ~blank
    return prints


def _links(prints: Fingerprints, corpus: Corpus) -> np.ndarray:
    near = np.flatnonzero(prints.flags["near"])
    # 16 bands of 8 values find 95% of pairs at 0.8. Lower thresholds need 32 bands of 4.
    wide = len(near) == 0 or prints.thresholds[near].min() >= 0.8
    bands = prints.signatures.view(np.uint64 if wide else np.uint32).T[: None if len(near) else 0]
    earlier = _on_disk(corpus, "earlier", np.int32, FIRST_BAND + len(bands), corpus.rows)
    for channel, way, values in ((ID, "id", prints.ids), (TEXT, "text", prints.digests)):
        members = np.flatnonzero(prints.flags[way])
        link(earlier[channel], members, *values[members].T)
    for channel, band in enumerate(bands, FIRST_BAND):
        link(earlier[channel], near, band[near])
    return earlier


def _ids(corpus: Corpus, keys: pl.Series) -> pl.DataFrame:
    """The ids of the documents with these keys."""
    wanted = keys.unique().sort().to_numpy()
    found = [pl.DataFrame(schema={"key": pl.UInt64, "id": pl.String})]
    for _, part in corpus.scan(["id"]) if len(wanted) else []:
        here = part["key"].to_numpy()
        nearest = np.searchsorted(wanted, here).clip(max=len(wanted) - 1)
        found.append(part.filter(wanted[nearest] == here))
    return pl.concat(found).rename({"key": "duplicate_of_key", "id": "duplicate_of"})


def _no_exact_duplicates(prints: Fingerprints, kept: np.ndarray) -> Check:
    def repeated(among: np.ndarray) -> int:
        digests = pl.DataFrame(prints.digests[among], ["high", "low"], orient="row")
        return len(digests) - digests.n_unique()

    left = repeated(kept)
    # Where the recipe does not ask for them to go, they are worth a warning only.
    fault = left > 0 and repeated(kept & prints.flags["text"]) > 0
    message = f"{left:,} of {kept.sum():,} kept documents repeat another's text."
    if left and not fault:
        message += " Add `text` to the stage's `by` to drop them."
    return Check(name="no_exact_duplicates", passed=not left, blocking=fault, message=message)


def _ids_match_text(by_id: pl.DataFrame, max_unrelated: float) -> Check:
    unrelated = by_id.filter(pl.col("score") < UNRELATED).sort("duplicate_of")
    passed = len(unrelated) <= max_unrelated * len(by_id)
    message = (
        f"{len(unrelated):,} of {len(by_id):,} documents that share an id have unrelated text."
    )
    if not passed:
        message += (
            f" The id {unrelated['duplicate_of'][0]!r} is one. These ids do not identify documents:"
            " take `id` out of `by`, or list such files as sources with different `dataset` names."
        )
    return Check(name="ids_match_text", passed=passed, blocking=True, message=message)
