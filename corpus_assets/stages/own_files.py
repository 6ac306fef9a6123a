"""Finds the files that a user's function depends on, and loads it with them as they are now."""

import ast
import importlib
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from types import ModuleType

from corpus_assets.core.keys import cache_key, file_checksum

WRITERS = ("write_text", "write_bytes", "touch", "FileHandler", "basicConfig", "O_CREAT", "connect")
LISTERS = ("glob", "rglob", "iglob", "iterdir", "listdir", "scandir", "walk")
DEEPEST = 3
# The checksum of each of the user's files when a function last ran with it.
_in_force: dict[Path, str] = {}


@dataclass(frozen=True)
class _Code:
    imports: list[tuple[int, str]]  # each with its level
    strings: list[str]
    writes: bool
    lists_folders: bool


def files_used(file: Path, folder: Path) -> dict[Path, str]:
    """The function's file, the modules that it imports from its own folder or from the recipe's
    `folder`, and the files that they name, each with its checksum. No code is run to find them."""
    found, waiting, roots = {}, [file], dict.fromkeys([file.parent, folder])
    while waiting:
        if (path := waiting.pop()) in found:
            continue
        found[path] = checksum = file_checksum(path)
        if path.suffix != ".py" and path != file:
            continue
        code = _parsed(path, checksum)
        named = _named([path.parent, folder], code.strings)
        folders = [each for each in named if each.is_dir()]
        # A module may add a folder to `sys.path`, or import by a string.
        roots |= dict.fromkeys(folders)
        for level, name in [*code.imports, *((0, s) for s in code.strings if s.isidentifier())]:
            for root in [path.parents[level - 1]] if level else roots:
                waiting += filter(os.path.isfile, _module_files(root, name))
        if not code.writes:  # a file that the module writes, such as a log, is no input
            waiting += (each for each in named if each.is_file())
            for each in folders if code.lists_folders else []:
                waiting += files_in(each, folder)
    return found


def _named(starts: list[Path], strings: list[str]) -> list[Path]:
    """The files and folders that the strings name, alone or joined, as in `lists` and `bad.txt`."""
    found: dict[Path, None] = {}
    for _ in range(DEEPEST):
        paths = (start / each for start in starts for each in strings)
        # Unlike Path.exists, this says no to a string that is too long to be a name.
        starts = list(filter(os.path.exists, dict.fromkeys(p for p in paths if p not in found)))
        found |= dict.fromkeys(starts)
    return list(found)


def files_in(named: Path, folder: Path) -> list[Path]:
    """The files below a folder that a function names. None if it holds the recipe's own `folder`
    or an output, since those change with every build."""
    if not os.path.isdir(named) or folder.resolve().is_relative_to(named.resolve()):  # noqa: PTH112
        return []
    paths = sorted(
        path for path in named.rglob("[!.]*") if path.is_file() and path.suffix != ".pyc"
    )
    return [] if any(path.match("store/format.json") for path in paths) else paths


def _module_files(root: Path, name: str) -> Iterator[Path]:
    for part in filter(None, name.split(".")):
        yield root / f"{part}.py"
        yield (root := root / part) / "__init__.py"


@lru_cache(maxsize=1024)
def _parsed(path: Path, checksum: str) -> _Code:
    try:
        nodes = list(ast.walk(ast.parse(path.read_bytes())))
    except (SyntaxError, ValueError):  # running it reports the line
        return _Code([], [], False, False)
    imports = [(0, each.name) for n in nodes if isinstance(n, ast.Import) for each in n.names]
    for node in (node for node in nodes if isinstance(node, ast.ImportFrom)):
        imports += [(node.level, f"{node.module or ''}.{each.name}") for each in node.names]
    constants = [node.value for node in nodes if isinstance(node, ast.Constant)]
    strings = {each for each in constants if isinstance(each, str) and each.isprintable()}
    calls = {node.attr for node in nodes if isinstance(node, ast.Attribute)}
    opened = (node for node in nodes if isinstance(node, ast.Call))
    writes = not calls.isdisjoint(WRITERS) or any(map(_opens_to_write, opened))
    paths = sorted(each for each in strings if each.strip("./"))
    return _Code(imports, paths, writes, not calls.isdisjoint(LISTERS))


def _opens_to_write(call: ast.Call) -> bool:
    given = [*call.args, *(each.value for each in call.keywords)]
    modes = {str(each.value).strip("bt+") for each in given if isinstance(each, ast.Constant)}
    return ast.unparse(call.func).endswith("open") and bool(modes & {"w", "a", "x"})


@contextmanager
def loaded(file: Path, folder: Path) -> Iterator[ModuleType]:
    """The function's file as a module. Inside the block it can import the modules beside it."""
    used = files_used(file, folder)
    if used != _in_force:
        stale = {os.path.realpath(path) for path in {*_in_force, *used}}
        for name, module in list(sys.modules.items()):
            path = vars(module).get("__file__") if isinstance(module, ModuleType) else None
            if (
                not name.startswith(("__main__", "own_"))
                and isinstance(path, str)
                and _is_among(path, stale)
            ):
                del sys.modules[name]
        importlib.invalidate_caches()
        _in_force.clear()
        _in_force.update(used)
    added = [str(each) for each in {file.parent: None, folder: None} if str(each) not in sys.path]
    # Cached bytecode can miss an edit that was made within the same second, so none is written.
    before, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    sys.path += added
    try:
        yield _module(file, cache_key(list(used.values())))
    finally:
        sys.dont_write_bytecode = before
        for each in filter(sys.path.__contains__, added):
            sys.path.remove(each)


def _is_among(path: str, files: set[str]) -> bool:
    # Names are compared first, since resolving every loaded module's path takes a while.
    alike = any(each.endswith(path.rpartition("/")[2]) for each in files)
    return alike and os.path.realpath(path) in files


@lru_cache(maxsize=16)
def _module(path: Path, key: str) -> ModuleType:
    module = ModuleType(f"own_{key}")
    sys.modules[module.__name__] = module
    module.__file__ = str(path)
    exec(compile(path.read_bytes(), path, "exec"), module.__dict__)
    return module
