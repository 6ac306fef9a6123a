"""Runs tasks on a Ray cluster, which `RAY_ADDRESS` names. Ray runs a lost task again elsewhere."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from corpus_assets.core.errors import CorpusError
from corpus_assets.engine import Engine
from corpus_assets.engine.threads import Result, Task

RETRIES = 5


def _call(work: Callable[[Any], Any], task: Any) -> Any:
    return work(task)


class RayEngine(Engine):
    def __init__(self) -> None:
        super().__init__()
        self.partitions_at_once = 1
        self._remote: Any = None
        self._connected = False

    def map(
        self, work: Callable[[Task], Result], tasks: list[Task], size: int, native: bool = False
    ) -> Iterator[Result]:
        return self.spread(work, tasks) if tasks else iter([])

    def spread(self, work: Callable[[Task], Result], tasks: Iterable[Task]) -> Iterator[Result]:
        ray = self._connect()
        running: deque[Any] = deque()
        try:
            for task in tasks:
                running.append(self._remote.remote(work, task))
                if len(running) >= 2 * self.workers:
                    yield ray.get(running.popleft())
            while running:
                yield ray.get(running.popleft())
        except ray.exceptions.RayTaskError as error:
            raise error.cause from None
        except ray.exceptions.RayError as error:
            raise CorpusError(
                f"Ray lost a task {RETRIES} times over ({type(error).__name__}). Build again; "
                "finished shards are kept."
            ) from None
        finally:
            for reference in running:
                ray.cancel(reference)

    def apart(self, work: Callable[[Task], Result], task: Task) -> Result:
        [result] = self.spread(work, [task])
        return result

    def spare_threads(self, tasks: int) -> int:
        return 1

    def _connect(self) -> Any:
        os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
        try:
            import ray

            if not ray.is_initialized():
                # With an address Ray only connects, and never starts a cluster of its own.
                address = os.environ.get("RAY_ADDRESS", "auto")
                ray.init(address, log_to_driver=False, logging_level="ERROR")
                self._connected = True
        except ImportError:
            raise CorpusError("`engine: ray` needs this package's `ray` extra.") from None
        except ConnectionError:
            raise CorpusError("`engine: ray` found no cluster. Set RAY_ADDRESS.") from None
        if self._remote is None:
            threads = {"env_vars": {"POLARS_MAX_THREADS": "1", "RAYON_NUM_THREADS": "1"}}
            self._remote = ray.remote(num_cpus=1, max_retries=RETRIES, runtime_env=threads)(_call)
        self.workers = max(1, int(ray.cluster_resources().get("CPU", 1)))
        return ray

    def close(self) -> None:
        super().close()
        if self._connected:
            import ray

            ray.shutdown()
            self._connected, self._remote = False, None
