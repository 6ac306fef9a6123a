"""Runs a parser in a child process, so that a file which hangs or crashes it costs only itself."""

import os
import pickle
import signal
import subprocess
import sys
import threading
import weakref
from collections.abc import Callable
from typing import Any, TypeVar

from corpus_assets.core.errors import CorpusError

Result = TypeVar("Result")
# The child reads no more than this function, so it starts in a moment.
START = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"

_here = threading.local()


class TooSlowError(Exception):
    """The call used up its seconds."""


class FailedError(Exception):
    """The call raised an error, or crashed."""


def guarded(
    work: Callable[..., Result], *arguments: Any, seconds: float, warm_up: tuple | None = None
) -> Result:
    """Calls `work`, which must be importable. The limit is on CPU time, so that the result does not
    depend on how busy the machine is. A new child first calls it with `warm_up` and no limit, so
    that importing and compiling are not counted against a file."""
    child = getattr(_here, "child", None)
    if child is None or child.parent != os.getpid():
        child = _Child()
    # If this call is interrupted, its answer must not be taken for the next one's.
    _here.child = None
    if warm_up and (work, warm_up) not in child.warmed:
        child.call(work, warm_up, 0)
        child.warmed.add((work, warm_up))
    kind, result = child.call(work, arguments, seconds)
    _here.child = child
    if kind == "raised":
        raise FailedError(result)
    return result


class _Child:
    def __init__(self) -> None:
        self.parent = os.getpid()
        self.warmed: set[tuple] = set()
        command = [sys.executable, "-c", START, *sys.path]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        weakref.finalize(self, _end, self.process, self.parent)

    def call(self, *request: Any) -> tuple[str, Any]:
        assert self.process.stdin and self.process.stdout
        try:
            pickle.dump(request, self.process.stdin)
            self.process.stdin.flush()
            return pickle.load(self.process.stdout)
        except (EOFError, BrokenPipeError, pickle.UnpicklingError):
            status = self.process.wait()
        if status == -signal.SIGPROF:
            raise TooSlowError
        if -status in (signal.SIGSEGV, signal.SIGABRT, signal.SIGBUS, signal.SIGILL):
            raise FailedError("the parser crashed")
        # This is the machine's fault and not the file's, so it must not be stored as a result.
        raise CorpusError(
            f"A parser's process ended with status {status}, most likely for want of memory. "
            "Build again with fewer `--workers`; finished shards are kept."
        )


def _end(process: subprocess.Popen, parent: int) -> None:
    if os.getpid() == parent:
        process.kill()
        process.communicate()


def serve() -> None:
    """The child's loop. It ends when the parent closes the pipe."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # Libraries print, and that must not get among the answers.
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        work, arguments, seconds = pickle.load(sys.stdin.buffer)
        # With no handler, this timer's signal ends the process, even inside compiled code.
        signal.setitimer(signal.ITIMER_PROF, seconds)
        try:
            answer = "returned", work(*arguments)
        except (ImportError, KeyboardInterrupt):
            raise
        except BaseException as error:  # noqa: BLE001 - a panic in Rust is no `Exception`
            answer = "raised", str(error) or type(error).__name__
        signal.setitimer(signal.ITIMER_PROF, 0)
        pickle.dump(answer, answers)
        answers.flush()
