"""Turns a manifest into metadata for the UI. Documents' text goes into tables, where the UI does
not render it as markup."""

import base64
import os
from pathlib import Path
from typing import Any

import dagster as dg

from corpus_assets.build.pipeline import Pipeline
from corpus_assets.build.step import Step
from corpus_assets.core.columns import Columns
from corpus_assets.core.counts import Counts
from corpus_assets.core.partitions import Partition
from corpus_assets.orchestration import links
from corpus_assets.recipe.comparison import Comparison
from corpus_assets.report.comparison import PAGE, ResultStep, notes_on, rows_of
from corpus_assets.report.step import FILE, ReportStep
from corpus_assets.sources.source_file import SourceFile
from corpus_assets.store.manifest import Manifest, counts_by_dataset

SIZES = {"rows_in", "rows_out", "chars_in", "chars_out"}
MOST_ROWS = 50


def column_schema(columns: Columns) -> dg.TableSchema:
    return dg.TableSchema(
        [
            dg.TableColumn(
                name,
                str(column.dtype),
                column.description,
                dg.TableColumnConstraints(nullable=column.nullable, unique=column.unique),
            )
            for name, column in columns.items()
        ]
    )


def standing_metadata(step: Step) -> dict[str, Any]:
    if not isinstance(step, ReportStep | ResultStep):
        schema = {"dagster/column_schema": column_schema(step.columns)} if step.columns else {}
        return schema | {"documents": links.documents(step, None)}
    path = step.workspace.store.output / (
        FILE if isinstance(step, ReportStep) else f"export/{PAGE}"
    )
    direct = path.as_uri() if isinstance(path, Path) else str(path)
    # A page on http may not link to a file.
    url = links.address_of(step, "report") if links.BROWSER_URL in os.environ else direct
    return {"report": dg.MetadataValue.url(url), "path": dg.MetadataValue.path(str(path))}


def metadata_of(manifest: Manifest, partitioned: bool) -> dict[str, Any]:
    counts = manifest.counts
    tables: dict[str, list[dict[str, Any]]] = {
        "reasons": _reasons(counts),
        "datasets": [
            {"dataset": name} | each.model_dump(include=SIZES)
            for name, each in counts_by_dataset(manifest.shards).items()
        ][:MOST_ROWS],
        # One column each, since the UI gives a second column half of a narrow table.
        "kept_samples": [
            {"id: text": f"{s.id}: {s.text}"} for s in manifest.samples if not s.reason
        ],
        "dropped_samples": [
            {"id (why): text": f"{s.id} ({s.reason}: {s.detail or '-'}): {s.text or ''}"}
            for s in manifest.samples
            if s.reason
        ],
        "files": [{"path": file.path, "bytes": file.size} for file in manifest.files[:MOST_ROWS]],
    }
    return {
        f"dagster/{'partition_' if partitioned else ''}row_count": counts.rows_out,
        **sizes_of(counts),
        "rows_dropped": counts.dropped,
        **({"rows_changed": counts.changed} if counts.changed else {}),
        **counts.tallies,
        **manifest.figures,
        **({"chart": _picture(manifest.picture)} if manifest.picture else {}),
        **{name: table(rows) for name, rows in tables.items() if rows},
    }


def sizes_of(counts: Counts, prefix: str = "") -> dict[str, int]:
    """A step that counts no characters, such as the ledger, shows none."""
    sizes = counts.model_dump(include=SIZES)
    counted = {
        n: size for n, size in sizes.items() if size or not sizes[n.replace("chars", "rows")]
    }
    return {prefix + name: size for name, size in counted.items()}


def _reasons(counts: Counts) -> list[dict[str, Any]]:
    return [
        {"reason": reason, "rows": rows, "chars": counts.reason_chars.get(reason, 0)}
        for reason, rows in counts.reasons.items()
    ]


def counts_by_partition(pipeline: Pipeline, step: Step) -> dict[Partition | None, Counts]:
    """As last built, whether or not that is up to date."""
    manifests = {each: pipeline.state(step, each).manifest for each in step.partitions}
    return {each: manifest.counts for each, manifest in manifests.items() if manifest}


def corpus_metadata(pipeline: Pipeline, step: Step) -> dict[str, Any]:
    """The figures of the whole corpus. An asset's page shows its latest materialization, so they go
    on the last one of each build."""
    if isinstance(step, ResultStep) and (manifest := pipeline.state(step, None).manifest):
        result = manifest.details[0]
        verdicts = [
            {"eval": name, "verdict": each["verdict"]} for name, each in result["eval"].items()
        ]
        notes = dg.MetadataValue.text(" ".join(notes_on(result)))
        return {"verdicts": table(verdicts), "scores": table(rows_of(result)), "notes": notes}
    if isinstance(step.workspace.recipe, Comparison):
        return {}
    if step.partitions == [None]:
        return {"funnel": table(_funnel(pipeline))} if step.name == "export" else {}
    built = counts_by_partition(pipeline, step)
    total, recipe = Counts.total(built.values()), step.workspace.recipe

    def cell(partition: Partition) -> str:
        if (counts := built.get(partition)) is None:
            return "not built"
        return f"{counts.rows_out:,} of {counts.rows_in:,} kept" if counts.rows_in else ""

    filled = {each.category for each, counts in built.items() if each and counts.rows_in}
    grid = [
        {"category": slug} | {each: cell(Partition(slug, each)) for each in recipe.languages}
        for slug in recipe.categories
        if slug in filled
    ]
    tables = {"corpus_reasons": _reasons(total), "corpus_by_partition": grid}
    return {
        "dagster/row_count": total.rows_out,
        **sizes_of(total, "corpus_"),
        **({"corpus_dropped": links.reasons(step, None, total)} if total.reasons else {}),
        **{name: table(rows) for name, rows in tables.items() if rows},
    }


def _funnel(pipeline: Pipeline) -> list[dict[str, Any]]:
    rows = []
    for step in pipeline.stages:
        total = Counts.total(counts_by_partition(pipeline, step).values())
        kept = f"{total.chars_out / total.chars_in:.1%}" if total.chars_in else ""
        rows.append(
            {"stage": pipeline.title(step)} | total.model_dump(include=SIZES) | {"chars_kept": kept}
        )
    return rows


def source_metadata(files: list[SourceFile]) -> dict[str, Any]:
    largest = sorted(files, key=lambda file: -file.size)[:MOST_ROWS]
    rows = [{"file": file.label, "bytes": file.size} for file in largest]
    return {
        "files": len(files),
        "bytes": sum(file.size for file in files),
        **({"largest_files": table(rows)} if rows else {}),
    }


def _picture(svg: str) -> dg.MarkdownMetadataValue:
    encoded = base64.b64encode(svg.encode()).decode()
    return dg.MetadataValue.md(f"![chart](data:image/svg+xml;base64,{encoded})")


def table(rows: list[dict[str, Any]]) -> dg.TableMetadataValue:
    types = {name: "int" if isinstance(value, int) else "string" for name, value in rows[0].items()}
    schema = dg.TableSchema.from_name_type_dict(types)
    return dg.MetadataValue.table([dg.TableRecord(row) for row in rows], schema)
