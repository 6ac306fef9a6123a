"""The files that hold verdicts, one on each line. Both a file and each line have a checksum.

A file is never changed. Small files are merged into a new one, and only then deleted.
"""

import re
from collections.abc import Iterator
from typing import Any, Literal

import xxhash
from pydantic import BaseModel, Field, ValidationError
from pydantic_core import from_json, to_json

# A line is {"sum":"CHECKSUM","key":"KEY","verdict":...}, and its checksum covers all that follows.
OPENING = b'{"sum":"'
SUM, SUMMED, KEY = slice(8, 16), slice(18, None), slice(25, 57)
# A file is named TIME-CHECKSUM.jsonl, so that names sort by time.
NAME = re.compile(r"\d{20}-([0-9a-f]{32})\.jsonl")


def line_of(key: str, verdict: Any) -> bytes:
    rest = to_json({"key": key, "verdict": verdict})[1:]
    return b'%s%s",%s' % (OPENING, xxhash.xxh32_hexdigest(rest).encode(), rest)


def verdict_in(line: bytes) -> Any:
    return from_json(line)["verdict"]


def file_of(lines: list[bytes], time: str) -> tuple[str, bytes]:
    """The name and content of a file with these lines."""
    content = b"\n".join(lines) + b"\n"
    return f"{time}-{xxhash.xxh3_128_hexdigest(content)}.jsonl", content


def sound_lines(name: str, content: bytes) -> tuple[list[bytes], bool]:
    """The lines that are as they were written, and whether the whole file is."""
    if not (match := NAME.fullmatch(name)):
        lines = list(map(_migrated, content.splitlines()))
        return list(filter(None, lines)), all(lines)
    if xxhash.xxh3_128_hexdigest(content) == match[1]:
        return content.split(b"\n")[:-1], True
    return list(_salvaged(content)), False


def _salvaged(content: bytes) -> Iterator[bytes]:
    # Lines are found by their openings too, since the damaged byte may have been a line's end.
    for piece in re.split(b"\n|(?=%s)" % re.escape(OPENING), content):
        for line in (piece, piece[:-1]):
            if line[SUM] == xxhash.xxh32_hexdigest(line[SUMMED]).encode():
                yield b'%s%s",%s' % (OPENING, line[SUM], line[SUMMED])
                break


class _FirstVerdict(BaseModel, extra="forbid", strict=True):
    keep: bool
    quality: Literal["high", "medium", "low"]
    content_type: str
    reason: str
    issue_tags: list[str]
    prompt_tokens: int | None = None
    reply_tokens: int | None = None


class _FirstLine(BaseModel, strict=True):
    """A line as release 0.1.0 wrote it. It has no checksum, so only its shape can be checked."""

    key: str = Field(pattern="^[0-9a-f]{32}$")
    verdict: _FirstVerdict | tuple[float, str]


def _migrated(line: bytes) -> bytes | None:
    try:
        first = _FirstLine.model_validate_json(line)
    except ValidationError:
        return None
    return line_of(first.key, first.verdict)
