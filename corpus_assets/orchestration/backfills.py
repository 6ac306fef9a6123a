"""What an asset needs to know of the backfill that its run belongs to."""

import time
from typing import Any

import dagster as dg
from dagster._core.execution.backfill import BulkActionStatus

from corpus_assets.build.pipeline import Pipeline
from corpus_assets.build.step import Step
from corpus_assets.core.partitions import Partition
from corpus_assets.orchestration.names import asset_key, partition_of


class Backfill:
    def __init__(self, instance: dg.DagsterInstance, run: dg.DagsterRun) -> None:
        self._instance, self._id = instance, run.tags.get("dagster/backfill")
        found = instance.get_backfill(self._id) if self._id else None
        self._targets: Any = (
            found and found.asset_backfill_data and found.asset_backfill_data.target_subset
        )

    def partitions(self, step: Step) -> list[Partition | None]:
        """All that the backfill wants of the step. Dagster gives each language its own run."""
        if not self._targets:
            return []
        if step.partitions == [None]:
            return [None] * (asset_key(step) in self._targets.non_partitioned_asset_keys)
        subset = self._targets.partitions_subsets_by_asset_key.get(asset_key(step))
        wanted = set(map(partition_of, subset.get_partition_keys() if subset else []))
        return [each for each in step.partitions if each in wanted]

    def leaves_out_inputs_of(self, pipeline: Pipeline, step: Step) -> bool:
        """Whether a corpus-wide step waits for a partition that the backfill was not asked for."""
        return bool(self._targets) and any(
            partition and partition not in self.partitions(need)
            for need, partition in pipeline.held_up_by(step, None)
        )

    def finish_if_nothing_else_can_run(self, pipeline: Pipeline) -> None:
        """Dagster would call the backfill failed, since some of its assets are not built."""
        wanted = ((step, each) for step in pipeline.steps for each in self.partitions(step))
        if all(
            pipeline.state(*each).kind == "fresh" or pipeline.held_up_by(*each) for each in wanted
        ):
            found: Any = self._instance.get_backfill(str(self._id))
            if found.status == BulkActionStatus.REQUESTED:
                ended = found.with_status(BulkActionStatus.COMPLETED_SUCCESS)
                self._instance.update_backfill(ended.with_end_timestamp(time.time()))
