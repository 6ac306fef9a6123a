"""Starts `vllm serve` on loopback, waits until it is healthy, and stops it."""

import http.client
import os
import shutil
import socket
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from corpus_assets.core.errors import CorpusError
from corpus_assets.engine import tether
from corpus_assets.llm.settings import LlmSettings

HOST = "127.0.0.1"


def serve_command(settings: LlmSettings, folder: Path) -> list[str]:
    """The `vllm serve` command line, without the port, which `Server` chooses."""
    name, *rest = settings.command
    program = shutil.which(folder / Path(name).expanduser() if "/" in name else name)
    if program is None:
        raise CorpusError(
            f"Cannot start vLLM: `{name}` was not found. Set `command` to the `vllm` of "
            "the environment where it is installed, or `url` to a server that is running."
        )
    return [
        *[str(program), *rest, *([] if rest[-1:] == ["serve"] else ["serve"]), settings.model],
        *["--tensor-parallel-size", str(settings.gpus)],
        *["--gpu-memory-utilization", str(settings.gpu_memory)],
        *["--max-model-len", str(settings.max_model_len)],
        *settings.server_args,
        *["--host", HOST],
    ]


def _environment() -> dict[str, str]:
    quiet = {"VLLM_NO_USAGE_STATS": "1", "DO_NOT_TRACK": "1"}
    paths = filter(None, [str(Path(__file__).with_name("startup")), os.environ.get("PYTHONPATH")])
    # A cluster often sets these for training, which this server is no part of.
    local = dict.fromkeys(["GLOO_SOCKET_IFNAME", "NCCL_SOCKET_IFNAME"], "lo")
    local |= {"VLLM_HOST_IP": HOST, "PYTHONPATH": os.pathsep.join(paths)}
    return quiet | os.environ | local


class Server:
    def __init__(self, command: list[str], folder: Path, log: Path) -> None:
        with socket.create_server((HOST, 0)) as free:
            self.port = free.getsockname()[1]
        self.command, self.log = command, log
        self.url = f"http://{HOST}:{self.port}/v1"
        log.parent.mkdir(parents=True, exist_ok=True)
        with log.open("wb") as output:
            self._process = tether.start(
                [*command, "--port", str(self.port)],
                cwd=folder,
                env=_environment(),
                stdout=output,
                stderr=output,
            )

    def wait_until_healthy(self, seconds: float, given_up: Callable[[], bool]) -> None:
        deadline = time.monotonic() + seconds
        while not self._is_healthy():
            if self._process.poll() is not None:
                raise CorpusError(f"vLLM ended before it was ready. {self.last_words()}")
            if time.monotonic() > deadline or given_up():
                self.stop()
                raise CorpusError(
                    f"vLLM was not ready within `startup_timeout`, {seconds:g} seconds. "
                    + self.last_words()
                )
            time.sleep(0.2)

    def _is_healthy(self) -> bool:
        try:
            with closing(http.client.HTTPConnection(HOST, self.port, timeout=2)) as connection:
                connection.request("GET", "/health")
                return connection.getresponse().status == 200
        except (OSError, http.client.HTTPException):
            return False

    def last_words(self) -> str:
        lines = self.log.read_text(encoding="utf-8", errors="replace").splitlines()
        return "\n".join([f"The end of {self.log}:", *lines[-15:]])

    def stop(self) -> None:
        tether.stop(self._process)
