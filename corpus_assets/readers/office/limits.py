"""What one PDF, DOCX or EPUB file may cost."""

import resource
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

FILE_BYTES = 256 * 2**20
# All the parts of an archive, with its pictures.
UNPACKED_BYTES = 1024 * 2**20
# The parts of an archive that hold its text, together; or one stream of a PDF.
PARSED_BYTES = 64 * 2**20
MEMBERS = 20_000
PAGES = 5_000
MEMORY_BYTES = 2048 * 2**20
# Of CPU time.
SECONDS, SECONDS_A_PAGE = 60, 1


def in_mib(size: int) -> str:
    return f"{size / 2**20:,.0f} MiB"


@contextmanager
def bounded_memory() -> Iterator[None]:
    """Stops the bombs that no other limit foresees. Only Linux enforces this."""
    usage, before = Path("/proc/self/statm"), resource.getrlimit(resource.RLIMIT_AS)
    if usage.exists() and before[0] == resource.RLIM_INFINITY:
        used = int(usage.read_text().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + MEMORY_BYTES, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_AS, before)
