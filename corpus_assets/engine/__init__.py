"""Runs shard tasks on this machine's cores."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import TypeVar

from corpus_assets.errors import CorpusError

Task = TypeVar("Task")
Result = TypeVar("Result")

# Below this many bytes on disk, starting workers takes longer than the work.
WORTH_WORKERS = 24 * 2**20
MOST_DEFAULT_WORKERS = 16
WAITING_THREADS = 8


def default_workers() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, MOST_DEFAULT_WORKERS)


class Engine:
    """Results come in the order of their tasks, so nothing depends on the number of workers."""

    def __init__(self, workers: int | None = None) -> None:
        self.workers = workers or default_workers()
        self._pool: ProcessPoolExecutor | None = None

    def map(self, work: Callable[[Task], Result], tasks: list[Task], size: int) -> Iterator[Result]:
        if self.workers == 1 or len(tasks) < 2 or (self._pool is None and size < WORTH_WORKERS):
            yield from map(work, tasks)
            return
        if self._pool is None:
            # Not forked: polars' threads do not survive it.
            context = multiprocessing.get_context("spawn")
            self._pool = ProcessPoolExecutor(self.workers, context, _start_worker)
        try:
            yield from _in_order(self._pool, work, tasks, 4 * self.workers)
        except BrokenProcessPool:
            self.close()
            raise CorpusError(
                "A worker was killed, most likely for want of memory. Build again with fewer "
                "`--workers`; finished shards are kept."
            ) from None

    def spread(self, work: Callable[[Task], Result], tasks: Iterable[Task]) -> Iterator[Result]:
        """For tasks that carry their data. Here, copying it to a worker would cost as much."""
        return map(work, tasks)

    def overlap(self, work: Callable[[Task], Result], tasks: list[Task]) -> Iterator[Result]:
        """For tasks that wait on a server: it stays busy while one ends and the next starts."""
        threads = ThreadPoolExecutor(WAITING_THREADS)
        try:
            yield from _in_order(threads, work, tasks, 8 * WAITING_THREADS)
        finally:
            threads.shutdown(wait=False, cancel_futures=True)

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)
            self._pool = None


def engine_named(name: str, workers: int | None) -> Engine:
    if name == "ray":
        from corpus_assets.engine.ray import RayEngine

        return RayEngine()
    return Engine(workers)


def _in_order(
    executor: Executor, work: Callable[[Task], Result], tasks: Iterable[Task], ahead: int
) -> Iterator[Result]:
    running: deque[Future[Result]] = deque()
    try:
        for task in tasks:
            running.append(executor.submit(work, task))
            if len(running) >= ahead:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        for future in running:
            future.cancel()


def _start_worker() -> None:
    os.environ.update(POLARS_MAX_THREADS="1", OMP_NUM_THREADS="1", RAYON_NUM_THREADS="1")
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
