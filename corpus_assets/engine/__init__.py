"""Runs shard tasks on this machine's cores."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool

from corpus_assets.core.errors import CorpusError
from corpus_assets.engine.threads import Result, Task, Threads, in_order

# Below this many bytes on disk, starting workers takes longer than the work.
WORTH_WORKERS = 24 * 2**20
MOST_DEFAULT_WORKERS = 16
WAITING_THREADS = 8
# With more threads than this, they queue for Python's lock, and processes are faster despite the
# seconds that they take to start.
MOST_THREADS = 4
THREAD_LIMITS = ("POLARS_MAX_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS")


def default_workers() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, MOST_DEFAULT_WORKERS)


class Engine:
    """Results come in the order of their tasks, so nothing depends on the number of workers."""

    is_remote = False  # whether tasks may run on other machines

    def __init__(self, workers: int | None = None) -> None:
        self.workers = workers or default_workers()
        self.threads = min(self.workers, MOST_THREADS)
        self.partitions_at_once = self.threads
        self._pool: ProcessPoolExecutor | None = None
        self._starting = threading.Lock()
        self._threads, self._waiting = Threads(self.threads), Threads(WAITING_THREADS)

    def map(
        self, work: Callable[[Task], Result], tasks: list[Task], size: int, native: bool = False
    ) -> Iterator[Result]:
        """Runs the tasks in this thread, other threads or processes, depending on `size`: their
        bytes on disk. `native` says that the work releases Python's lock for most of its time."""
        small = len(tasks) < 2 or (self._pool is None and size < WORTH_WORKERS)
        if native and (small or self.workers == self.threads):
            yield from self.in_threads(work, tasks)
            return
        if small or self.workers == 1:
            yield from map(work, tasks)
            return
        yield from self._in_processes(work, tasks)

    def apart(self, work: Callable[[Task], Result], task: Task) -> Result:
        """Runs one long task in a worker. Several threads may call this at once."""
        [result] = [work(task)] if self.workers == 1 else self._in_processes(work, [task])
        return result

    def _in_processes(self, work: Callable[[Task], Result], tasks: list[Task]) -> Iterator[Result]:
        with self._starting:
            if self._pool is None:
                # Spawned, because polars' threads do not survive a fork.
                context = multiprocessing.get_context("spawn")
                self._pool = ProcessPoolExecutor(self.workers, context, _start_worker)
            pool = self._pool
        try:
            yield from in_order(pool, work, tasks, 4 * self.workers)
        except BrokenProcessPool:
            self._pool = None
            raise CorpusError(
                "A worker was killed, most likely for want of memory. Build again with fewer "
                "`--workers`; finished shards are kept."
            ) from None

    def in_threads(self, work: Callable[[Task], Result], tasks: Iterable[Task]) -> Iterator[Result]:
        """Runs the tasks in this process's threads, even on Ray. `work` must not call this method,
        or it could wait for a thread forever."""
        return self._threads.in_order(work, tasks)

    def spare_threads(self, tasks: int) -> int:
        """How many threads each task may use, where there are fewer tasks than workers."""
        return max(1, min(self.threads, self.workers // max(1, tasks)))

    def overlap(self, work: Callable[[Task], Result], tasks: list[Task]) -> Iterator[Result]:
        """Overlaps tasks that wait on a server, so that the server is not idle between them. All
        partitions share these threads, which bounds the shards in memory."""
        return in_order(self._waiting, work, tasks, 8 * WAITING_THREADS)

    def close(self) -> None:
        self._waiting.close()
        self._threads.close()
        if self._pool:
            self._pool.shutdown(cancel_futures=True)
            self._pool = None


def engine_named(name: str, workers: int | None) -> Engine:
    if name == "ray":
        from corpus_assets.engine.ray import RayEngine

        return RayEngine()
    return Engine(workers)


def _start_worker() -> None:
    os.environ.update(dict.fromkeys([*THREAD_LIMITS, "OMP_NUM_THREADS"], "1"))
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
