"""Computes a pass in the background, so that the cores stay busy while Dagster logs its runs.

Only the results are computed here. Each step's own Dagster run still reports its checks and writes
its manifest.
"""

from collections.abc import Iterator, Mapping
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import replace
from itertools import takewhile

from corpus_assets.build.pipeline import Pipeline
from corpus_assets.build.runtime import Runtime
from corpus_assets.build.step import Inputs, Step
from corpus_assets.core.partitions import Partition
from corpus_assets.store.manifest import Manifest
from corpus_assets.store.validation import pandera

Chain = list[tuple[Step, Inputs, Future[Manifest | None]]]


@contextmanager
def computed_ahead(
    pipeline: Pipeline, work: Mapping[Partition | None, list[Step]], runtime: Runtime
) -> Iterator[None]:
    """Computes `work`, which has each partition's steps in the order in which they will be run.

    The caller holds the `build` lock, so `corpus gc` cannot delete tables that await a manifest.
    """
    if not runtime.engine.works_ahead:
        yield
        return
    pandera()

    def compute(partition: Partition | None, chain: Chain) -> None:
        def progress(step: str, done: int, total: int) -> None:
            if pipeline.awaited == partition:
                runtime.progress(step, done, total)

        _compute(partition, chain, replace(runtime, progress=progress))

    with runtime.engine.background() as threads:
        for partition, steps in work.items():
            chain: Chain = [
                (step, pipeline.inputs(step, partition), Future())
                for step in takewhile(lambda step: step.is_native(partition), steps)  # noqa: B023
            ]
            pipeline.ahead |= {(step, partition): result for step, _, result in chain}
            threads.submit(compute, partition, chain)
        try:
            yield
        except BaseException:
            threads.close(wait=False)
            runtime.engine.close()  # otherwise the threads would wait until a whole file is read
            raise
        finally:
            pipeline.ahead.clear()


def _compute(partition: Partition | None, chain: Chain, runtime: Runtime) -> None:
    made: dict[tuple[str, Partition | None], Manifest] = {}
    stopped = False
    for step, stored, result in chain:
        if stopped:
            result.set_result(None)
            continue
        try:
            new = {(need.name, each) for need, each in step.needs(partition)} & made.keys()
            inputs = {**stored, **{name: made[name] for name in new}}
            made[step.name, partition] = manifest = step.compute(partition, inputs, runtime)
            stopped = any(check.blocks for check in manifest.checks)
            result.set_result(manifest)
        except BaseException as error:  # noqa: BLE001  The step's own run raises it.
            stopped = True
            result.set_exception(error)
