"""Keeps the workers of a vLLM server on loopback. Each of its processes runs this as it starts.

torch's TCPStore listens on every interface, whatever address it is given, unless it is handed a
socket. vLLM may be in another environment, so this imports nothing of ours.
"""

import importlib.machinery
import importlib.util
import socket
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

MODULE = "torch.distributed.rendezvous"


def _bound_to_its_host(store: Any) -> Any:
    def create(*arguments: Any, **options: Any) -> Any:
        if options.get("is_master") and {"host_name", "port"} <= options.keys():
            with suppress(OSError):  # another store of this process has the port, and shares it
                listener = socket.create_server((options["host_name"], options["port"]))
                options |= {"master_listen_fd": listener.detach()}
        return store(*arguments, **options)

    return create


class _AfterImport:
    def find_spec(self, name: str, path: Any, target: Any = None) -> Any:
        spec: Any = name == MODULE and importlib.machinery.PathFinder.find_spec(name, path)
        if not spec:
            return None
        execute = spec.loader.exec_module

        def execute_and_change(module: Any) -> None:
            execute(module)
            module.TCPStore = _bound_to_its_host(module.TCPStore)

        spec.loader.exec_module = execute_and_change
        return spec


if __name__ == "sitecustomize":
    sys.meta_path.insert(0, _AfterImport())
    # The environment's own module of this name still runs.
    elsewhere = [each for each in sys.path if Path(each) != Path(__file__).parent]
    if (own := importlib.machinery.PathFinder.find_spec(__name__, elsewhere)) and own.loader:
        own.loader.exec_module(importlib.util.module_from_spec(own))
