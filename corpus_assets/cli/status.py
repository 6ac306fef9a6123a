"""`corpus status`: each step's counts and state, from the manifests alone."""

import json
from pathlib import Path
from typing import Any

from corpus_assets.build.pipeline import Pipeline
from corpus_assets.build.step import Step
from corpus_assets.cli import display
from corpus_assets.core.partitions import ArmAndSeed, Partition
from corpus_assets.recipe.comparison import load_any
from corpus_assets.report.step import pipeline_of


def run(recipe: Path, as_json: bool) -> int:
    pipeline = pipeline_of(load_any(recipe))
    pipeline.check()
    everything = [(step, partition) for step in pipeline.wanted for partition in step.partitions]
    corpora = [workspace for workspace in pipeline.workspaces if workspace.recipe.sources]
    funnels = {
        workspace.recipe.name: pipeline.funnels(workspace, workspace.recipe.partitions)
        for workspace in corpora
    }
    if as_json:
        stages = [_entry(pipeline, *each) for each in everything]
        datasets = [
            {"recipe": name, "dataset": funnel.name, "through": list(funnel.stages)[-1]}
            | funnel.figures()
            for name, each in funnels.items()
            for funnel in each
        ]
        status = {"name": pipeline.recipe.name, "stages": stages, "datasets": datasets}
        print(json.dumps(status, indent=2))
        return 0
    fed = [
        (step, each)
        for step, each in everything
        if each is None or isinstance(each, ArmAndSeed) or step.workspace.feeding[each]
    ]
    rows = [_row(pipeline, step, partition) for step, partition in fed]
    headers = ["stage", "partition", "state", *display.SIZES, "dropped", "notes"]
    display.show_table(headers, rows, set(display.SIZES))
    if len(fed) < len(everything):
        print("Partitions without source files are not shown.")
    for each in funnels.values():
        display.show_datasets(each)
    return 0


def _entry(pipeline: Pipeline, step: Step, partition: Partition | None) -> dict[str, Any]:
    state = pipeline.state(step, partition)
    entry: dict[str, Any] = {
        "recipe": step.workspace.recipe.name,
        "stage": step.name,
        "category": partition and partition.category,
        "language": partition and partition.language,
        "state": state.kind,
        "why": state.why,
        "error": pipeline.error_of(step, partition),
    }
    if manifest := state.manifest:
        checks = [check.model_dump() for check in manifest.checks]
        entry |= manifest.counts.model_dump() | manifest.figures | {"checks": checks}
    return entry


def _row(pipeline: Pipeline, step: Step, partition: Partition | None) -> list[str]:
    state = pipeline.state(step, partition)
    figures, notes = [""] * (len(display.SIZES) + 1), [state.why or ""]
    if error := pipeline.error_of(step, partition):
        notes = [f"the last attempt failed: {error}"]
    if manifest := state.manifest:
        counts = manifest.counts
        figures = [*display.sizes(counts), display.reasons(counts)]
        notes += [c.message for c in manifest.checks if not c.passed and state.kind == "fresh"]
    return [
        pipeline.title(step),
        str(partition or "all"),
        state.kind,
        *figures,
        " ".join(notes).strip(),
    ]
