"""Turns a step's manifests into Dagster's events: materializations, and evaluations of checks.

These are generators, since an evaluation names the materialization that was stored just before it.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import dagster as dg
from dagster._core.definitions.asset_checks.asset_check_evaluation import (
    AssetCheckEvaluationTargetMaterializationData as Target,
)

from corpus_assets.build.card import as_text
from corpus_assets.build.pipeline import Pipeline, named
from corpus_assets.build.step import Step
from corpus_assets.core.counts import Check, Counts
from corpus_assets.core.keys import cache_key
from corpus_assets.core.partitions import Partition
from corpus_assets.orchestration import links, metadata
from corpus_assets.orchestration.names import asset_key, partition_key
from corpus_assets.store.manifest import Manifest

Event = dg.AssetMaterialization | dg.AssetCheckEvaluation
# Every asset has this check. Its name sorts early, since the UI opens on an asset's first check.
UP_TO_DATE = "all_up_to_date"
UP_TO_DATE_ABOUT = "Fails if a partition is out of date or cannot be built, and says why."
# Tags of a materialization: which manifest it shows, and which figures of the whole corpus.
SHOWS, TOTALS = "dagster/data_version", "corpus/totals"
MOST_NAMED = 8


def manifest_key(manifest: Manifest) -> str:
    return cache_key(manifest.made_from, manifest.version, manifest.counts, manifest.checks)


def totals_key(pipeline: Pipeline, step: Step) -> str:
    return cache_key(list(metadata.counts_by_partition(pipeline, step).items()))


def reported(
    instance: dg.DagsterInstance,
    pipeline: Pipeline,
    step: Step,
    results: Iterable[tuple[Partition | None, Manifest]],
) -> Iterator[Event]:
    """Reports each result as it comes, but the largest one last, with the corpus's figures."""
    largest = None
    for result in results:
        if largest is None or result[1].counts.rows_in > largest[1].counts.rows_in:
            result, largest = largest, result  # type: ignore[assignment]
        if result:
            yield from _events(instance, step, *result, {}, {})
    if largest:
        whole = metadata.corpus_metadata(pipeline, step)
        yield from _events(instance, step, *largest, whole, {TOTALS: totals_key(pipeline, step)})


def _events(
    instance: dg.DagsterInstance,
    step: Step,
    partition: Partition | None,
    manifest: Manifest,
    whole: dict,
    tags: dict[str, str],
) -> Iterator[Event]:
    # A table that failed its schema was not stored, so there is nothing but that check to report.
    if is_stored(manifest):
        which: dict = {"partition": str(partition)} if partition and whole else {}
        which |= {"documents": links.documents(step, partition)}
        if manifest.counts.reasons:
            which |= {"dropped": links.reasons(step, partition, manifest.counts)}
        tags = tags | {SHOWS: manifest_key(manifest)}
        yield dg.AssetMaterialization(
            asset_key(step),
            partition=partition_key(partition),
            metadata=whole | which | metadata.metadata_of(manifest, partition is not None),
            tags=tags,
        )
    target = latest_materialization(instance, step, partition)
    for check in manifest.checks:
        yield evaluation(step, partition, check, target)


def is_stored(manifest: Manifest) -> bool:
    return all(check.passed for check in manifest.checks if check.name == "schema")


def latest_materialization(
    instance: dg.DagsterInstance, step: Step, partition: Partition | None
) -> Target | None:
    """Without a partition: the latest of any."""
    keys = [str(partition_key(partition))] if partition else None
    wanted = dg.AssetRecordsFilter(asset_key(step), asset_partitions=keys)
    for record in instance.fetch_materializations(wanted, limit=1).records:
        return Target(
            storage_id=record.storage_id, run_id=record.run_id, timestamp=record.timestamp
        )
    return None


def evaluation(
    step: Step, partition: Partition | None, check: Check, target: Target | None
) -> dg.AssetCheckEvaluation:
    where = f"{partition}: " if partition else ""
    return dg.AssetCheckEvaluation(
        asset_key=asset_key(step),
        check_name=check.name,
        partition=partition_key(partition),
        passed=check.passed,
        severity=_severity(check.blocking),
        description=None if check.passed else as_text(where + check.message),
        metadata={
            "message": dg.MetadataValue.text(check.message),
            "documents": links.documents(step, partition, check.name),
        },
        target_materialization_data=target,
    )


def _severity(blocking: bool) -> dg.AssetCheckSeverity:
    return dg.AssetCheckSeverity.ERROR if blocking else dg.AssetCheckSeverity.WARN


def up_to_date(
    instance: dg.DagsterInstance, pipeline: Pipeline, step: Step
) -> dg.AssetCheckEvaluation:
    """Says which of the step's partitions are failed or out of date, and why, the failed first."""
    causes: dict[tuple[bool, str], list[str]] = defaultdict(list)
    fed, misleading = step.workspace.feeding, False
    for partition in sorted(step.partitions, key=lambda each: not (each and fed[each])):
        state, error = pipeline.state(step, partition), pipeline.error_of(step, partition)
        if not state.done:
            failed = state.kind == "failed" or bool(error)
            misleading |= failed or state.kind == "stale"
            causes[failed, error or _cause(pipeline, step, partition)].append(
                str(partition or "the corpus")
            )
    ordered = sorted(causes.items(), key=lambda item: not item[0][0])
    rows = [{"why": why, "partitions": ", ".join(names)} for (_, why), names in ordered]
    total = Counts.total(metadata.counts_by_partition(pipeline, step).values())
    words = [
        as_text(f"{_some(names)} {'failed' if failed else 'to build'}: {why}")
        for (failed, why), names in ordered[:MOST_NAMED]
    ]
    return dg.AssetCheckEvaluation(
        asset_key=asset_key(step),
        check_name=UP_TO_DATE,
        passed=not rows,
        # Zoomed out, the lineage view shows errors only. What is not built yet, it shows by itself.
        severity=_severity(misleading),
        description="\n\n".join(words) or "Everything is up to date.",
        # The check's page plots these numbers over time.
        metadata=metadata.sizes_of(total, "corpus_")
        | {"documents": links.documents(step, None)}
        | {"partitions_to_build": sum(map(len, causes.values()))}
        | ({"causes": metadata.table(rows[: metadata.MOST_ROWS])} if rows else {}),
        target_materialization_data=latest_materialization(instance, step, None),
    )


def _cause(pipeline: Pipeline, step: Step, partition: Partition | None) -> str:
    """Names the earliest step that has changed or failed."""
    first, where = step, partition
    while needs := pipeline.held_up_by(first, where):
        first, where = needs[0]
    state, error = pipeline.state(first, where), pipeline.error_of(first, where)
    why = error or state.why or ""
    if first is step or not (error or state.manifest or pipeline.state(step, partition).manifest):
        return why
    return f"{named(first, None if where == partition else where)} comes first ({why})"


def refusal(instance: dg.DagsterInstance, step: Step, message: str) -> dg.AssetCheckEvaluation:
    """Says that the recipe or its sources are such that nothing can be built."""
    check = Check(name=UP_TO_DATE, passed=False, blocking=True, message=message)
    return evaluation(step, None, check, latest_materialization(instance, step, None))


def _some(names: list[str]) -> str:
    more = f" and {len(names) - MOST_NAMED} more" if len(names) > MOST_NAMED else ""
    return ", ".join(names[:MOST_NAMED]) + more
