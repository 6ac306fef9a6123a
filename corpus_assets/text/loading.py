"""Loads this package's cached kernels without preparing numba's compiler.

numba imports all of its implementations, and scipy with them, before it looks in its cache. That
takes longer than a small build's work. This is the one place that uses numba's private parts.
"""

from typing import Any

from numba.core.caching import Cache
from numba.core.runtime import rtsys

_own_way = Cache.load_overload


def _load(cache: Any, signature: Any, context: Any) -> Any:
    """Returns None if the kernel is not cached. The compiler then prepares itself."""
    if not cache._py_func.__module__.startswith("corpus_assets."):
        return _own_way(cache, signature, context)
    # Compiled code needs only these two: the symbols for hashing, and those for allocating.
    import numba.cpython.hashing  # noqa: F401

    rtsys.initialize(context)
    with cache._guard_against_spurious_io_errors():
        return cache._load_overload(signature, context)


def load_kernels_quickly() -> None:
    if hasattr(Cache, "_load_overload") and hasattr(Cache, "_guard_against_spurious_io_errors"):
        Cache.load_overload = _load  # type: ignore[method-assign]
