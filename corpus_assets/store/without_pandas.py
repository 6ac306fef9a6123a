"""Lets pandera load without pandas, which it would import though only polars' tables are validated.

A user's own code can still use pandera with pandas: what was left out is imported on demand.
"""

import importlib
import importlib.util
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from types import ModuleType
from typing import Any

# pandera takes hypothesis, where it is installed, only to make up test data.
LEFT_OUT = ("pandas", "hypothesis")
# These two offer pandas' names only if they could import it.
SHORT_OF_NAMES = ("pandera", "pandera.typing")


class _NoPandas:
    """An import hook. Other threads can import these packages meanwhile."""

    def __init__(self) -> None:
        self._thread = threading.get_ident()

    def find_spec(self, name: str, *_: Any) -> None:
        if name in LEFT_OUT and threading.get_ident() == self._thread:
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)


@contextmanager
def without_pandas() -> Iterator[None]:
    """For the block that first imports and uses pandera."""
    if "pandera" in sys.modules or "pandas" in sys.modules:
        yield
        return
    hook: Any = _NoPandas()
    # A new list, since another thread may be going through the old one.
    sys.meta_path = [hook, *sys.meta_path]
    try:
        yield
    finally:
        sys.meta_path = [each for each in sys.meta_path if each is not hook]
    for module in (sys.modules[name] for name in SHORT_OF_NAMES):
        vars(module)["__getattr__"] = partial(_missing_name, module)


def _missing_name(module: ModuleType, name: str) -> Any:
    if name.startswith("_") or importlib.util.find_spec(f"{module.__name__}.{name}"):
        raise AttributeError(name)  # Python then imports the submodule of that name
    vars(module).pop("__getattr__", None)
    return getattr(importlib.reload(module), name)
