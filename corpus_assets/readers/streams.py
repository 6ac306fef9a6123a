"""Opens a source file as bytes or as text, whatever its compression."""

import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import PurePosixPath
from shutil import copyfileobj
from tempfile import TemporaryFile
from typing import BinaryIO, TextIO

import pyarrow as pa
import pyzstd
import webencodings

from corpus_assets.core.reader import BrokenFileError, Problem, Readable, unreadable
from corpus_assets.readers.archives import Member
from corpus_assets.readers.spans import Span, span_text
from corpus_assets.readers.web_pages import Extractor

LARGEST_DOCUMENT = 64 * 2**20
COMPRESSIONS = {
    ".gz": "gzip",
    ".zst": "zstd",
    ".zstd": "zstd",
    ".xz": "xz",
    ".bz2": "bz2",
    ".lz4": "lz4",
}
# `zstd --long=31` needs a larger window than is allowed by default.
LONG_WINDOW: dict[int, int] = {pyzstd.DParameter.windowLogMax: 31}
# What the decompressors raise, besides `OSError`.
DAMAGED = (EOFError, lzma.LZMAError, pyzstd.ZstdError, zipfile.BadZipFile, zlib.error)
SET_ENCODING = "Set the source's `encoding`"
UNDECODED = re.compile("[\udc80-\udcff]")


def suffix_of(path: Readable) -> str:
    return PurePosixPath(path.name).suffix.lower()


def too_large() -> Problem:
    return Problem("too_large", f"the document is over {LARGEST_DOCUMENT / 2**20:g} MiB. Split it.")


def longest_record() -> int:
    """In characters. JSON's \\u escapes double the size of Chinese text."""
    return 2 * LARGEST_DOCUMENT + 2**10


def open_bytes(path: Readable) -> io.BufferedReader:
    if suffix_of(path) in COMPRESSIONS and not path.stat().st_size:
        raise BrokenFileError("it has no bytes, as after a failed download")
    # Each of these decompressors reports a file that was cut short.
    stream, compression = path.open("rb"), COMPRESSIONS.get(suffix_of(path))
    if compression == "zstd":
        stream = pyzstd.ZstdFile(stream, level_or_option=LONG_WINDOW)
    elif compression == "xz":
        stream = lzma.LZMAFile(stream)  # noqa: SIM115 - the caller closes it
    else:
        stream = pa.input_stream(stream, compression)
    return io.BufferedReader(stream, 2**18)


@contextmanager
def seekable(path: Readable) -> Iterator[BinaryIO]:
    """For a format that is read from its end. A compressed file is unpacked to the disk first."""
    packed = suffix_of(path) in COMPRESSIONS or isinstance(path, Member)
    with TemporaryFile() if packed else path.open("rb") as stream:
        if packed:
            with open_bytes(path) as source:
                copyfileobj(source, stream)
            stream.seek(0)
        yield stream


def open_text(path: Readable, encoding: str) -> TextIO:
    """A byte-order mark decides, else `encoding`. Bad bytes are left for `undecodable` to find,
    so that one costs its record and not the file."""
    stream = open_bytes(path)
    head = stream.peek(3)[:3]
    _, found = webencodings.decode(head, encoding)
    mark = "\ufeff".encode(found.codec_info.name, errors="ignore")
    stream.read(len(mark) if head.startswith(mark) else 0)
    return io.TextIOWrapper(stream, found.codec_info.name, errors="surrogateescape")


def undecodable(text: str, stream: TextIO) -> Problem | None:
    if not (match := UNDECODED.search(text)):
        return None
    return unreadable(
        f"byte 0x{ord(match[0]) - 0xDC00:02X} is not {stream.encoding}. "
        f"{SET_ENCODING}, such as gb18030 or windows-1252."
    )


def lines(stream: TextIO) -> Iterator[str | None]:
    """None stands for a line too long to hold."""
    limit = longest_record()
    while line := stream.readline(limit):
        if len(line) < limit or line.endswith("\n"):
            yield line
            continue
        while line and not line.endswith("\n"):
            line = stream.readline(2**20)
        yield None


def whole_text(stream: TextIO) -> str | Problem:
    text = stream.read(LARGEST_DOCUMENT + 1)
    return too_large() if len(text) > LARGEST_DOCUMENT else undecodable(text, stream) or text


@dataclass(frozen=True)
class InputFile:
    """The `ReaderInput` of one file."""

    path: Readable
    name: str
    encoding: str
    text_fields: tuple[str, ...]  # several, if the source's `text` is a template
    extractor: Extractor = "careful"
    threads: int = 1  # how many the reader may use
    span: Span | None = None  # the reader then numbers the lines from the span's start

    @property
    def text_field(self) -> str:
        return self.text_fields[0]

    def open_bytes(self) -> io.BufferedReader:
        return open_bytes(self.path)

    def open_text(self) -> TextIO:
        return span_text(self.path, self.span) if self.span else open_text(self.path, self.encoding)
