"""Locks that are freed if their holder is killed: file locks on a disk, and leases on S3."""

import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress

from filelock import FileLock, Timeout

from corpus_assets.store.paths import AnyPath, files_below
from corpus_assets.store.s3 import LostRaceError, S3Error, S3Path

RENEW_SECONDS = 10.0
# A lease that has not been renewed for this long is taken over.
LEASE_SECONDS = 90.0


@contextmanager
def locked(root: AnyPath, name: str, on_wait: Callable[[], None] = lambda: None) -> Iterator[None]:
    path = root / f".locks/{name}"
    if isinstance(path, S3Path):
        with _lease(path, on_wait):
            yield
        return
    lock = FileLock(path)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        on_wait()
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


@contextmanager
def _lease(path: S3Path, on_wait: Callable[[], None]) -> Iterator[None]:
    tag, released = _take(path, on_wait), threading.Event()

    def renew() -> None:
        nonlocal tag
        while not released.wait(RENEW_SECONDS):
            with suppress(S3Error, FileNotFoundError):
                tag = path.put(uuid.uuid4().bytes, IfMatch=tag)

    renewing = threading.Thread(target=renew, daemon=True)
    renewing.start()
    try:
        yield
    finally:
        released.set()
        renewing.join()
        with suppress(S3Error, FileNotFoundError):  # if this fails, the lease will lapse
            if path.stat().tag == tag:
                path.unlink()


def _take(path: S3Path, on_wait: Callable[[], None]) -> str:
    """Waits for the lease, takes it and returns its tag. The holder's silence is timed on this
    machine's clock alone, so clocks need not agree."""
    seen, since, condition = None, 0.0, {"IfNoneMatch": "*"}
    while True:
        with suppress(LostRaceError, FileNotFoundError):
            return path.put(uuid.uuid4().bytes, **condition)
        if seen is None:
            on_wait()
        time.sleep(RENEW_SECONDS / 10)
        condition = {"IfNoneMatch": "*"}
        with suppress(FileNotFoundError):
            if (tag := path.stat().tag) != seen:
                seen, since = tag, time.monotonic()
            elif time.monotonic() - since > LEASE_SECONDS:
                condition = {"IfMatch": tag}


@contextmanager
def in_use(root: AnyPath) -> Iterator[None]:
    """A shared lock, which any number of running steps can hold at once. It excludes `alone`."""
    name = f"users/{uuid.uuid4().hex}"
    with ExitStack() as held:
        with locked(root, "gate"):
            if not isinstance(root, S3Path):
                held.callback((root / f".locks/{name}").unlink, missing_ok=True)
            held.enter_context(locked(root, name))
        yield


@contextmanager
def alone(root: AnyPath, on_wait: Callable[[], None]) -> Iterator[None]:
    with locked(root, "gate", on_wait):
        for name in files_below(root / ".locks/users"):
            with locked(root, f"users/{name}", on_wait):
                (root / f".locks/users/{name}").unlink(missing_ok=True)
        yield
