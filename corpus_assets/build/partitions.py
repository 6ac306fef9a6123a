"""Runs one step for many partitions, which share the workers and the judge's server."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import as_completed
from dataclasses import dataclass, field, replace

from corpus_assets.build.pipeline import Pipeline
from corpus_assets.build.runtime import Runtime
from corpus_assets.build.step import Step
from corpus_assets.core.errors import CorpusError
from corpus_assets.core.partitions import Partition
from corpus_assets.engine import WAITING_THREADS
from corpus_assets.engine.threads import Threads
from corpus_assets.store.files import NoRoomError
from corpus_assets.store.locks import LostLeaseError
from corpus_assets.store.manifest import Manifest
from corpus_assets.store.s3 import S3Error
from corpus_assets.store.validation import pandera

# These are no fault of a partition, and would strike every other one too.
OF_THE_STORE = (S3Error, LostLeaseError, NoRoomError)
# A smaller partition's work is mostly Python's, so threads would only queue for its lock.
WORTH_A_THREAD = 2**19


@dataclass(frozen=True)
class Outcome:
    partition: Partition | None
    manifest: Manifest | None = None
    error: str | None = None


@dataclass
class Progress:
    """How far a step has come. Each partition counts by its number of documents or bytes."""

    title: str
    weights: dict[Partition | None, int]
    verdicts: Callable[[], int]  # the new ones, since the step began
    shares: dict[Partition | None, float] = field(default_factory=dict)
    started: float = field(default_factory=time.monotonic)

    @property
    def share(self) -> float:
        done = sum(self.weights[each] * share for each, share in list(self.shares.items()))
        # One shard can keep an LLM busy for minutes, so its answers count too.
        return min(1.0, max(done, self.verdicts()) / max(1, sum(self.weights.values())))

    def in_words(self) -> str:
        words = [f"{self.share:.0%}"]
        if len(self.weights) > 1:
            finished = sum(share == 1 for share in list(self.shares.values()))
            words.append(f"{finished} of {len(self.weights)} partitions")
        if verdicts := self.verdicts():
            words.append(f"{verdicts:,} new verdicts")
        if 0 < (share := self.share) < 1:
            left = (time.monotonic() - self.started) * (1 - share) / share
            amount = f"{left:.0f} s" if left < 120 else f"{left / 60:,.0f} min"
            words.append(f"about {amount} left")
        return f"{self.title}: {', '.join(words)}"


def run_step(
    pipeline: Pipeline, step: Step, partitions: list[Partition | None], runtime: Runtime
) -> Iterator[Outcome]:
    """Yields an outcome for each partition that is not done and whose inputs are ready, as it
    finishes. An error in one partition does not stop the others."""
    undone = (each for each in partitions if not pipeline.state(step, each).done)
    if not (todo := [each for each in undone if not pipeline.held_up_by(step, each)]):
        return
    pipeline.claim_stores()
    pandera()
    weights = {each: step.weight(each, pipeline.inputs(step, each)) for each in todo}
    try:
        step.announce(len(todo), pipeline.inputs(step, todo[0]), runtime)
    except CorpusError as error:
        yield from (Outcome(each, error=str(error)) for each in todo)
        return
    before = runtime.judges.verdicts
    progress = Progress(pipeline.title(step), weights, lambda: runtime.judges.verdicts - before)
    runtime.watch(progress)

    def run(partition: Partition | None) -> Outcome:
        def note(done: int, total: int) -> None:
            progress.shares[partition] = min(0.99, done / max(1, total))

        try:
            return Outcome(
                partition, pipeline.materialize(step, partition, replace(runtime, progress=note))
            )
        except OF_THE_STORE:
            raise
        except CorpusError as error:
            pipeline.note_error(step, partition, str(error))
            return Outcome(partition, error=str(error))
        finally:
            progress.shares[partition] = 1

    def is_worth_a_thread(partition: Partition | None) -> bool:
        size = step.size(partition, pipeline.inputs(step, partition))
        if runtime.engine.is_remote and step.is_all_tasks:
            return size > 0
        return step.is_native(partition) and size >= WORTH_A_THREAD

    # The largest go first, so that the workers finish together.
    together = [each for each in todo if step.shares_a_server or is_worth_a_thread(each)]
    together.sort(key=lambda each: -weights[each])
    count = 2 * WAITING_THREADS if step.shares_a_server else runtime.engine.partitions_at_once
    if len(together) < 2 or count == 1:
        together = []
    yield from _in_threads(run, together, count, runtime) if together else []
    yield from map(run, (each for each in todo if each not in together))


def _in_threads(
    run: Callable[[Partition | None], Outcome],
    partitions: list[Partition | None],
    count: int,
    runtime: Runtime,
) -> Iterator[Outcome]:
    threads = Threads(count)
    try:
        for future in as_completed([threads.submit(run, each) for each in partitions]):
            yield future.result()
    except BaseException:
        threads.close(wait=False)
        # Otherwise the threads would wait until a whole file is read, or a whole shard is judged.
        runtime.judges.close()
        runtime.engine.close()
        raise
    finally:
        threads.close()
