"""Locks that are freed if their holder is killed: file locks on a disk, and leases on S3."""

import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from corpus_assets.core.errors import CorpusError
from corpus_assets.store.paths import AnyPath, files_below, remove
from corpus_assets.store.s3 import LostRaceError, S3Error, S3Path

RENEW_SECONDS, POLL_SECONDS = 10.0, 1.0
# A lease that has not been renewed for this long is taken over.
LEASE_SECONDS = 90.0

# The locks that this process holds. A file lock has no lease.
_held: dict[AnyPath, "_Lease | None"] = {}


class LostLeaseError(CorpusError):
    pass


@contextmanager
def locked(root: AnyPath, name: str, on_wait: Callable[[], None] = lambda: None) -> Iterator[None]:
    path = root / f".locks/{name}"
    with _leased(path, on_wait) if isinstance(path, S3Path) else _on_disk(path, on_wait) as lease:
        _held[path] = lease
        try:
            yield
        finally:
            _held.pop(path, None)


def confirm_locks() -> None:
    """Stops the work if another process has taken over a lease, as it may while this one is paused.
    Call this before a write that others rely on."""
    for lease in filter(None, list(_held.values())):
        if not lease.tag():
            raise LostLeaseError(
                f"Another process has taken over the lock {lease.path}, since this one was paused "
                "or cut off for too long. This one has stopped. Run it again."
            )


@contextmanager
def _on_disk(path: Path, on_wait: Callable[[], None]) -> Iterator[None]:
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


class _Lease:
    """An object that starts with its holder's token. A write can succeed and still report a
    failure, so only the token says who holds it."""

    def __init__(self, path: S3Path) -> None:
        self.path, self._token = path, uuid.uuid4().bytes

    def tag(self) -> str | None:
        """The object's tag, or None if the lease is not ours."""
        try:
            content, tag = self.path.read_tagged()
        except FileNotFoundError:
            return None
        return tag if content.startswith(self._token) else None

    def write(self, **condition: str) -> bool:
        try:
            self.path.put(self._token + uuid.uuid4().bytes, **condition)
        except (LostRaceError, FileNotFoundError):
            return bool(self.tag())
        return True

    def take(self, on_wait: Callable[[], None]) -> None:
        """The holder's silence is timed on this machine's clock alone, so clocks need not agree."""
        seen, since, condition = None, 0.0, {"IfNoneMatch": "*"}
        while not self.write(**condition):
            if seen is None:
                on_wait()
            time.sleep(POLL_SECONDS)
            condition = {"IfNoneMatch": "*"}
            with suppress(FileNotFoundError):
                if (tag := self.path.stat().tag) != seen:
                    seen, since = tag, time.monotonic()
                elif time.monotonic() - since > LEASE_SECONDS:
                    condition = {"IfMatch": tag}


@contextmanager
def _leased(path: S3Path, on_wait: Callable[[], None]) -> Iterator[_Lease]:
    lease, released = _Lease(path), threading.Event()

    def renew() -> None:
        while not released.wait(RENEW_SECONDS):
            with suppress(S3Error):
                if tag := lease.tag():
                    lease.write(IfMatch=tag)

    renewing = threading.Thread(target=renew, daemon=True)
    try:
        lease.take(on_wait)
        renewing.start()
        yield lease
    finally:
        released.set()
        if renewing.is_alive():
            renewing.join()
        with suppress(S3Error):  # if this fails, the lease will lapse
            if lease.tag():
                path.unlink()


@contextmanager
def in_use(root: AnyPath) -> Iterator[None]:
    """A shared lock, which any number of running steps can hold at once. It excludes `alone`."""
    name = f"users/{uuid.uuid4().hex}"
    with ExitStack() as held:
        if root / ".locks/build" not in _held:  # that lock excludes `alone` too
            with locked(root, "gate"):
                if isinstance(root, Path):
                    held.callback((root / f".locks/{name}").unlink, missing_ok=True)
                held.enter_context(locked(root, name))
        yield


@contextmanager
def alone(root: AnyPath, on_wait: Callable[[], None]) -> Iterator[None]:
    """Waits until no build and no step runs on the store, and keeps them out."""
    with locked(root, "build", on_wait), locked(root, "gate", on_wait):
        for name in files_below(root / ".locks/users"):
            with locked(root, f"users/{name}", on_wait):
                remove(root / ".locks/users", [name])
        yield
