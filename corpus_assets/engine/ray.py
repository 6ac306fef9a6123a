"""Runs tasks on a Ray cluster, which `RAY_ADDRESS` names. Ray runs a lost task again elsewhere."""

import os
import socket
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import wait
from itertools import repeat
from typing import Any
from urllib.parse import urlsplit

from corpus_assets.core.errors import CorpusError, FileError, in_words
from corpus_assets.engine import THREAD_LIMITS, Engine
from corpus_assets.engine.threads import Result, Task, while_open

RETRIES = 5
CONNECT_SECONDS = 20
PARTITIONS_AT_ONCE = 32
# Results are taken in order, so this many tasks a core are queued to keep it busy past a slow one.
AHEAD = 16
# Each call to Ray costs the building process a millisecond or two, so plentiful tasks share one.
MOST_TOGETHER = 16
# A task has one core. It should reuse the memory of the last, as `cli/resources.py` explains.
WORKER_SETTINGS = dict.fromkeys(THREAD_LIMITS, "1") | {
    "ARROW_DEFAULT_MEMORY_POOL": "system",
    "MALLOC_MMAP_THRESHOLD_": str(32 * 2**20),
    "MALLOC_TRIM_THRESHOLD_": str(256 * 2**20),
}


def _call(work: Callable[[Any], Any], tasks: list[Any]) -> list[Any]:
    return list(map(work, tasks))


def _first_of(running: deque[Any]) -> Any:
    """Waits in Python and not in Ray, where an interrupt would crash. It waits a second at a
    time, so that a partition's thread notices when the build is stopped."""
    result = running[0].future()
    for _ in while_open(repeat(None)):
        if wait([result], timeout=1).done:
            running.popleft()
            return result.result()


def _require_listening(address: str) -> None:
    """Ray itself would try for many minutes."""
    parts = urlsplit("//" + address.removeprefix("ray://"))
    try:
        if parts.hostname and parts.port:
            socket.create_connection((parts.hostname, parts.port), CONNECT_SECONDS).close()
    except (OSError, ValueError):
        raise CorpusError(f"`engine: ray` found no cluster at RAY_ADDRESS, {address}.") from None


class RayEngine(Engine):
    is_remote = True

    def __init__(self) -> None:
        super().__init__()
        self.partitions_at_once = PARTITIONS_AT_ONCE
        self._remote: Any = None
        self._connected = False

    def map(
        self, work: Callable[[Task], Result], tasks: list[Task], size: int, native: bool = False
    ) -> Iterator[Result]:
        if not tasks:
            return
        ray = self._connect()
        # Sent once, since it may hold something large that all the tasks need.
        shared = ray.put(work) if len(tasks) > 1 else work
        together = min(MOST_TOGETHER, len(tasks) // (AHEAD * self.workers) + 1)
        running: deque[Any] = deque()
        try:
            for start in while_open(range(0, len(tasks), together)):
                running.append(self._remote.remote(shared, tasks[start : start + together]))
                if len(running) >= AHEAD * self.workers:
                    yield from _first_of(running)
            while running:
                yield from _first_of(running)
        except ray.exceptions.RayTaskError as error:
            if isinstance(error.cause, FileError | FileNotFoundError):
                raise FileError(
                    f"On a Ray node: {in_words(error.cause).rstrip('.')}. Every node has to reach "
                    "the sources, `output` and the files that stages name."
                ) from None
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
        [result] = self.map(work, [task], 0)
        return result

    def spare_threads(self, tasks: int) -> int:
        return 1

    def _connect(self) -> Any:
        with self._starting:
            if self._remote is None:
                self._start()
        import ray

        self.workers = max(1, int(ray.cluster_resources().get("CPU", 1)))
        return ray

    def _start(self) -> None:
        os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
        try:
            import ray

            if not ray.is_initialized():
                # With an address Ray only connects, and never starts a cluster of its own.
                _require_listening(address := os.environ.get("RAY_ADDRESS", "auto"))
                ray.init(address, log_to_driver=False, logging_level="ERROR")
                self._connected = True
        except ImportError:
            raise CorpusError("`engine: ray` needs this package's `ray` extra.") from None
        except ray.exceptions.AuthenticationError:
            raise CorpusError("The Ray cluster needs its token. Set RAY_AUTH_TOKEN.") from None
        except ConnectionError:
            raise CorpusError("`engine: ray` found no cluster. Set RAY_ADDRESS.") from None
        options = {
            "num_cpus": 1,
            "max_retries": RETRIES,
            "runtime_env": {"env_vars": WORKER_SETTINGS},
        }
        self._remote = ray.remote(**options)(_call)

    def close(self) -> None:
        super().close()
        if self._connected:
            import ray

            ray.shutdown()
            self._connected, self._remote = False, None
