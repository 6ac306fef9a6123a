"""Finds the corpus's duplicates, with fingerprints and links in files rather than in memory."""

from typing import Any

import numpy as np
import polars as pl

from corpus_assets.core.corpus_stage import Fit, Measurements
from corpus_assets.core.counts import Check
from corpus_assets.stages.dedup import pages, paragraphs, scans
from corpus_assets.stages.dedup.known import SAME_TEXT, already_known
from corpus_assets.stages.dedup.visit import FIRST_BAND, ID, TEXT, visit
from corpus_assets.stages.fingerprints import Gathered, bands, gather, links, on_disk

# Texts less similar than this are not versions of one document.
UNRELATED = 0.2
FEW_MATCHES = 10
REASONS = {ID: "duplicate_id", TEXT: "duplicate_text", FIRST_BAND: "duplicate_near"}


def find_duplicates(
    measurements: Measurements, max_unrelated: float, schema: dict[str, Any]
) -> Fit:
    prints = gather(measurements)
    ids, thresholds, asks = _settings(prints)
    present, nobody = ~prints.blank, np.zeros(measurements.rows, bool)
    known = already_known(prints, asks["near"] & prints.signed, thresholds)
    present[known["row"].to_numpy()] = False

    def matches(by_id: np.ndarray, by_text: np.ndarray, near: np.ndarray) -> pl.DataFrame:
        near = near & prints.signed
        channels = [(ids, by_id), (prints.digests, by_text)]
        channels += bands(prints.signatures, near, thresholds[near].min(initial=1))
        earlier = links(measurements, "earlier", channels)
        return _matches(prints, *visit(earlier, prints.signatures, thresholds))

    found = matches(asks["id"] & present, asks["text"] & present, asks["near"] & present)
    kept = present.copy()
    kept[found["row"].to_numpy()] = False
    if asks["scan"].any():
        survivor, scores = scans.matches(prints, asks["scan"] & kept)
        rescans = _matches(prints, survivor, np.full(len(kept), FIRST_BAND, np.uint8), scores)
        found = pl.concat([found, rescans])
        kept[rescans["row"].to_numpy()] = False
    similarity = pl.format("similarity {}", pl.col("score").round(2))
    tables = [
        _known_rows(prints, known),
        found.select(
            "key",
            "duplicate_of",
            "duplicate_of_key",
            reason=pl.col("matched").replace_strict(REASONS, return_dtype=pl.String),
            detail=pl.when(matched=TEXT).then(pl.lit("the same text")).otherwise(similarity),
        ),
        pl.DataFrame({"key": prints.keys[prints.blank]}).with_columns(
            reason=pl.lit("empty"), detail=pl.lit("nothing but white space")
        ),
    ]
    figures = {"repeated_documents": len(found.filter(pl.col("score") == 1))}
    if any(measurements.others.values()):
        figures["already_in_another_corpus"] = len(known)
    if (counted := asks["report near"] & ~asks["near"]).any():
        close = matches(nobody, nobody, counted & kept)
        words = pl.format("kept, though near to {}: {}", "duplicate_of", similarity)
        tables.append(close.select("key", detail=words))
        figures["near_duplicates_kept"] = len(close)
    table = pl.concat(tables, how="diagonal")
    if (asks["paragraph"] | asks["report paragraph"]).any():
        repeats = paragraphs.repeats(prints, kept)
        figures["repeated_paragraphs"] = int(repeats["repeats"].list.len().sum())
        going = repeats.filter(asks["paragraph"][repeats["row"].to_numpy()]).drop("row")
        table = table.join(going, on="key", how="full", coalesce=True)
    if asks["report page"].any():
        figures |= pages.count_similar(prints, kept, thresholds)
    checks = [
        _no_exact_duplicates(prints, kept, asks["text"]),
        _ids_match_text(found.filter(matched=ID), max_unrelated),
    ]
    return Fit(table.match_to_schema(schema, missing_columns="insert").sort("key"), checks, figures)


def _known_rows(prints: Gathered, known: pl.DataFrame) -> pl.DataFrame:
    same, score = pl.col("score") == SAME_TEXT, pl.col("score").clip(upper_bound=0.99).round(2)
    return known.select(
        "duplicate_of",
        key=pl.Series(prints.keys[known["row"].to_numpy()]),
        reason=pl.when(same).then(pl.lit(REASONS[TEXT])).otherwise(pl.lit(REASONS[FIRST_BAND])),
        detail=pl.when(same)
        .then(pl.format("the same text as {}", "place"))
        .otherwise(pl.format("similarity {} to {}", score, "place")),
    )


