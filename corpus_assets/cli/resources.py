"""The command's threads and memory. Libraries read these settings when they are imported."""

import atexit
import ctypes
import gc
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from corpus_assets.engine import THREAD_LIMITS

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_ARENA_MAX = -1, -3, -8


def limit_resources(workers: int | None) -> None:
    if workers:
        for name in THREAD_LIMITS:
            os.environ.setdefault(name, str(workers))
    # OpenBLAS starts a thread for each core, which would spin for a while before it sleeps.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")
    # The allocators are tuned for two things. A shard should reuse the memory that the last one
    # freed, since fresh pages cost a tenth of a build's time. But the memory of a very large
    # document should go back to the system, which it does not with the default settings.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    os.environ.setdefault("_RJEM_MALLOC_CONF", "dirty_decay_ms:2000,muzzy_decay_ms:0,narenas:1")
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(M_MMAP_THRESHOLD, 32 * 2**20)
        mallopt(M_TRIM_THRESHOLD, 128 * 2**20)
        mallopt(M_ARENA_MAX, 2)
    # A full garbage collection walks every imported module, so collect rarely, and not at exit.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)


@contextmanager
def importing() -> Iterator[None]:
    """What imports make lives until the end, so the garbage collector need never look at it."""
    modules = len(sys.modules)
    gc.disable()
    try:
        yield
    finally:
        if len(sys.modules) > modules:
            gc.freeze()
        gc.enable()


def in_one_stack(work: Callable[[], int]) -> int:
    """Python keeps its frames in chunks of 16 KB, and maps and unmaps one each time that a call
    crosses into it. A very large frame gets a chunk with room to spare, which then holds all the
    frames that follow."""

    def large() -> int:
        return work()

    large.__code__ = large.__code__.replace(co_stacksize=2**15)
    return large()
