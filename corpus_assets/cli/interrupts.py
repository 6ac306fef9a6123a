"""Makes Ctrl-C end a command with one line, wherever it lands."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType


@contextmanager
def interruptible() -> Iterator[None]:
    """Whatever is raised after an interrupt becomes `KeyboardInterrupt`, since a library that is
    interrupted in an import or in compiled code may raise an error of its own."""
    interrupted = False

    def interrupt(number: int, frame: FrameType | None) -> None:
        nonlocal interrupted
        interrupted = True
        # Threads and finalisers that are cut short have nothing to tell the user.
        threading.excepthook, sys.unraisablehook = lambda _: None, lambda _: None
        raise KeyboardInterrupt

    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = {each: signal.signal(each, interrupt) for each in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    except BaseException:
        if interrupted:
            # A second Ctrl-C, while threads are being waited for, ends the process at once.
            before = dict.fromkeys(before, signal.SIG_DFL)
            raise KeyboardInterrupt from None
        raise
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
