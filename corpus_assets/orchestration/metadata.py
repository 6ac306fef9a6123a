"""Turns a manifest into metadata for the UI. Documents' text goes into tables, where the UI does
not render it as markup."""

import base64
import os
from pathlib import Path
from typing import Any

import dagster as dg

from corpus_assets.build.step import Step
from corpus_assets.core.columns import Columns
from corpus_assets.core.counts import Check
from corpus_assets.report.step import FILE, ReportStep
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
    if not isinstance(step, ReportStep):
        return {"dagster/column_schema": column_schema(step.columns)} if step.columns else {}
    path, served = step.workspace.store.output / FILE, os.environ.get("CORPUS_REPORTS_URL")
    direct = path.as_uri() if isinstance(path, Path) else str(path)
    url = f"{served}/{step.workspace.recipe.name}" if served else direct
    return {"report": dg.MetadataValue.url(url), "path": dg.MetadataValue.path(str(path))}


def metadata_of(manifest: Manifest, partitioned: bool) -> dict[str, Any]:
    counts = manifest.counts
    kept = [{"id": s.id, "text": s.text} for s in manifest.samples if s.reason is None]
    tables: dict[str, list[dict[str, Any]]] = {
        "reasons": [
            {"reason": reason, "rows": rows, "chars": counts.reason_chars.get(reason, 0)}
            for reason, rows in counts.reasons.items()
        ],
        "datasets": [
            {"dataset": name} | each.model_dump(include=SIZES)
            for name, each in counts_by_dataset(manifest.shards).items()
        ][:MOST_ROWS],
        "kept_samples": kept,
        "dropped_samples": [sample.model_dump() for sample in manifest.samples if sample.reason],
        "files": [{"path": file.path, "bytes": file.size} for file in manifest.files[:MOST_ROWS]],
    }
    return {
        f"dagster/{'partition_' if partitioned else ''}row_count": counts.rows_out,
        **counts.model_dump(include=SIZES),
        "rows_dropped": counts.dropped,
        **({"rows_changed": counts.changed} if counts.changed else {}),
        **counts.tallies,
        **manifest.figures,
        **({"chart": _picture(manifest.picture)} if manifest.picture else {}),
        **{name: _table(rows) for name, rows in tables.items() if rows},
    }


def _picture(svg: str) -> dg.MarkdownMetadataValue:
    encoded = base64.b64encode(svg.encode()).decode()
    return dg.MetadataValue.md(f"![chart](data:image/svg+xml;base64,{encoded})")


def _table(rows: list[dict[str, Any]]) -> dg.TableMetadataValue:
    types = {name: "int" if isinstance(value, int) else "string" for name, value in rows[0].items()}
    schema = dg.TableSchema.from_name_type_dict(types)
    return dg.MetadataValue.table([dg.TableRecord(row) for row in rows], schema)


def check_result(check: Check) -> dg.AssetCheckResult:
    return dg.AssetCheckResult(
        check_name=check.name,
        passed=check.passed,
        severity=dg.AssetCheckSeverity.ERROR if check.blocking else dg.AssetCheckSeverity.WARN,
        metadata={"message": dg.MetadataValue.text(check.message)},
    )
