"""Threads that give results in order, and that stop between two tasks when they are closed."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor
from typing import TypeVar

Task = TypeVar("Task")
Result = TypeVar("Result")

_here = threading.local()


class Threads(ThreadPoolExecutor):
    def __init__(self, count: int) -> None:
        self.count, self._closed = count, threading.Event()
        super().__init__(count, initializer=setattr, initargs=(_here, "closed", self._closed))

    def in_order(self, work: Callable[[Task], Result], tasks: Iterable[Task]) -> Iterator[Result]:
        if self.count == 1:
            return map(work, while_open(tasks))
        return in_order(self, work, tasks, self.count + 1)

    def close(self, wait: bool = True) -> None:
        self._closed.set()
        self.shutdown(wait, cancel_futures=True)

    def __exit__(self, *_: object) -> None:
        self.close()


def in_order(
    executor: Executor, work: Callable[[Task], Result], tasks: Iterable[Task], ahead: int
) -> Iterator[Result]:
    running: deque[Future[Result]] = deque()
    try:
        for task in while_open(tasks):
            running.append(executor.submit(work, task))
            if len(running) >= ahead:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        for future in running:
            future.cancel()


def while_open(tasks: Iterable[Task]) -> Iterator[Task]:
    """Yields the tasks until this thread's pool is closed. An interrupt reaches only the main
    thread, so the others have to check between tasks."""
    for task in tasks:
        if (closed := getattr(_here, "closed", None)) and closed.is_set():
            raise CancelledError
        yield task
