"""Runs a server that ends when the process that started it ends, even by being killed.

That process holds a pipe to this script. When the pipe closes, the script ends the server's whole
process group, which the process could not do itself after a SIGKILL.
"""

import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from typing import Any

GRACE_SECONDS = 10


def start(command: list[str], **options: Any) -> subprocess.Popen[bytes]:
    # -P keeps this folder off the script's path, where its modules could hide others.
    script = [sys.executable, "-P", __file__]
    return subprocess.Popen(
        script + command, stdin=subprocess.PIPE, start_new_session=True, **options
    )


def stop(process: subprocess.Popen[bytes]) -> None:
    if process.stdin:
        process.stdin.close()
    process.wait()


def _supervise(command: list[str]) -> int:
    server = subprocess.Popen(command, stdin=subprocess.DEVNULL, start_new_session=True)
    released = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: released.set())

    def watch_pipe() -> None:
        os.read(0, 1)
        released.set()

    threading.Thread(target=watch_pipe, daemon=True).start()
    while server.poll() is None and not released.is_set():
        time.sleep(0.05)
    with suppress(ProcessLookupError):
        os.killpg(server.pid, signal.SIGTERM)
    with suppress(subprocess.TimeoutExpired):
        server.wait(GRACE_SECONDS)
    with suppress(ProcessLookupError):
        os.killpg(server.pid, signal.SIGKILL)
    return server.wait()


if __name__ == "__main__":
    sys.exit(_supervise(sys.argv[1:]))