def _settings(prints: Gathered) -> tuple[np.ndarray, np.ndarray, dict[str, np.ndarray]]:
    """For each document: its scoped id, its threshold, and which ways its partition asks for."""
    measurements = prints.measurements
    ids = on_disk(measurements, "ids", np.uint64, measurements.rows, 2)
    thresholds = on_disk(measurements, "thresholds", np.float64, measurements.rows)
    ways = ["id", "text", "near", "scan", "paragraph"]
    ways += ["report near", "report paragraph", "report page"]
    asks = {way: np.zeros(measurements.rows, bool) for way in ways}
    datasets = pl.DataFrame(
        list(measurements.datasets.items()), ["source_file", "scope"], orient="row"
    )
    by_id = any("id" in settings.by for settings in measurements.settings.values())
    for at, settings, part in prints.scan(["id", "source_file"] if by_id else []):
        thresholds[at] = settings.threshold
        for way in [*settings.by, *(f"report {way}" for way in settings.report)]:
            asks[way][at] = True
        if "id" in settings.by:
            part = part.join(datasets, on="source_file", how="left", maintain_order="left")
            scoped = pl.struct(
                "id", scope="scope" if settings.id_scope == "dataset" else pl.lit("")
            )
            ids[at] = part.select(a=scoped.hash(1), b=scoped.hash(2)).to_numpy()
    return ids, thresholds, asks


def _matches(
    prints: Gathered, survivor: np.ndarray, matched: np.ndarray, scores: np.ndarray
) -> pl.DataFrame:
    rows = np.flatnonzero(survivor >= 0)
    same_text = (prints.digests[rows] == prints.digests[survivor[rows]]).all(axis=1)
    found = pl.DataFrame(
        {
            "row": rows,
            "key": prints.keys[rows],
            "duplicate_of_key": prints.keys[survivor[rows]],
            "matched": matched[rows],
            "score": np.where(
                same_text, 1, scores[rows].clip(max=0.99) * prints.signed[rows]
            ).astype(float),
        }
    )
    involved = np.zeros(len(survivor), bool)
    involved[rows] = involved[survivor[rows]] = True
    parts = [pl.DataFrame(schema={"key": pl.UInt64, "id": pl.String, "source_file": pl.String})]
    if len(rows):
        parts += [part.filter(involved[at]) for at, _, part in prints.scan(["id", "source_file"])]
    names = pl.concat(parts)
    survivors = names.select(duplicate_of_key="key", duplicate_of="id")
    return found.join(survivors, on="duplicate_of_key").join(names.drop("id"), on="key")


def _no_exact_duplicates(prints: Gathered, kept: np.ndarray, by_text: np.ndarray) -> Check:
    def repeated(among: np.ndarray) -> int:
        digests = pl.DataFrame(prints.digests[among], ["high", "low"], orient="row")
        return len(digests) - digests.n_unique()

    left = repeated(kept)
    # Where the recipe does not ask for them to go, they are worth a warning only.
    fault = left > 0 and repeated(kept & by_text) > 0
    message = f"{left:,} of {kept.sum():,} kept documents repeat another's text."
    if left and not fault:
        message += " Add `text` to the stage's `by` to drop them."
    return Check(name="no_exact_duplicates", passed=not left, blocking=fault, message=message)


def _ids_match_text(by_id: pl.DataFrame, max_unrelated: float) -> Check:
    """File by file too, or the true duplicates of some files would hide the clashes of another."""
    unrelated = pl.col("score") < UNRELATED
    files = by_id.group_by("source_file").agg(share=unrelated.mean(), matches=pl.len())
    clashing = files.filter(pl.col("share") > max_unrelated, pl.col("matches") >= FEW_MATCHES)
    found = by_id.filter(unrelated).sort("source_file", "duplicate_of")
    blocking = len(found) > max_unrelated * len(by_id) or len(clashing) > 0
    message = f"{len(found):,} of {len(by_id):,} documents that share an id have unrelated text."
    if len(found):
        message += (
            f" One is {found['duplicate_of'][0]!r} in {found['source_file'][0]}. If ids do not "
            "identify documents, take `id` out of `by`, or list such files as sources with "
            "different `dataset` names."
        )
    return Check(name="ids_match_text", passed=not len(found), blocking=blocking, message=message)
